import itertools
import shutil

import pytest
import torch

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from tests.studies import rating_study, tiny_study
from whyscope.editing.desk import Message
from whyscope.inputs.datasets import open_data
from whyscope.jobs import data_sets
from whyscope.jobs.board import Viewer
from whyscope.jobs.preview_orders import PreviewOrder
from whyscope.loading import own
from whyscope.store import edits, models
from whyscope.store.database import new_id
from whyscope.studies import live
from whyscope.studies.design import SHOWS, TASKS
from whyscope.studies.opening import materials
from whyscope.studies.preview import Preview, screen_titles
from whyscope.studies.study_file import decode_study, encode_study
from whyscope.ui import frame
from whyscope.ui.studies import draft as drafts
from whyscope.ui.studies.draft import Draft
from whyscope.ui.studies.example_words import left_over
from whyscope.ui.studies.materials import Materials, set_data, set_model


@pytest.fixture
def owner(monkeypatch):
    monkeypatch.setattr(frame, "viewer", lambda viewer=Viewer(new_id(), "tab"): viewer)  # noqa: B008
    return frame.viewer().owner


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return tiny_study.write_pictures(tmp_path_factory.mktemp("draft") / "colours", each=4)


def state(owner, table, **fields):
    drafts.change(owner, lambda values: values[table].update(fields))
    return Draft.of(owner)


def test_every_task_and_kind_of_condition_gives_a_valid_study_and_going_back_loses_nothing(owner):
    example = Draft.of(owner)
    for task, answer_by, show in itertools.product(TASKS, ("model", "gallery"), SHOWS):

        def edit(values, task=task, answer_by=answer_by, show=show):
            values["task"]["kind"], values["stimuli"]["answer_by"] = task, answer_by
            values["conditions"][0] |= {
                "show": show,
                "method": "rise",
                "options": {"cells": 5},
                "score": True,
            }

        drafts.change(owner, edit)
        assert Draft.of(owner).problems == (), (task, answer_by, show)
    drafts.restore(owner, example.text)
    assert state(owner, "task", kind="intruder").study.conditions[1].show == "concepts"
    assert state(owner, "task", kind="accept").study == example.study


def test_an_opened_file_comes_back_whole_and_keeps_every_field_through_an_edit(owner):
    study = tiny_study.study(
        seed=7,
        stimuli={"data": "../far away/labels.csv", "label": "kind", "model": "mine.toml", "gallery_size": 12},
        task={"kind": "mark", "reference": "gradcam", "choices": 3, "question": 'Where is the "<b>cue"?'},
        conditions=[
            {"name": "a", "show": "concepts", "method": "ace", "options": {"n_concepts": 3, "layer": 4}},
            {"name": "b", "show": "map", "method": "shap", "options": {"baseline": "black"}, "score": True},
            {"name": "c", "show": "editor", "mode": "features", "instructions": "One\\\n\n  two '''"},
        ],
        recruitment={
            "platform": "prolific",
            "completion_code": "C1",
            "declined_code": "D",
            "idle_minutes": 0.5,
        },
        privacy={"retention_days": 30},
        questions=[{"name": "q", "text": "Why?", "kind": "choice", "options": ["x", "y"], "required": False}],
    )
    text = "# My own note\n" + encode_study(study)
    drafts.open_file(owner, "mine.toml", text.encode())
    assert Draft.of(owner).file == text
    drafts.change(owner, lambda values: values.update(title="Another"))
    assert decode_study(Draft.of(owner).file.encode(), "") == study.model_copy(update={"title": "Another"})


def test_a_refused_file_leaves_the_draft_and_a_problem_finds_its_field(owner):
    before = state(owner, "texts", consent="Mine").file
    unknown = tiny_study.study(conditions=[{"name": "a", "show": "map", "method": "rize"}])
    with pytest.raises(WhyscopeError, match=r"conditions\.method"):
        drafts.open_file(owner, "other.toml", encode_study(unknown).encode())
    assert Draft.of(owner).file == before
    drafts.change(owner, lambda values: values["questions"][1].pop("text"))
    draft = state(owner, "recruitment", participants="many")
    assert {(one.field, one.entry, one.remedy) for one in draft.problems} == {
        ("recruitment.participants", None, "This cannot be 'many'. Give the cap, or leave it out for none."),
        ("questions.text", 1, "This is missing. Give the question, in up to 500 characters."),
    }
    assert (draft.study, draft.values["texts"]["consent"]) == (None, "Mine")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the quicker of torch's two exporters
def test_the_command_loads_an_uploaded_data_set_and_a_kept_model_from_the_file(owner, pictures, tmp_path):
    archive = shutil.make_archive(tmp_path / "colours", "zip", pictures)
    named = data_sets.keep_zip(owner, "colours.zip", (tmp_path / archive).read_bytes(), None)
    module = tiny_study.colour_model().network.module
    torch.onnx.export(module, (torch.zeros(1, 3, 28, 28),), tmp_path / "net.onnx", dynamo=False)
    row = models.get(models.keep_files(owner, [("net.onnx", (tmp_path / "net.onnx").read_bytes())]))
    fields = {"input_size": 28, "mean": (0, 0, 0), "std": (1, 1, 1), "labels": tiny_study.COLOURS}
    kept = own.finish(owner, row, own.located(own.PREFIX + row.id).changed(fields), "Mine")
    set_data(owner, named)
    set_model(owner, kept)
    draft = Draft.of(owner)
    assert Materials.of(draft) == Materials(named, kept)
    assert len(Materials.of(draft).ties()) == 2

    data, model = materials(decode_study(draft.file.encode(), "s.toml"), tmp_path / "elsewhere", Run())
    assert data.digest == data_sets.open_named(named).digest
    assert (model.name, model.labels) == ("Mine", tiny_study.COLOURS)


def test_a_path_that_only_a_file_names_is_not_the_apps_until_this_visitor_brings_it(owner, pictures):
    study = tiny_study.study(stimuli={"data": str(pictures), "model": str(pictures / "card.toml")})
    drafts.open_file(owner, "theirs.toml", encode_study(study).encode())
    data_sets.keep_path(new_id(), str(pictures), None)
    assert Materials.of(Draft.of(owner)) == Materials(None, None)
    named = data_sets.keep_path(owner, str(pictures), None)
    assert Materials.of(Draft.of(owner)) == Materials(named, None)


def test_a_preview_has_every_screen_and_an_editor_that_scores_and_stores_nothing(owner, pictures):
    study = tiny_study.study(stimuli={"pool": 400}, design={"trials": 100, "assignment": "within"})
    preview = Preview.of(study, open_data(pictures), tiny_study.colour_model(), Run())
    assert sorted(one.is_right for one in preview.frozen.stimuli) == [False, True]
    kinds = [preview.screen(study, 1, name)["screen"] for name in screen_titles(study)]
    assert kinds == ["consent", "read", "trial", "trial", "end"]
    assert ["canvas" in preview.screen(study, condition, "first") for condition in (0, 1)] == [False, True]

    order = PreviewOrder(owner, study, open_data(pictures), None, "cpu")
    desk = order.desk(frame.viewer(), preview, 1, "first")
    assert desk.job.wait(30)
    before = live.scored(desk, Message(have=0))["answer"]["rows"]
    desk.sheet.add([edits.Entry(mark="a", operation={"op": "invert"})])
    assert live.scored(desk, Message(have=0))["answer"]["rows"] != before
    assert edits.read(desk.sheet.owner, desk.sheet.key) is None


def test_a_rating_study_is_kept_through_an_edit_and_needs_no_model_of_the_datas_classes(owner):
    assert not Materials.of(draft := state(owner, "task", kind="rate")).is_mismatched(draft)
    study = rating_study.study(task={"kind": "rate", "prior": 0.2})
    drafts.open_file(owner, "mine.toml", encode_study(study).encode())
    assert state(owner, "task", kind="accept").problems == ()
    assert state(owner, "task", kind="rate").study == study


def test_a_rating_study_says_nothing_of_the_examples_task_and_keeps_the_visitors_own_words(owner):
    example = Draft.of(owner).study
    file = state(owner, "task", kind="rate").file
    assert "Answer **Yes**" in file
    assert not [words for words in ("model right", "judge", "Accept", "matched", "wrong") if words in file]
    assert state(owner, "task", kind="accept").study == example
    state(owner, "task", kind="rate")
    assert state(owner, "texts", debrief="Mine").study.texts.debrief == "Mine"


def test_the_examples_words_are_pointed_out_once_they_describe_another_study(owner):
    assert left_over(state(owner, "design", trials=10).values) == []
    assert left_over(state(owner, "task", kind="rate").values) == []
    assert len(left_over(state(owner, "task", kind="guess").values)) == 4
    left = left_over(state(owner, "texts", debrief="Mine", instructions="Mine too").values)
    assert left == ["a condition's instructions", "the question on matched pictures"]
