"""What every metric owes, whichever file declares it."""

import copy

import numpy as np
import pytest
import torch
from PIL import Image

import whyscope as ws
from explainers.engine.run import Run, Stopped
from explainers.faithfulness.declare import metrics
from explainers.game import Target
from tests.methods.helpers import load, picture, tiny_net
from whyscope.evaluation.case import Case, Rules, explainer

BOX = (4, 2, 14, 9)
every_metric = pytest.mark.parametrize("name", metrics())


@pytest.fixture(scope="module")
def model():
    return load(tiny_net())


@pytest.fixture(scope="module")
def result(model):
    return ws.explain(model, picture(), "input_x_gradient")


def judged(model, result, name, **keywords):
    return ws.evaluate(model, picture(), result, metrics=[name], region=BOX, **keywords)[name]


def case_of(model, result):
    prediction, region = ws.predict(model, picture()), result.values > 0
    explain = explainer(model, result.method)
    return Case.of(
        model, prediction, Target(result.target), result.values, Rules(), region=region, explain=explain
    )


@every_metric
def test_a_score_is_whole_and_says_which_way_is_better(model, result, name):
    score = judged(model, result, name)
    better = score.controls > score.value if metrics()[name].lower_is_better else score.controls < score.value
    assert score.controls.shape == (19,)
    assert np.isfinite([score.value, *score.controls]).all()
    assert score.interval == (score.controls.min(), score.controls.max())
    assert (score.random, score.beaten) == (score.controls.mean(), better.sum())
    assert (score.verdict == "better") == better.all()
    assert metrics()[name].direction in repr(score)
    assert (score.curve is not None) == (metrics()[name].curve is not None)


@every_metric
def test_the_seed_alone_decides_and_nothing_is_changed(model, result, name):
    weights, state = copy.deepcopy(model.engine.module.state_dict()), torch.get_rng_state()
    first = judged(model, result, name)
    assert torch.equal(state, torch.get_rng_state())
    with torch.inference_mode():
        again = judged(model, result, name)
    assert (first.value, first.controls.tolist()) == (again.value, again.controls.tolist())
    assert first.controls.tolist() != judged(model, result, name, seed=1).controls.tolist()
    torch.testing.assert_close(model.engine.module.state_dict(), weights, rtol=0, atol=0)


@every_metric
def test_the_batch_size_changes_nothing(model, result, name):
    whole, small = (case_of(model, result).judge(metrics()[name], Run(batch_size=size)) for size in (None, 3))
    np.testing.assert_allclose([small.value, *small.controls], [whole.value, *whole.controls], atol=1e-4)


@every_metric
def test_a_contrast_can_be_judged(model, name):
    contrast = ws.explain(model, picture(), "input_x_gradient", target=(1, 3))
    score, chances = judged(model, contrast, name), ws.predict(model, picture()).scores
    assert np.isfinite(score.value)
    if name in ("deletion", "road"):
        assert score.curve[0] == pytest.approx(chances[1] - chances[3], abs=1e-6)


@pytest.mark.parametrize("name", [name for name in metrics() if name != "pointing"])
def test_it_can_be_cancelled(model, result, name):
    run = Run()
    run.cancelled.set()
    with pytest.raises(Stopped):
        case_of(model, result).judge(metrics()[name], run)


@pytest.mark.parametrize("name", [name for name, m in metrics().items() if m.curve and m.curve.picture])
@pytest.mark.parametrize("candidate", [0, 7])
def test_the_picture_at_a_step_is_the_one_that_was_scored(model, result, name, candidate):
    case = case_of(model, result)
    score = case.judge(metrics()[name], Run())
    curve = score.control_curves[candidate - 1] if candidate else score.curve
    shown = Image.fromarray(case.picture_at(metrics()[name], score.shares[3], candidate))
    assert ws.predict(model, shown).scores[result.target] == pytest.approx(curve[3], abs=0.004)


@pytest.mark.gpu
@every_metric
def test_a_gpu_agrees_with_the_cpu(model, result, name):
    on_gpu = load(tiny_net(), device="auto", backend="eager")
    found = judged(on_gpu, ws.explain(on_gpu, picture(), "input_x_gradient"), name)
    assert found.value == pytest.approx(judged(model, result, name).value, abs=0.02)
