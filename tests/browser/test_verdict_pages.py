import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

import whyscope as ws
from tests.evaluation import sets
from whyscope.inputs.samples import SAMPLES
from whyscope.loading.catalogue import DEFAULT_MODEL

pytestmark = [pytest.mark.browser, pytest.mark.pretrained]

MARKUP = "<img src=x onerror=alert(1)> **a** :red[b]"


@pytest.mark.slow
def test_a_map_gains_the_apis_verdict_and_the_badge_leads_to_its_curve(visit):
    visitor = visit("?picture=cat&methods=gradcam&metrics=deletion")
    badge = visitor.part("card-gradcam").locator(".ws-badge")
    expect(badge.locator(".ws-verdict")).to_be_visible()
    model, cat = ws.load_model(DEFAULT_MODEL), SAMPLES["cat"].photo().image
    score = ws.evaluate(model, cat, ws.explain(model, cat, "gradcam"), metrics=["deletion"])["deletion"]
    expect(badge).to_contain_text(f"beats {score.beaten} of 19")

    visitor.press("why-gradcam")
    expect(visitor.part("verdicts")).to_contain_text(f"{score.value:.3g}, against")
    curve = visitor.part("curve-deletion")
    expect(curve).to_contain_text("19 controls")
    before = curve.locator("img").first.get_attribute("src")
    curve.get_by_role("slider").press("Home")
    expect(curve.locator("img").first).not_to_have_attribute("src", before)
    expect(curve.locator("figcaption").first).to_contain_text(f"{score.curve[0]:.0%}")


@pytest.mark.slow
def test_browse_explain_audit_pin_and_download_the_report(visit, tmp_path):
    visitor = visit("data")
    page = visitor.page
    expect(page.get_by_text(re.compile(r"right on \d+ of 300 pictures"))).to_be_visible()
    mistake = page.locator(".ws-gallery figure").first
    answer = mistake.locator("figcaption").inner_text().split()[0]
    mistake.locator("a").click()
    expect(page.locator(".ws-heading h1")).to_have_text(f"Why {answer}?")
    visitor.finished("deeplift")

    page.get_by_role("link", name="Data set").click()
    page.get_by_text("Audit", exact=True).click()
    visitor.press("start-audit")
    headline = "The model may recognise “triangle” by something in the bottom right corner"
    expect(page.get_by_role("heading", name=headline)).to_be_visible()
    expect(page.get_by_role("heading", name="Accuracy depends on “tag”")).to_be_visible()
    for count in (1, 2):
        page.get_by_role("button", name="Pin to report").nth(-2 * (count - 1)).click()
        expect(page.get_by_role("button", name="Pinned")).to_have_count(count)

    page.get_by_role("link", name="Report").click()
    page.get_by_label("Your note").first.fill(MARKUP)
    with page.expect_download() as event:  # straight from the note's box
        visitor.press("download-report")
    event.value.save_as(tmp_path / "report.html")
    page.reload()
    expect(page.get_by_label("Your note").first).to_have_value(MARKUP)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("nav")).to_contain_text(headline)
    expect(page.locator("blockquote")).to_have_text(MARKUP)
    expect(page.locator(".chart .scatterlayer .point")).to_have_count(2)

    stranger = visit("report")
    expect(stranger.page.get_by_text("Nothing is pinned yet")).to_be_visible()


@pytest.mark.slow
def test_a_zip_of_ones_own_is_checked_listed_and_compared(visit, tmp_path):
    folder = sets.lamps(tmp_path / "lamps", 60, ("<b>left", "_right_ & $co$"))
    (folder / "<b>left" / "broken.png").write_bytes(b"?")
    with zipfile.ZipFile(tmp_path / "unsafe.zip", "w") as unsafe:
        unsafe.writestr("../a/1.png", b"")
    visitor = visit(
        "data?data=digits&data.tab=leaderboard&board.methods=deeplift&board.metrics=deletion&board.pictures=10"
    )
    page = visitor.page
    page.get_by_text("Bring your own").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "unsafe.zip")
    expect(page.get_by_role("alert")).to_contain_text("../a/1.png")
    visitor.settle()
    expect(page.locator("input[type=file]")).to_have_count(1)  # the emptied field has replaced the used one
    page.locator("input[type=file]").set_input_files(shutil.make_archive(tmp_path / "lamps", "zip", folder))
    expect(page.get_by_text("61 pictures in 2 classes")).to_be_visible()
    visitor.press("start-leaderboard")
    expect(page.locator(".ws-table").first).to_contain_text(re.compile("DeepLIFT.*Better"))
    expect(page.locator(".ws-table").last).to_contain_text("<b>left/broken.png")
    page.get_by_text("Browse", exact=True).click()
    expect(page.locator(".ytick text")).to_have_text(["<b>left", "_right_ & $co$"])
