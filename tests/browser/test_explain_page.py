import json
import re
import subprocess
import sys
import urllib.request

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data

import whyscope as ws
from whyscope.loading.catalogue import DEFAULT_MODEL

pytestmark = [pytest.mark.browser, pytest.mark.pretrained]

THREE = ("rise", "deeplift", "shap")
QUICK = "rise.masks=72&shap.evaluations=60"


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "my _own_ cat &amp; [me].jpg"
    Image.fromarray(data.chelsea()).save(path)
    return path


@pytest.fixture(scope="module")
def model():
    """Eager, so that it also checks the server's compiled model."""
    return ws.load_model(DEFAULT_MODEL, backend="eager")


def heading(visitor):
    return visitor.page.locator(".ws-heading h1")


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3 * np.ptp(expected))


def test_it_opens_on_a_finished_example(visit, server):
    visitor = visit()
    visitor.finished(*THREE)
    expect(heading(visitor)).to_have_text("Why espresso?")
    for method in THREE:
        expect(visitor.part(f"card-{method}")).to_contain_text(re.compile("Class.*Output.*Baseline.*Time"))
    expect(visitor.part("card-rise")).to_contain_text("Sampling error")
    expect(visitor.part("card-deeplift")).to_contain_text("Values add up to")
    with urllib.request.urlopen(server.address + "healthz") as answer:
        assert json.load(answer)["status"] == "ok"


@pytest.mark.slow
def test_upload_compare_three_methods_download_and_open_again(visit, photo, model, tmp_path):
    visitor = visit(f"?methods=deeplift&{QUICK}")
    visitor.bring("Upload", photo)
    expect(visitor.page.locator(".ws-picture")).to_contain_text(photo.name)
    for title in ("RISE", "SHAP"):
        visitor.choose("methods", title)
        expect(visitor.part(f"card-{title.lower()}")).to_be_visible()
        visitor.page.keyboard.press("Escape")
    visitor.finished(*THREE)
    shown = visitor.plotted("deeplift")
    assert_same(shown, ws.explain(model, photo, "deeplift").values)

    files = {end: visitor.download("deeplift", end, tmp_path) for end in ("png", "html", "npy", "whyscope")}
    np.testing.assert_array_equal(np.load(files["npy"]), shown)
    np.testing.assert_array_equal(ws.load_result(files["whyscope"]).values, shown)
    assert Image.open(files["png"]).width > 1000

    rough = visitor.plotted("rise")
    visitor.page.reload()
    visitor.finished(*THREE)
    np.testing.assert_array_equal(visitor.plotted("rise"), rough)

    colleague = visit("?methods=")
    colleague.bring("Saved", files["whyscope"])
    colleague.finished("saved")
    np.testing.assert_array_equal(colleague.plotted("saved"), shown)
    colleague.page.goto(files["html"].as_uri())
    expect(colleague.page.locator(".heatmaplayer image")).to_be_visible()


@pytest.mark.slow
def test_two_visitors_the_command_and_the_api_get_the_same_values(visit, server, photo, model, tmp_path):
    query = f"?methods=rise,smoothgrad&smoothgrad.samples=6&seed=7&{QUICK}"
    # Uploads belong to their visitor, so these are two jobs that share the queue.
    visitors = [visit(query), visit(query)]
    for visitor in visitors:
        visitor.bring("Upload", photo)
    for visitor in visitors:
        expect(visitor.page.locator(".ws-picture")).to_contain_text(photo.name)
        visitor.settle()
        visitor.finished("rise", "smoothgrad")

    command = ["explain", photo, "--method", "rise", "--masks", "72", "--seed", "7", "--out", tmp_path]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHYSCOPE_HOME", str(server.home))  # for its compiled model
        subprocess.run([sys.executable, "-m", "whyscope", *command], check=True, capture_output=True)
    rise = np.load(next(tmp_path.glob("*.npy")))
    assert_same(rise, ws.explain(model, photo, "rise", masks=72, seed=7).values)
    smoothgrad = ws.explain(model, photo, "smoothgrad", samples=6, seed=7).values
    for visitor in visitors:
        np.testing.assert_array_equal(visitor.plotted("rise"), rise)
        assert_same(visitor.plotted("smoothgrad"), smoothgrad)


def test_another_class_a_contrast_and_an_option_are_kept_in_the_address(visit, model):
    visitor, cat = visit("?picture=cat&methods=deeplift"), Image.fromarray(data.chelsea())
    second = ws.predict(model, cat).top(2)[1][0]
    visitor.press("top-1")
    visitor.page.wait_for_url(f"**class={second}**")
    visitor.settle()
    visitor.choose("versus", "goldfish")
    expect(heading(visitor)).to_contain_text("and not goldfish?")
    visitor.finished("deeplift")
    visitor.press("options-deeplift")
    visitor.choose("deeplift.baseline", "Black")
    expect(visitor.part("card-deeplift").locator("dl")).to_contain_text("black")

    colleague = visit("?" + visitor.page.url.partition("?")[2])
    colleague.finished("deeplift")
    expected = ws.explain(model, cat, "deeplift", target=(second, "goldfish"), baseline="black")
    assert_same(colleague.plotted("deeplift"), expected.values)


def test_back_and_forward_undo_and_redo_one_step_each(visit):
    visitor = visit("?picture=cat&methods=gradcam")
    for key, words in (("top-1", "tabby"), ("sample-coffee", "espresso")):
        visitor.press(key)
        expect(heading(visitor)).to_have_text(f"Why {words}?")
    back, forward = visitor.page.go_back, visitor.page.go_forward
    for step, words in ((back, "tabby"), (back, "Egyptian cat"), (forward, "tabby")):
        step()
        expect(heading(visitor)).to_have_text(f"Why {words}?")
        expect(visitor.part("card-gradcam").locator("dl")).to_contain_text(words)


def test_quick_clicks_on_a_page_still_loading_lose_no_choice(visit):
    """Each click cuts the script's run short."""
    visitor = visit("?picture=cat&methods=gradcam,gradient&opacity=60&seed=9")
    for pause, rank in enumerate([1, 2, 3, 1, 4, 2]):
        visitor.press(f"top-{rank}")
        visitor.page.wait_for_timeout(60 * pause)
    expect(heading(visitor)).to_have_text("Why tiger cat?")
    visitor.finished("gradcam", "gradient")
    assert visitor.page.url.endswith("?picture=cat&methods=gradcam%2Cgradient&opacity=60&seed=9&class=282")


@pytest.mark.parametrize("smooth", ["false", "true"])
def test_hovering_gives_the_computed_value_of_the_pixel_under_the_pointer(visit, model, smooth):
    visitor = visit(f"?methods=random&smooth={smooth}")
    visitor.finished("random")
    result = ws.explain(model, Image.fromarray(data.coffee()), "random")
    plot = visitor.part("card-random")
    picture, overlay = (
        plot.locator(f".{layer} image").bounding_box() for layer in ("imagelayer", "heatmaplayer")
    )
    zoom, (left, top, right, bottom) = picture["width"] / 600, result.crop
    assert picture["height"] == pytest.approx(400 * zoom, abs=1.5)
    corner = {"x": picture["x"] + left * zoom, "y": picture["y"] + top * zoom}
    assert overlay == pytest.approx(
        corner | {"width": (right - left) * zoom, "height": (bottom - top) * zoom}, abs=1.5
    )
    visitor.page.mouse.move(overlay["x"] + 0.75 * overlay["width"], overlay["y"] + 0.25 * overlay["height"])
    words = plot.locator(".hovertext").text_content()
    value, column, row = re.fullmatch(r"([\d.]+)column (\d+), row (\d+)", words).groups()
    assert (int(row), int(column)) == pytest.approx((56, 168), abs=1)
    assert float(value) == pytest.approx(result.values[int(row), int(column)], rel=0.01)


def test_maps_zoom_together_and_the_zoom_outlives_a_change_of_class(visit):
    visitor = visit("?methods=deeplift,gradcam&original=false")
    visitor.finished("deeplift", "gradcam")
    box, mouse = visitor.part("card-deeplift").locator(".ws-map").bounding_box(), visitor.page.mouse
    mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 4)
    mouse.down()
    mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=4)
    mouse.up()
    visitor.press("top-2")
    for method in ("deeplift", "gradcam"):
        expect(visitor.part(f"card-{method}").locator("dl")).to_contain_text("cup")
        visitor.finished(method)
        assert visitor.columns_in_view(method) == pytest.approx([55.5, 111.5], abs=1.5)
    mouse.dblclick(box["x"] + 50, box["y"] + 150)
    visitor.page.wait_for_function(
        "[...document.querySelectorAll('.js-plotly-plot')].every(plot => plot.layout.xaxis.range[1] > 223)"
    )
    assert visitor.columns_in_view("gradcam") == pytest.approx([-0.5, 223.5], abs=0.5)


def test_a_slow_method_shows_a_rough_map_that_outlives_a_cancel_and_a_refresh(visit):
    visitor = visit("?methods=rise&rise.masks=50000&rise.tolerance=0")
    card = visitor.part("card-rise")
    expect(card).to_contain_text("Unfinished")
    expect(card.get_by_role("progressbar")).to_be_visible()
    visitor.press("cancel-rise")
    expect(card).to_contain_text("Cancelled")
    visitor.page.reload()
    expect(card).to_contain_text("Cancelled")
    expect(card.locator(".heatmaplayer image")).to_be_visible()


def test_two_changes_before_the_first_is_answered_are_both_kept(visit):
    visitor = visit("?methods=gradcam")
    visitor.finished("gradcam")
    visitor.page.evaluate("""() => {
        document.querySelector(".st-key-sample-cat button").click();
        setTimeout(() => document.querySelector('[class*="st-key-choice-smooth"] input').click(), 15);
    }""")
    expect(visitor.part("card-gradcam")).to_contain_text("Shown smoothed")
    expect(heading(visitor)).to_have_text("Why Egyptian cat?")


def test_a_methods_error_stays_on_its_card_and_its_options_mend_it(visit):
    visitor = visit("?methods=gradcam,deeplift&gradcam.layer=nowhere")
    expect(visitor.part("card-gradcam").get_by_role("alert")).to_contain_text("no layer 'nowhere'")
    visitor.finished("deeplift")
    visitor.press("options-gradcam")
    visitor.press("reset-gradcam")
    visitor.finished("gradcam")


def test_removing_a_method_while_others_run_keeps_the_page(visit):
    endless = "rise.masks=50000&rise.tolerance=0&shap.evaluations=5000&seed=3"
    visitor = visit(f"?methods=shap,random,rise&{endless}")
    expect(visitor.part("card-rise")).to_contain_text("Unfinished")
    for left in (2, 1):
        visitor.page.locator('[class*="st-key-choice-methods"]').get_by_label("Remove").first.click()
        expect(visitor.page.locator(".ws-map")).to_have_count(left)
    visitor.press("cancel-rise")
    expect(visitor.part("card-rise")).to_contain_text("Cancelled")


def test_a_broken_file_or_link_is_named_and_the_work_stays(visit, tmp_path):
    visitor = visit("?picture=rocket&methods=deeplift&class=5000&deeplift.rule=<i>no</i>")
    visitor.finished("deeplift")
    alerts = visitor.page.get_by_role("alert")
    expect(alerts).to_contain_text(["class is '5000'", "'<i>no</i>'"])
    before = visitor.plotted("deeplift")
    (tmp_path / "broken.jpg").write_text("not a picture")
    visitor.bring("Upload", tmp_path / "broken.jpg")
    expect(alerts.filter(has_text="broken.jpg")).to_be_visible()
    visitor.finished("deeplift")
    np.testing.assert_array_equal(visitor.plotted("deeplift"), before)


def test_the_camera_gives_a_sharp_picture_that_one_can_return_to(visit, server):
    visitor = visit("?methods=gradcam")
    visitor.part("source").get_by_text("Camera").click()
    visitor.page.wait_for_function("document.querySelector('video')?.currentTime > 0.2")
    visitor.page.get_by_role("button", name="Take Photo").click()
    expect(visitor.page.locator(".ws-picture")).to_contain_text("camera.jpg")
    visitor.finished("gradcam")
    assert Image.open(server.home / "uploads" / visitor.page.url[-32:]).width >= 640
    visitor.part("source").get_by_text("Sample").click()
    visitor.press("sample-cat")
    visitor.press("own-picture-again")
    expect(visitor.page.locator(".ws-picture")).to_contain_text("camera.jpg")


def test_a_phone_needs_no_sideways_scrolling(visit):
    visitor = visit(width=390)
    visitor.finished(*THREE)
    assert visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    for method in THREE:
        assert 300 < visitor.part(f"card-{method}").locator(".imagelayer image").bounding_box()["width"] < 390
