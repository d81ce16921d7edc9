"""The catalogue's real weights. Run with `-s` to see the figures that docs/deeplift.md reports."""

import numpy as np
import pytest
import torch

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


@pytest.mark.parametrize("baseline", ["mean", "black"])
def test_deeplift_adds_up_to_the_logits_change(model, cat, baseline):
    prediction, preprocessing = ws.predict(model, cat), model.network.preprocessing
    result = ws.explain(model, cat, "deeplift", baseline=baseline)
    reference = torch.zeros_like(prediction.seen.tensor)
    if baseline == "black":
        reference -= (torch.tensor(preprocessing.mean) / torch.tensor(preprocessing.std))[:, None, None]
    at_baseline = model.engine.module(reference[None].to(model.device))[0, result.target].item()
    change, total = float(prediction.logits[result.target]) - at_baseline, result.values.sum(dtype=float)
    print(f"{model.name}, {baseline}: the logit moves by {change:.2f}, error {abs(total / change - 1):.5%}")
    assert change > 1
    assert total == pytest.approx(change, rel=1e-3)


def test_gradcam_tells_places_apart(model, cat):
    result = ws.explain(model, cat, "gradcam")
    print(f"{model.name}: Grad-CAM reads {result.diagnostics}")
    assert result.diagnostics["grid"] in ([7, 7], [14, 14])
    assert np.ptp(result.values) > result.values.max() / 2 > 0
