import csv
import re
import shutil
import subprocess
import sys

import pytest
import torch
from playwright.sync_api import expect

import whyscope as ws
from tests.checking.colours import NAMES, nearest_colour, write_pictures
from tests.fixtures.patch import PatchReader
from tests.loading.exports import to_onnx
from tests.loading.test_checkpoints import net
from whyscope.paths import bundled

pytestmark = [pytest.mark.browser, pytest.mark.pretrained]


def upload(visitor, key, *paths):
    visitor.page.locator(f'[class*="st-key-{key}-"] input[type=file]').set_input_files(paths)


def type_in(visitor, label, text):
    (field := visitor.page.get_by_label(label, exact=True)).fill(text)
    field.press("Enter")


@pytest.mark.slow
def test_from_a_training_script_through_a_wrong_normalisation_to_a_phone_photo(visit, real_data, tmp_path):
    with (real_data / "birds" / "split.csv").open() as file:
        for row in csv.DictReader(file):
            if row["species"].startswith(("Blue", "Indigo", "Lazuli")):
                (tmp_path / row["split"] / row["species"]).mkdir(parents=True, exist_ok=True)
                shutil.copy(real_data / "birds" / row["file"], tmp_path / row["split"] / row["file"])
    script = bundled("models") / "example" / "fine_tune.py"
    subprocess.run([sys.executable, script, "train", "birds.pt"], cwd=tmp_path, check=True)

    visitor = visit("models?methods=gradcam")
    upload(visitor, "model-files", tmp_path / "birds.pt")
    expect(visitor.part("loaded")).to_contain_text("resnet18, with 4 outputs")
    type_in(visitor, "Width", "160")
    expect(visitor.part("loaded")).to_contain_text("160 × 160")
    visitor.choose("new.normalisation", "0 to 1")
    expect(visitor.part("loaded")).to_contain_text("mean 0, deviation 1")
    upload(visitor, "data-zip", shutil.make_archive(tmp_path / "test", "zip", tmp_path / "test"))
    expect(visitor.part("wrongly-set")).to_contain_text("the normalisation “ImageNet's”")
    visitor.press("mend")
    expect(visitor.part("accuracy")).to_contain_text("No other common normalisation")
    upload(visitor, "trial-pictures", photo := real_data / "image-formats" / "heic" / "arrow.heic")
    expect(visitor.page.locator(".ws-trial")).to_contain_text(["arrow.heic"])
    with visitor.page.expect_download() as event:
        visitor.press("download-card")
    event.value.save_as(tmp_path / "birds.toml")
    visitor.press("keep-model")
    visitor.finished("gradcam")
    expected = ws.explain(ws.load_model(tmp_path / "birds.toml"), photo, "gradcam")
    assert visitor.plotted("gradcam") == pytest.approx(expected.values, abs=1e-5)
    expect(visitor.page.get_by_role("heading", level=1)).to_have_text(f"Why {expected.labels[0]}?")


def test_a_refused_file_a_mended_order_of_channels_and_a_model_that_is_its_owners_alone(visit, tmp_path):
    visitor = visit("models")
    torch.save(net(), tmp_path / "whole.pt")
    upload(visitor, "model-files", tmp_path / "whole.pt")
    expect(visitor.page.get_by_role("alert").locator("pre")).to_contain_text("torch.save(model.state_dict()")
    visitor.press("another-model")
    upload(visitor, "model-files", to_onnx(nearest_colour("imagenet", "bgr"), tmp_path, (3, 8, 8)))
    expect(visitor.part("loaded")).to_contain_text("guesses at its normalisation and output")
    visitor.choose("new.normalisation", "0 to 1")
    expect(visitor.part("loaded")).to_contain_text("mean 0, deviation 1")
    upload(
        visitor,
        "data-zip",
        shutil.make_archive(tmp_path / "colours", "zip", write_pictures(tmp_path / "colours")),
    )
    expect(visitor.part("wrongly-set")).to_contain_text("the channel order BGR")
    visitor.press("mend")
    expect(visitor.part("accuracy")).to_contain_text("100% are right")
    type_in(visitor, "Its name", "<b>my **net**")
    expect(visitor.page).to_have_url(re.compile("new.title"))
    visitor.page.reload()
    expect(visitor.part("loaded")).to_contain_text("Blue, green, red")
    visitor.press("keep-model")
    visitor.finished("rise", "occlusion", "shap")
    expect(visitor.page.locator(".ws-heading")).to_contain_text(f"<b>my **net** gives “{NAMES[0]}” ")
    expect(visit("models").page.get_by_test_id("stSidebar")).to_contain_text("None yet")


def test_a_regression_is_explained_and_edited_in_its_own_unit(visit, tmp_path):
    visitor = visit("models?methods=occlusion")
    upload(visitor, "model-files", to_onnx(PatchReader(lambda z: 400 + 10 * z[:, 1:2]), tmp_path))
    expect(visitor.part("loaded")).to_contain_text("Regression")
    visitor.choose("new.labels", "Typed here")
    type_in(visitor, "Names in class order, with commas between", "grams")
    expect(visitor.part("loaded")).to_contain_text("grams")
    visitor.press("keep-model")
    visitor.finished("occlusion")
    expect(visitor.part("card-occlusion")).to_contain_text("Raises grams")
    visitor.press("edit-occlusion")
    expect(visitor.page.locator(".headline")).to_have_text(re.compile(r"grams: [34]\d\d"))


def test_the_crop_is_said_and_the_whole_picture_can_be_fitted(visit):
    visitor = visit("?picture=cat&methods=gradcam")
    visitor.finished("gradcam")
    expect(visitor.part("crop-offer")).to_contain_text("The crop hides 40% of the picture")
    assert visitor.columns_in_view("gradcam")[0] < -50
    visitor.part("crop-offer").get_by_text("Fit the whole picture").click()
    expect(visitor.part("question")).to_contain_text("The model sees all of it")
    visitor.page.wait_for_function("document.querySelector('.js-plotly-plot')?.layout?.xaxis.range[0] > -1")
