import pytest
from playwright.sync_api import expect

from explainers.engine.run import Run
from whyscope.studies.opening import materials
from whyscope.studies.study_file import read_study

pytestmark = [pytest.mark.browser, pytest.mark.pretrained, pytest.mark.slow]

NAME = "<b>my **map**"


def step(visitor, title):
    visitor.part("study-steps").get_by_text(title, exact=True).click()


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def test_from_the_example_past_a_mistake_to_a_painted_preview_and_a_file_that_runs(visit, tmp_path):
    visitor = visit("studies?study.step=stimuli")
    page = visitor.page
    page.get_by_text("The model itself").click()
    expect(page.get_by_role("alert")).to_contain_text("does not know this data set's classes")
    visitor.press("use-small")
    expect(page.get_by_role("alert")).to_have_count(0)
    enter(page.get_by_role("textbox", name="Stimuli in all"), "4")
    expect(visitor.part("step-stimuli").get_by_role("alert")).to_contain_text("Give at least 20.")

    step(visitor, "Conditions")
    visitor.press("add-condition")
    enter(visitor.part("condition-2").get_by_role("textbox", name="Name"), NAME)
    visitor.choose("study.conditions.2.show", "A method's map")
    visitor.choose("study.conditions.2.method", "Occlusion")
    visitor.settle()
    visitor.press("remove-condition-0-of-3")
    expect(visitor.part("condition-2")).to_have_count(0)
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    page.get_by_role("link", name="Studies").click()
    expect(visitor.part("condition-1")).to_be_visible()
    page.reload()
    expect(visitor.part("condition-1").get_by_role("textbox", name="Name")).to_have_value(NAME)
    visitor.press("mend-0")
    enter(page.get_by_role("textbox", name="Stimuli in all"), "")
    expect(page.get_by_role("alert")).to_have_count(0)

    step(visitor, "Preview")
    trial = page.locator(".trial")
    expect(trial.locator(".scores li").first).to_be_visible()
    before, box = trial.locator(".scores").text_content(), trial.locator(".stage").bounding_box()
    for across in (0.3, 0.45, 0.6):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + 5)
        page.mouse.down()
        page.mouse.move(box["x"] + across * box["width"], box["y"] + box["height"] - 5, steps=4)
        page.mouse.up()
    expect(trial.locator(".scores")).not_to_have_text(before)
    visitor.part("preview-choices").get_by_text(NAME).click()
    expect(trial.get_by_role("img", name="What the model relied on")).to_be_visible()
    for answer in ("Accept", "Certain"):
        trial.get_by_label(answer).check()
    trial.get_by_role("button", name="Next").click()
    expect(trial).to_contain_text("Trial 2 of 20")

    step(visitor, "Run it")
    with page.expect_download() as event:
        visitor.press("download-study")
    event.value.save_as(file := tmp_path / event.value.suggested_filename)
    expect(visitor.part("step-run")).to_contain_text(f"whyscope study run {file.name}")
    expect(visitor.part("step-run")).to_contain_text("still has its words in the instructions, the debrief")
    study = read_study(file)
    assert [(one.name, one.method) for one in study.conditions] == [
        ("interactive", None),
        (NAME, "occlusion"),
    ]
    data, model = materials(study, tmp_path, Run())
    assert (data.name, model) == ("digits", None)

    other = visit("studies?study.step=run")
    other.page.locator("input[type=file]").set_input_files(file)
    expect(other.part("step-run")).to_contain_text(f"whyscope study run {file.name}")
