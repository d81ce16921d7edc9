import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from hypothesis.extra.numpy import arrays
from PIL import Image
from skimage.color import rgb2lab

import whyscope as ws
from tests.fixtures import tiny
from whyscope.charts import captions
from whyscope.charts.look import Look, palette, shade
from whyscope.charts.overlay import overlay
from whyscope.charts.panel import panel_html
from whyscope.charts.placing import painted
from whyscope.charts.png import render_png
from whyscope.charts.report import render_html

MARKUP = '<img src=x onerror="alert(1)"></script>'


@pytest.fixture(scope="module")
def result():
    return ws.explain(tiny.live_model(), tiny.picture(), "deeplift")


def showing(result, values, **changes):
    return result.model_copy(update={"values": np.asarray(values, np.float32), **changes})


def test_a_signed_scale_is_centred_on_zero_even_if_all_values_are_positive(result):
    shading = shade(showing(result, [[1, 2], [3, 4]]), Look())
    assert (shading.low, shading.high) == (-4, 4)
    against, nothing, for_it = shading.colours(np.array([-4, 0, 4]))
    assert against[2] > against[0] and for_it[0] > for_it[2]
    assert nothing[3] == 0


def test_the_unsigned_scale_gets_lighter_all_the_way():
    colours = np.array([[list(bytes.fromhex(colour[1:])) for colour in palette(signed=False)]], np.uint8)
    assert (np.diff(rgb2lab(colours)[0, :, 0]) > 10).all()


@pytest.mark.parametrize("signed", [True, False])
def test_the_top_share_colours_just_the_strongest_pixels(result, signed):
    values = np.random.default_rng(0).normal(size=(32, 32))
    shading = shade(showing(result, values, signed=signed), Look(top_share=0.25))
    coloured = shading.colours(shading.values)[..., 3] > 0.01
    strength = np.abs(values) if signed else values
    assert coloured.sum() == 256
    assert strength[coloured].min() > strength[~coloured].max()


def test_a_pixels_colour_lands_on_that_pixel(result):
    values = np.zeros((32, 32))
    values[3, 20] = 1
    marked = showing(result, values, picture=np.full((32, 32, 3), 128, np.uint8))
    drawn = np.asarray(painted(marked, Look(on_original=False), 64)).astype(int)
    assert np.argwhere(drawn[..., 0] > drawn[..., 2] + 50).tolist() == [[6, 40], [6, 41], [7, 40], [7, 41]]


@given(
    arrays(np.float32, (3, 4), elements=some.floats(width=32, allow_nan=False, allow_infinity=False)),
    some.booleans(),
    some.floats(0.01, 1),
)
def test_any_finite_map_has_a_scale(result, values, signed, share):
    shading = shade(showing(result, values, signed=signed), Look(top_share=share))
    assert shading.low < shading.high
    assert np.isfinite(shading.colours(values)).all()


def test_a_users_text_stays_text(result):
    record = result.record.model_copy(update={"input": MARKUP, "model": MARKUP})
    named = result.model_copy(
        update={"labels": (MARKUP,), "notes": (MARKUP,), "baseline": MARKUP, "record": record}
    )
    for html in (panel_html(named, shade(named, Look()), Look()), render_html(named, Look()).decode()):
        assert "<img src=x" not in html
        assert "&lt;img src=x" in html
    assert Image.open(io.BytesIO(render_png(named, Look()))).format == "PNG"


@pytest.mark.parametrize(
    ("changes", "words", "doubtful"),
    [
        ({"diagnostics": {"total": 2.0, "change": 2.0}}, "error under 0.01%", False),
        (
            {"diagnostics": {"total": -1.0, "change": 2.0}},
            "add up to −1; the logit moved by +2 (error 150%)",
            True,
        ),
        (
            {"diagnostics": {"relative_sampling_error": 0.1, "samples": 1200}},
            "10% of the map's spread",
            False,
        ),
        ({"diagnostics": {"relative_sampling_error": 0.9, "samples": 24}}, "More would steady it", True),
        ({"diagnostics": {"fit": 0.2}}, "explains 20%", True),
        ({"complete": False}, "Unfinished", True),
    ],
)
def test_the_caption_says_how_far_to_trust_the_numbers(result, changes, words, doubtful):
    first = captions.trust(result.model_copy(update=changes))[0]
    assert words in first.sentence
    assert first.doubtful == doubtful


def test_a_nearly_even_map_is_stretched_only_if_its_method_stands_on_a_constant(result):
    def foot(method):
        record = result.record.model_copy(update={"method": method})
        return shade(showing(result, [[4, 4.5]], signed=False, record=record), Look()).low

    assert (foot("gradcam"), foot("rise")) == (0, 4)


def test_a_contrasts_captions_name_the_gap_and_both_chances():
    contrast = ws.explain(tiny.live_model(), tiny.picture(), "shap", target=(1, 2), evaluations=20)
    facts = dict(captions.facts(contrast))
    assert re.fullmatch(r"dog, not sea lion \(\d+% against \d+%\)", facts["Class"])
    assert (facts["Output"], facts["Variant"]) == ("gap in logit", "partition")
    assert "the gap in logit moved" in captions.trust(contrast)[0].sentence


@pytest.mark.parametrize(("size", "words"), [((2, 2), "only 2 × 2 pixels"), ((640, 64), "hides 90%")])
def test_a_picture_that_the_model_hardly_sees_gets_a_note(size, words):
    (note,) = ws.explain(tiny.live_model(crop_fraction=1), tiny.picture(size=size), "gradient").notes
    assert words in note


@pytest.mark.parametrize("crop_fraction", [None, 1.0, 0.5])
def test_on_the_original_a_pixels_colour_lands_where_that_pixel_came_from(crop_fraction, tmp_path):
    photo = np.zeros((300, 600, 3), np.uint8)
    photo[160:180, 330:350] = 255
    made = ws.explain(tiny.live_model(crop_fraction=crop_fraction), Image.fromarray(photo), "gradient")
    row, column = np.argwhere(made.picture[..., 0] > 100).mean(0)
    showing(made, made.picture[..., 0] > 100, signed=True).save(tmp_path / "a.whyscope")
    marked = ws.load_result(tmp_path / "a.whyscope")
    drawn = np.asarray(painted(marked, Look(), 600)).astype(int)
    assert drawn.shape == photo.shape
    assert np.argwhere(drawn[..., 0] > drawn[..., 2] + 50).mean(0) == pytest.approx((170, 340), abs=7)
    layout = overlay(marked, shade(marked, Look()), Look()).layout
    under = layout.images[0]
    assert ((row - under.y) / under.sizey * 300, (column - under.x) / under.sizex * 600) == pytest.approx(
        (170, 340), abs=7
    )
    assert under.sizex / (under.sizey * layout.yaxis.scaleratio) == pytest.approx(2)
    assert len(layout.shapes) == (crop_fraction is not None)
