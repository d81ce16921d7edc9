import numpy as np
import pytest
import torch
from PIL import Image

import whyscope as ws
from explainers.engine.run import Priority, Run
from tests.engine.test_backends import large
from tests.fixtures import tiny
from tests.methods import helpers
from whyscope.editing.model_meanings import FILLS, Masked
from whyscope.inputs.samples import SAMPLES
from whyscope.loading.catalogue import DEFAULT_MODEL

KEEP = np.random.default_rng(0).random((32, 32), np.float32)
ALL = np.ones((32, 32))


@pytest.mark.parametrize("how", [*({"fill": fill} for fill in FILLS), {"mode": "features"}], ids=str)
def test_keeping_everything_reproduces_the_prediction(model, how):
    found, own = ws.what_if(model, tiny.picture(), ALL, **how), ws.predict(model, tiny.picture())
    np.testing.assert_array_equal(found.scores, own.scores)
    np.testing.assert_array_equal(found.picture, own.seen.pixels)
    assert found.top(2) == own.top(2)


@pytest.mark.parametrize("fill", [None, "white", tiny.picture(3)], ids=["mean", "white", "picture"])
def test_scores_equal_a_direct_call_on_the_masked_tensor(model, fill):
    behind = Image.new("RGB", (8, 8), "white") if fill == "white" else fill
    x, keep = ws.predict(model, tiny.picture()).seen.tensor, torch.from_numpy(KEEP)
    masked = keep * x + (1 - keep) * (0 if fill is None else ws.predict(model, behind).seen.tensor)
    found = ws.what_if(model, tiny.picture(), KEEP, fill=fill)
    np.testing.assert_allclose(
        found.scores, tiny.net().eval()(masked[None]).softmax(1)[0].detach(), rtol=1e-6
    )
    assert np.abs(found.scores - found.before).max() > 1e-4


def test_roads_fill_restores_a_ramp_and_falls_back_when_nothing_is_kept(model):
    ramp, keep = Image.fromarray(np.tile(np.arange(32, dtype=np.uint8) * 8, (32, 1))), ALL.copy()
    keep[8:20, 5:25] = 0.4
    change = ws.what_if(model, ramp, keep, fill="road").picture[..., 0].astype(int) - np.asarray(ramp)
    assert 0 < np.abs(change).max() <= 3 and not change[keep == 1].any()
    emptied = [ws.what_if(model, ramp, 0 * ALL, fill=fill).scores for fill in ("road", "mean")]
    np.testing.assert_array_equal(*emptied)


def test_the_pages_compiled_scores_are_the_apis():
    model, keep = helpers.load(large()), KEEP[:16, :24].copy()
    live = Masked(model, ws.predict(model, helpers.picture()), "blur", Run(), compiled=True)
    assert model.compile(Run()).name == "onnxruntime"
    expected = ws.what_if(model, helpers.picture(), keep, fill="blur").scores
    np.testing.assert_allclose(live.respond(keep, Run(Priority.LIVE)).scores, expected, rtol=1e-4)


@pytest.mark.pretrained
@pytest.mark.parametrize(
    "name", [DEFAULT_MODEL, pytest.param("google/vit-base-patch16-224", marks=pytest.mark.slow)]
)
def test_painting_out_one_of_two_photos_gives_the_others_class(name):
    model, pair = ws.load_model(name), Image.new("RGB", (448, 448))
    photos = [SAMPLES[sample].photo().image for sample in ("cat", "coffee")]
    for place, photo in enumerate(photos):
        pair.paste(photo.resize((448, 224)), (0, 224 * place))
    upper = np.indices((224, 224))[0] < 112
    for how in ({}, {"fill": "blur"}, {"fill": "road"}, {"mode": "features"}):
        above, below = (ws.what_if(model, pair, keep, **how).top(1)[0][1] for keep in (upper, ~upper))
        assert "cat" in above and below == "espresso", (how, above, below)


@pytest.mark.parametrize(
    ("keep", "how", "words"),
    [
        (np.ones((60, 80)), {}, r"shape \(60, 80\), where this model needs \(32, 32\)"),
        (np.ones((32, 32, 3)), {}, "one number a pixel"),
        (np.ones((7, 7)), {"mode": "features"}, "Resize it"),
        (np.full((32, 32), 255, np.uint8), {}, "Divide it by 255"),
        (KEEP - 0.5, {}, "between 0 .removed. and 1"),
        (ALL * np.nan, {}, "NaN"),
        ("mask.png", {}, "array of numbers"),
        ([[1], [1, 1]], {}, "array of numbers"),
        (ALL, {"mode": "chm"}, "mode must be one of mask, features, gallery"),
        (ALL, {"fill": "grey"}, "fill must be one of"),
        (ALL, {"mode": "features", "fill": "blur"}, "fill has no effect"),
        (ALL, {"gallery": "digits"}, "give mode='gallery'"),
        (ALL, {"mode": "gallery"}, "needs a gallery"),
    ],
)
def test_a_bad_request_names_its_cause(model, keep, how, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        ws.what_if(model, tiny.picture(), keep, **how)


def test_a_methods_result_is_no_mask_but_bools_lists_and_tensors_are(model):
    with pytest.raises(ws.WhyscopeError, match="Make a mask of them"):
        ws.what_if(model, tiny.picture(), ws.explain(model, tiny.picture(), "gradient"))
    keep = (KEEP > 0.5)[::-1]
    forms = keep, keep.tolist(), torch.tensor(keep.tolist()).bfloat16().requires_grad_()
    assert len({ws.what_if(model, tiny.picture(), form).scores.tobytes() for form in forms}) == 1
