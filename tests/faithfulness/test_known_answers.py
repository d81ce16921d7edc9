import numpy as np
import pytest
import torch
from PIL import Image

import whyscope as ws
from explainers.features.imputation import impute
from tests.faithfulness import toys
from tests.faithfulness.toys import sigmoid
from tests.methods.helpers import SIZE, load, picture, tiny_net

WEIGHTS = np.array([[3.0, -1.0], [0.5, 2.0]])


def score(metric, values=WEIGHTS, weights=WEIGHTS, **keywords):
    return ws.evaluate(*toys.adding(weights), values, target=0, metrics=[metric], **keywords)[metric]


def area(points):
    return (sum(points) - (points[0] + points[-1]) / 2) / (len(points) - 1)


def test_deletion_removes_the_largest_value_first():
    found = score("deletion", steps=4)
    by_hand = sigmoid([4.5, 1.5, -0.5, -1, 0])
    np.testing.assert_allclose(found.curve, by_hand, rtol=1e-6)
    assert found.shares.tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert found.value == pytest.approx(area(by_hand))


def test_insertion_restores_the_largest_value_first():
    found = score("insertion", steps=4, fill="mean")
    by_hand = sigmoid([0, 3, 5, 5.5, 4.5])
    np.testing.assert_allclose(found.curve, by_hand, rtol=1e-6)
    assert found.value == pytest.approx(area(by_hand))


def test_an_absolute_ranking_puts_strong_evidence_against_before_weak_evidence_for():
    found = score("deletion", steps=4, rank="absolute")
    np.testing.assert_allclose(found.curve, sigmoid([4.5, 1.5, -0.5, 0.5, 0]), rtol=1e-6)


def test_steps_that_do_not_divide_the_pixels_still_remove_them_all():
    found = score("deletion", steps=3)
    assert found.shares.tolist() == [0, 0.25, 0.75, 1]
    assert found.value == pytest.approx(np.trapezoid(sigmoid([4.5, 1.5, -1, 0]), [0, 0.25, 0.75, 1]))


def test_curves_have_16_steps_and_never_more_than_there_are_pixels():
    model, image, values = toys.linear()
    assert len(ws.evaluate(model, image, values)["deletion"].curve) == 17
    assert len(score("deletion").curve) == 5


def test_comprehensiveness_and_sufficiency_average_five_shares():
    weights = np.linspace(0.04, -0.01, 100).reshape(10, 10)
    top = np.cumsum(weights.ravel())[[0, 4, 9, 19, 49]]
    whole = weights.sum()
    falls = {"comprehensiveness": sigmoid(whole - top), "sufficiency": sigmoid(top)}
    for metric, left in falls.items():
        assert score(metric, weights, weights).value == pytest.approx(
            (sigmoid(whole) - left).mean(), abs=1e-6
        )


def test_a_linear_models_own_shares_have_perfect_fidelity_at_any_scale():
    model, image, values = toys.linear()
    for scale in (1, 1e-30, 1e30):
        found = ws.evaluate(
            model, image, values.astype(float) * scale, target=0, metrics=["infidelity", "mu_fidelity"]
        )
        assert found["infidelity"].value == pytest.approx(0, abs=1e-6)
        assert found["mu_fidelity"].value == pytest.approx(1, abs=1e-6)
    inverse = ws.evaluate(model, image, -values, target=0, metrics=["infidelity", "mu_fidelity"])
    assert [one.value for one in inverse.values()] == pytest.approx([4, -1], abs=1e-4)


def test_roads_fill_recovers_holes_in_a_ramp():
    ramp = torch.arange(9.0)[:, None] * 2 - torch.arange(12.0)
    picture = torch.stack([ramp, 3 - ramp])
    holes = torch.zeros(9, 12, dtype=torch.bool)
    holes[1:-1, 1:-1] = torch.rand(7, 10, generator=torch.Generator().manual_seed(0)) < 0.8
    torch.testing.assert_close(impute(picture.masked_fill(holes, 99), holes), picture)


def test_roads_fill_weighs_a_side_twice_a_diagonal_also_in_a_corner():
    picture = torch.tensor([[[99.0, 5], [10, 20]]])
    assert impute(picture, picture[0] == 99)[0, 0, 0] == pytest.approx((2 * 5 + 2 * 10 + 20) / 5)


def test_roads_fill_works_on_a_single_row():
    picture = torch.tensor([[[1.0, 99, 3]]])
    assert impute(picture, picture[0] == 99).tolist() == [[[1, 2, 3]]]


def test_a_map_that_ignores_the_picture_has_no_sensitivity_and_noise_has_much():
    model = load(tiny_net())
    found = {
        name: ws.evaluate(model, picture(), ws.explain(model, picture(), name), metrics="sensitivity")[
            "sensitivity"
        ]
        for name in ("centre", "random")
    }
    assert (found["centre"].value, found["centre"].verdict) == (0, "better")
    # Two uniform draws differ by √(1/6), and one has the length √(1/3).
    assert found["random"].value == pytest.approx(0.5**0.5, rel=0.1)


def test_an_edge_detector_survives_randomisation_whole_and_a_linear_gradient_not_at_all():
    model = load(torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * SIZE[0] * SIZE[1], 3)))

    def check(name, **options):
        result = ws.explain(model, picture(), name, **options)
        return ws.evaluate(model, picture(), result, metrics=["randomisation"])["randomisation"]

    edges = check("edges")
    np.testing.assert_allclose(edges.curve, 1)
    assert edges.verdict == "worse"
    assert abs(check("gradient", channels="signed_sum").value) < 0.2


def test_randomisation_starts_at_the_output():
    """Grad-CAM at the first layer depends on every later one, and the neuron method on none of them."""
    model = load(tiny_net())
    result = ws.explain(model, picture(), "neuron", layer="stem", channel=0)
    curve = ws.evaluate(model, picture(), result, metrics=["randomisation"])["randomisation"].curve
    np.testing.assert_allclose(curve[:-1], 1)
    assert curve[-1] < 0.9


@pytest.mark.parametrize(
    ("region", "hit"),
    [
        ((40, 0, 48, 8), 1),
        ((0, 0, 40, 32), 0),
        ([(0, 0, 4, 4), (44, 4, 46, 6)], 1),
        (np.arange(32 * 48).reshape(32, 48) % 48 >= 40, 1),
        (Image.fromarray(np.tri(32, 48, dtype=np.uint8) * 255), 0),
    ],
)
def test_the_pointing_game_takes_the_region_in_the_originals_pixels(region, hit):
    values = np.zeros(SIZE)
    values[2, 22] = 1
    found = ws.evaluate(load(tiny_net()), picture((32, 48)), values, metrics=["pointing"], region=region)
    assert found["pointing"].value == hit


def test_the_pointing_game_follows_the_models_crop():
    model, wide = load(tiny_net(), (16, 16), crop_fraction=1.0), picture((16, 48))
    values = np.zeros((16, 16))
    values[8, 1] = 1
    assert ws.evaluate(model, wide, values, metrics="pointing", region=(16, 0, 20, 16))["pointing"].value == 1
    with pytest.raises(ws.WhyscopeError, match="outside the part"):
        ws.evaluate(model, wide, values, metrics="pointing", region=(0, 0, 4, 16))


def test_a_plateau_hits_by_its_share_on_the_object():
    values = np.zeros(SIZE)
    values[:4, :8] = 1
    found = ws.evaluate(load(tiny_net()), picture(), values, metrics=["pointing"], region=(0, 0, 2, 16))
    assert found["pointing"].value == 0.25
