import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

import whyscope as ws
from tests.fixtures import tiny
from tests.store.test_database import FIXTURES, run_sql
from whyscope.charts.look import Look
from whyscope.editing.edit import Edit
from whyscope.editing.sheet import open_sheet
from whyscope.editing.subject import Subject
from whyscope.formats import mask_png
from whyscope.reproduce import python_for
from whyscope.store import result_file

SAVED = FIXTURES / "edit-v1.whyscope"


def test_a_version_1_edit_with_every_operation_opens_and_replays():
    saved = ws.load_result(SAVED)
    kinds = "proposal invert threshold reset stroke lasso rectangle cells superpixels smooth undo redo"
    assert [one.op for one in saved.edit.operations] == kinds.split()
    np.testing.assert_array_equal(saved.edit.replay(), saved.values)
    assert (saved.method, saved.edit.origin, saved.edit.original.shape) == ("edit", "deeplift", (32, 32))


def test_a_schema_3_database_opens_with_its_edit(home):
    run_sql(home, (FIXTURES / "database-v3.sql").read_text())
    edit, levels = open_sheet("ann", "k", lambda: None).now()
    assert [one.op for one in edit.operations] == ["rectangle", "invert"]
    assert levels.tolist() == [[255, 0, 0], [0, 0, 0]]


def test_it_is_saved_again_whole_and_exports_its_mask(tmp_path):
    saved = ws.load_result(SAVED)
    for ending in ("whyscope", "npy", "png", "html"):
        saved.save(tmp_path / f"again.{ending}")
    assert ws.load_result(tmp_path / "again.whyscope").edit.operations == saved.edit.operations
    assert "A person edited this map" in (tmp_path / "again.html").read_text("utf-8")
    mask = np.asarray(Image.open(io.BytesIO(mask_png(saved, Look()))), np.float32) / 255
    np.testing.assert_array_equal(mask, np.load(tmp_path / "again.npy"))


def test_its_python_gives_its_scores_and_another_picture_is_refused(model, tmp_path, monkeypatch):
    saved = ws.load_result(SAVED)
    monkeypatch.chdir(tmp_path)
    tiny.picture().save("cat.png")
    saved.save("cat-edit.whyscope")
    exec(python_for(saved), names := {"net": tiny.net()})
    expected = ws.what_if(model, "cat.png", saved.values, fill="blur").scores
    np.testing.assert_array_equal(names["result"].scores, expected)
    assert not names["result"].notes and "fill='blur'" in ws.what_if(model, "cat.png", saved).notes[0]
    with pytest.raises(ws.WhyscopeError, match="made on other pixels"):
        ws.what_if(model, tiny.picture(1), saved)


def test_a_saved_picture_is_not_cropped_again_and_needs_a_model_of_its_size(model):
    saved = ws.load_result(SAVED)
    subject = Subject.of_saved(model, saved)
    np.testing.assert_array_equal(subject.prediction.scores, ws.predict(model, tiny.picture()).scores)
    blank = Edit.blank("nothing", (32, 32))
    again = result_file.decode(io.BytesIO(result_file.encode(subject.result(blank, blank.start, {}))), "")
    assert (again.target, again.edit.original, again.values.max()) == (saved.target, None, 0)
    with pytest.raises(ws.WhyscopeError, match="takes 32 × 32"):
        Subject.of_saved(tiny.live_model(input_size=16), saved)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "edit version 2.*Upgrade"),
        ({"version": None}, "damaged"),
        ({"operations": []}, "does not replay to its map"),
        ({"operations": [{"op": "exec"}]}, "field operations.0"),
        ({"operations": [{"op": "invert"}] * 5001}, "at most 5,000"),
    ],
)
def test_a_newer_or_damaged_edit_says_so(change, words):
    with zipfile.ZipFile(SAVED) as source, zipfile.ZipFile(buffer := io.BytesIO(), "w") as changed:
        for name in source.namelist():
            data = source.read(name)
            changed.writestr(name, json.dumps(json.loads(data) | change) if name == "edit.json" else data)
    with pytest.raises(ws.WhyscopeError, match=words):
        result_file.decode(buffer, "cat.whyscope")
