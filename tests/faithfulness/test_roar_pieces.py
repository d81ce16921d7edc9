import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from explainers.faithfulness.roar import analysis
from explainers.faithfulness.roar.pictures import Pictures, Reduced
from explainers.faithfulness.roar.removal import removal_steps
from explainers.faithfulness.roar.small_network import small_network
from explainers.faithfulness.roar.surgery import reinitialised

UNCHANGED = ((0.0,), (1.0,))


def test_the_top_share_takes_the_training_pictures_mean_colour():
    pixels = torch.tensor([[10, 20, 30, 40], [50, 50, 50, 50], [250, 250, 250, 250]], dtype=torch.uint8)
    pictures = Pictures(pixels.view(3, 2, 2, 1), torch.zeros(3), torch.tensor([False, False, True]), 1)
    steps = removal_steps(torch.tensor([[[1.0, 9], [5, 3]]]).expand(3, 2, 2), (0.25, 0.75), 0)
    found = [
        Reduced(pictures, steps, step).inputs(torch.tensor([0, 2]), UNCHANGED) * 255 for step in range(3)
    ]
    np.testing.assert_allclose(found[0][0].ravel(), [10, 20, 30, 40], rtol=1e-5)
    np.testing.assert_allclose(found[1][0].ravel(), [10, 37.5, 30, 40], rtol=1e-5)
    np.testing.assert_allclose(found[2][1].ravel(), [250, 37.5, 37.5, 37.5], rtol=1e-5)


def test_a_larger_copy_loses_the_same_places():
    pictures = Pictures(torch.zeros(1, 2, 2, 1, dtype=torch.uint8), torch.zeros(1), torch.tensor([False]), 1)
    reduced = Reduced(pictures, torch.tensor([[[2, 1], [2, 2]]], dtype=torch.uint8), 1)
    large = reduced.normalised(torch.full((1, 4, 6, 1), 255, dtype=torch.uint8), torch.arange(1), UNCHANGED)
    assert (large[0, 0] == 0).nonzero().tolist() == [[row, column] for row in (0, 1) for column in (3, 4, 5)]


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=6, unique=True), st.integers(0, 99))
def test_each_step_removes_its_exact_share_even_of_a_map_with_ties(fractions, seed):
    fractions = sorted(fractions)
    maps = torch.randint(3, (2, 5, 7), generator=torch.Generator().manual_seed(seed)).float()
    steps = removal_steps(maps, fractions, seed)
    for step, fraction in enumerate(fractions, 1):
        assert (steps <= step).sum((1, 2)).tolist() == [round(35 * fraction)] * 2


def test_racu_is_the_share_of_the_room_under_the_random_curve():
    def curve(*accuracies):
        return (np.arange(100) < 100 * np.array(accuracies)[:, None, None]).repeat(2, 1)

    random = curve(0.9, 0.7, 0.1)
    assert analysis.racu(curve(0.9, 0.3, 0.1), random, (0.5, 1)) == pytest.approx([0.2 / 0.5] * 2)
    assert analysis.racu(random, random, (0.5, 1)) == pytest.approx([0, 0])
    assert analysis.racu(random, curve(0.5, 0.5, 0.5), (0.5, 1)) is None


def test_a_gap_on_three_pictures_is_inconclusive_however_steady_the_repeats():
    random = np.ones((2, 5, 300), bool)
    few, many = random.copy(), random.copy()
    few[1, :, :3], many[1, :, :30] = False, False
    verdicts = [
        analysis.lead_over(own, random, (0.5,), keep)[2]
        for own, keep in ((few, False), (many, False), (many, True))
    ]
    assert verdicts == ["inconclusive", "better", "worse"]
    assert analysis.lead_over(many[:, :1], random[:, :1], (0.5,), False)[2] == "inconclusive"


def test_the_interval_covers_the_truth_when_both_seeds_and_pictures_vary():
    generator, covered = np.random.default_rng(0), 0
    for _ in range(400):
        chances = 0.6 + generator.normal(0, 0.03, (3, 1)) + generator.uniform(-0.3, 0.3, 200)
        low, high = analysis.interval((generator.random((3, 200)) < chances).astype(float))
        covered += low <= 0.6 <= high
    assert covered >= 0.93 * 400


@pytest.mark.parametrize(
    "shape", [(1, 4, 4), (3, 17, 16), (1, 28, 28), (3, 64, 64), (3, 5, 300), (3, 224, 224)]
)
def test_the_small_network_takes_any_size(shape):
    assert small_network(shape, 7)(torch.zeros(2, *shape)).shape == (2, 7)


def test_nothing_learned_survives_reinitialising():
    import timm

    net = timm.create_model("test_vit", init_values=0.1)
    with torch.no_grad():
        for weights in net.parameters():
            weights.normal_()
    before = {name: weights.detach().clone() for name, weights in net.named_parameters()}
    for name, weights in reinitialised(net).named_parameters():
        likeness = np.corrcoef(
            weights.detach().ravel() + 1e-3 * torch.randn(weights.numel()), before[name].ravel()
        )
        assert abs(likeness[0, 1]) < 0.7, name
