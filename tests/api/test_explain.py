import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

import whyscope as ws
from explainers.engine.run import Run, Stopped
from tests.fixtures.tiny import FIELDS, LABELS, live_model, net, own_logits, picture
from whyscope.inputs.images import read_photo
from whyscope.request import Request

METHODS = ["gradient", "gradcam", "occlusion", "deeplift", "random"]
TWO_ROUNDS = {"window": 0.1}  # enough windows for occlusion to give a rough map first


def test_predict_gives_probabilities_by_class_index(model):
    prediction = ws.predict(model, picture())
    expected = torch.tensor(own_logits(net().eval(), prediction)).softmax(0).numpy()
    assert isinstance(prediction.scores, np.ndarray)
    np.testing.assert_allclose(prediction.scores, expected, atol=1e-6)
    assert [index for index, _, _ in prediction.top(3)] == np.argsort(-expected)[:3].tolist()


def test_a_path_a_string_and_a_pil_image_are_the_same_input(model, tmp_path):
    picture().save(path := tmp_path / "a.png")
    expected = ws.explain(model, picture(), "gradient").values
    for source in (path, str(path)):
        np.testing.assert_array_equal(ws.explain(model, source, "gradient").values, expected)


def test_a_linear_models_map_is_known_and_lies_the_right_way_up():
    layer = nn.Linear(3 * 6 * 10, 2)
    model = ws.load_model(nn.Sequential(nn.Flatten(), layer), input_size=(6, 10), mean=0.5, std=0.5)
    image = picture(size=(10, 6))
    result = ws.explain(model, image, "deeplift", target=1)
    weights = layer.weight[1].detach().numpy().reshape(3, 6, 10)
    expected = (weights * (np.asarray(image).transpose(2, 0, 1) / 127.5 - 1)).sum(0)
    np.testing.assert_allclose(result.values, expected, atol=1e-6)
    assert result.base_value == pytest.approx(layer.bias[1].item(), abs=1e-6)
    assert (result.target, result.output, result.signed, result.features) == (1, "logit", True, None)
    assert (result.crop, result.complete) == ((0, 0, 10, 6), True)
    assert result.diagnostics["completeness_error"] < 1e-5


def test_a_live_model_is_cropped_only_where_it_is_told_to(model):
    wide = picture(size=(120, 60))
    assert ws.explain(model, wide, "random").crop == (0, 0, 120, 60)
    assert ws.explain(live_model(crop_fraction=0.5), wide, "random").crop == (45, 15, 75, 45)


def test_the_default_target_is_the_top_class(model):
    result, top = ws.explain(model, picture(), "gradient"), int(ws.predict(model, picture()).scores.argmax())
    assert (result.target, result.labels) == (top, (LABELS[top],))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (2, 2),
        (np.int64(2), 2),
        (torch.tensor(2), 2),
        ("2", 2),
        ("sea lion", 2),
        (" Sea_Lion", 2),
        ("tabby cat", 0),
        ("crane, bird", 3),
        (("dog", 2), (1, 2)),
        (["machine", "dog"], (4, 1)),
    ],
)
def test_a_target_is_an_index_a_label_or_a_pair(model, target, expected):
    assert ws.explain(model, picture(), "random", target=target).target == expected


def test_a_label_wins_over_an_index_and_accents_match_however_they_are_composed():
    model = live_model(labels=["1", "2", "cafe\u0301", "Rose", "rose"])
    found = [ws.explain(model, picture(), "random", target=one).target for one in ("1", 1, "caf\xe9", "rose")]
    assert found == [0, 1, 2, 4]


def test_a_contrast_is_the_difference_of_its_classes_maps(model):
    both, first, second = (ws.explain(model, picture(), "occlusion", target=one) for one in ((1, 2), 1, 2))
    np.testing.assert_allclose(both.values, first.values - second.values, atol=1e-6)
    assert both.labels == ("dog", "sea lion")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"target": 5}, "from 0 to 4"),
        ({"target": -1}, "from 0 to 4"),
        ({"target": 1.0}, "index or its label"),
        ({"target": True}, "index or its label"),
        ({"target": "sealion"}, r"such as 'sea lion' \(2\)"),
        ({"target": "crane"}, "Several classes.*3 is.*4 is"),
        ({"target": (1, "dog")}, "two different classes"),
        ({"target": (0, 1, 2)}, "a pair"),
        ({"seed": -1}, "seed must be"),
        ({"seed": None}, "seed must be"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"time_limit": float("nan")}, "time_limit must be"),
        ({"method": "oclusion"}, "Did you mean occlusion"),
        ({"method": ["occlusion"]}, "no method"),
        ({"windows": 0.2}, "Did you mean window"),
        ({"window": 2}, "from 0.01 to 1"),
        ({"baseline": "grey"}, "mean, black, white, blur or a picture"),
        ({"baseline": "missing.png"}, "There is no file"),
        ({"baseline": torch.zeros(3, 32, 32)}, "not a tensor"),
        ({"baseline": np.zeros((32, 32, 3))}, "or a picture"),
        ({"x": "missing.png"}, "There is no file"),
        ({"model": "timm/resnet18.a1_in1k"}, "ws.load_model first"),
    ],
)
def test_a_mistake_names_its_cause_and_remedy(model, arguments, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        ws.explain(**{"model": model, "x": picture(), "method": "occlusion", **arguments})


def test_a_method_that_does_not_fit_names_those_that_do():
    class Detached(nn.Sequential):
        def forward(self, images):
            return super().forward(images.detach())

    model = ws.load_model(Detached(*net()), **FIELDS)
    with pytest.raises(ws.WhyscopeError, match=r"no gradient flows.*occlusion"):
        ws.explain(model, picture(), "gradient")


def test_a_picture_as_its_own_baseline_explains_nothing_and_says_so(model):
    result = ws.explain(model, picture(), "occlusion", baseline=picture())
    np.testing.assert_allclose(result.values, 0, atol=1e-6)
    assert result.baseline == "your own picture"


def test_the_seed_decides_the_values(model):
    first, again, other = (ws.explain(model, picture(), "random", seed=seed).values for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("method", METHODS)
def test_batch_size_and_other_visitors_change_nothing(model, method):
    def values(seed, batch_size=None):
        return ws.explain(model, picture(seed), method, seed=seed, batch_size=batch_size).values

    alone = [values(seed) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(values, range(3), [1, 7, 64]))
    np.testing.assert_allclose(together, alone, atol=1e-6)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("method", ["gradient", "gradcam", "deeplift", "integrated_gradients"])
def test_the_callers_gradient_mode_changes_nothing(model, mode, method):
    options = {} if method.startswith("grad") else {"baseline": picture(1)}
    expected = ws.explain(model, picture(), method, **options).values
    with mode():
        found = ws.explain(live_model(), picture(), method, **options).values
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_a_time_limit_gives_the_first_rough_map_and_marks_it(model):
    rough, whole = (
        ws.explain(model, picture(), "occlusion", time_limit=limit, **TWO_ROUNDS) for limit in (1e-9, 1e6)
    )
    assert (rough.complete, whole.complete) == (False, True)
    assert rough.diagnostics["windows"] < whole.diagnostics["windows"]
    assert ws.explain(model, picture(), "gradient", time_limit=1e-9).complete


def test_only_the_last_of_a_stream_is_complete_and_cancelling_ends_it(model):
    request = Request.build(model, read_photo(picture()), "occlusion", None, 0, TWO_ROUNDS)
    *rough, last = request.stream(Run())
    assert last.complete and rough and not any(result.complete for result in rough)
    stream = request.stream(run := Run())
    next(stream)
    run.cancelled.set()
    with pytest.raises(Stopped):
        next(stream)


@pytest.mark.parametrize("ending", [".whyscope", ".npy", ".png", ".html"])
def test_a_file_name_that_is_not_utf8_is_explained_and_saved(model, tmp_path, ending):
    path = tmp_path / os.fsdecode(b"caf\xe9.png")
    try:
        picture().save(path)
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    ws.explain(model, path, "gradient", target=0).save(saved := tmp_path / f"result{ending}")
    assert saved.stat().st_size > 1000
