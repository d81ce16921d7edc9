"""The catalogue's real weights. Run with `-s` to see the figures that docs/deeplift.md reports."""

import numpy as np
import pytest

import whyscope as ws
from whyscope.inputs.samples import SAMPLES
from whyscope.loading.catalogue import catalogue

pytestmark = pytest.mark.pretrained


@pytest.fixture(scope="module", params=list(catalogue()))
def model(request):
    return ws.load_model(request.param)


@pytest.fixture(scope="module")
def cat():
    return SAMPLES["cat"].photo().image


def test_deeplift_adds_up_to_the_logits_change(model, cat):
    prediction = ws.predict(model, cat)
    result = ws.explain(model, cat, "deeplift")
    mean_colour = (prediction.seen.tensor[None] * 0).to(model.device)
    change = float(prediction.logits[result.target] - model.engine.module(mean_colour)[0, result.target].item())
    total = result.values.sum(dtype=float)
    print(f"{model.name}: the logit moves by {change:.2f}, error {abs(total / change - 1):.5%}")
    assert change > 1
    assert total == pytest.approx(change, rel=1e-3)


def test_gradcam_tells_places_apart(model, cat):
    result = ws.explain(model, cat, "gradcam")
    print(f"{model.name}: Grad-CAM reads {result.diagnostics}")
    assert result.diagnostics["grid"] in ([7, 7], [14, 14])
    assert np.ptp(result.values) > result.values.max() / 2 > 0
