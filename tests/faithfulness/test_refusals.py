import numpy as np
import pytest
import torch

import whyscope as ws
from tests.methods.helpers import SIZE, load, picture, tiny_net

VALUES = np.random.default_rng(0).normal(size=SIZE)


@pytest.fixture(scope="module")
def model():
    return load(tiny_net())


@pytest.mark.parametrize(
    ("values", "keywords", "message"),
    [
        (np.ones(SIZE), {}, "values are equal"),
        (np.sign(VALUES), {"rank": "absolute"}, "equal in size"),
        (np.where(VALUES > 2, np.nan, VALUES), {}, "NaN or infinity"),
        (np.where(VALUES > 2, np.inf, VALUES), {}, "NaN or infinity"),
        (VALUES.T, {}, r"shape \(24, 16\).*needs \(16, 24\)"),
        (np.zeros((1, 3, *SIZE)), {}, "Sum its channels"),
        ("rise", {}, "array of numbers"),
        (None, {}, "array of numbers"),
        ([[1, 2], [3]], {}, "array of numbers"),
        (VALUES * 1j, {}, "array of numbers"),
        (VALUES, {"metrics": ["delition"]}, "Did you mean deletion"),
        (VALUES, {"metrics": []}, "at least one metric"),
        (VALUES, {"metrics": ["sensitivity"]}, "result of ws.explain"),
        (VALUES, {"metrics": ["randomisation"]}, "result of ws.explain"),
        (VALUES, {"metrics": ["pointing"]}, "Give a region"),
        (VALUES, {"region": (0.1, 0.1, 0.9, 0.9)}, "not fractions"),
        (VALUES, {"region": (10, 10, 4, 4)}, "not a width and a height"),
        (VALUES, {"region": np.ones((5, 5))}, r"shape \(5, 5\)"),
        (VALUES, {"region": np.zeros(SIZE)}, "empty"),
        (VALUES, {"region": {"left": 1}}, "must be a box"),
        (VALUES, {"rank": "abs"}, "signed, absolute"),
        (VALUES, {"fill": "grey"}, "mean, black, white, blur"),
        (VALUES, {"steps": 0}, "steps must be"),
        (VALUES, {"seed": -1}, "seed must be"),
        (VALUES, {"target": 9}, "no class 9"),
    ],
)
def test_bad_input_names_its_cause(model, values, keywords, message):
    with pytest.raises(ws.WhyscopeError, match=message):
        ws.evaluate(model, picture(), values, **keywords)


def test_a_result_of_another_picture_is_refused(model):
    with pytest.raises(ws.WhyscopeError, match="other pixels"):
        ws.evaluate(model, picture(seed=1), ws.explain(model, picture(), "gradient"))


def test_a_result_is_judged_for_its_own_class_and_an_array_for_the_top_one(model):
    prediction = ws.predict(model, picture())
    least = int(prediction.scores.argmin())
    result = ws.explain(model, picture(), "gradient", target=least)
    starts = [ws.evaluate(model, picture(), given)["deletion"].curve[0] for given in (result, result.values)]
    assert starts == pytest.approx([prediction.scores.min(), prediction.scores.max()], rel=1e-4)


def test_a_map_is_not_made_again_for_another_class_or_baseline(model):
    with_picture = ws.explain(model, picture(), "deeplift", baseline=picture(seed=1))
    other_class = ws.explain(model, picture(), "gradient", target=0)
    for result in (with_picture, other_class):
        with pytest.raises(ws.WhyscopeError, match="for this model and class"):
            ws.evaluate(model, picture(), result, target=1, metrics=["sensitivity"])


@pytest.mark.parametrize(
    "given", [torch.tensor(VALUES, requires_grad=True), VALUES.tolist(), VALUES[None, None], VALUES * 1e-300]
)
def test_a_map_may_come_in_any_usual_form(model, given):
    expected = ws.evaluate(model, picture(), VALUES)["deletion"].value
    assert ws.evaluate(model, picture(), given)["deletion"].value == expected
