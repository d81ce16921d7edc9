import gc
import shutil
import weakref

import pytest
import torch

import whyscope as ws
from tests.fixtures.patch import PatchReader
from tests.fixtures.tiny import picture, write_card
from tests.loading.exports import to_onnx
from tests.loading.test_checkpoints import NAME, weights
from whyscope.jobs import models as held
from whyscope.jobs import served
from whyscope.loading import own
from whyscope.paths import bundled, data_folder
from whyscope.store import models


@pytest.fixture(autouse=True)
def nothing_held(monkeypatch, tmp_path):
    monkeypatch.setattr(held, "_jobs", {})
    monkeypatch.setenv("WHYSCOPE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WHYSCOPE_SERVED_MODELS", "")


def brought(*paths, owner="ann"):
    return own.PREFIX + models.keep_files(owner, [(path.name, path.read_bytes()) for path in paths])


def loaded(name, **fields):
    (job := held.loading(name, "cpu", fields)).wait()
    return job


@pytest.fixture
def checkpoint(tmp_path):
    torch.save(weights(), tmp_path / "best.pt")
    return tmp_path / "best.pt"


def test_the_least_recently_used_model_leaves_memory_and_one_beyond_the_budget_is_refused(
    checkpoint, monkeypatch
):
    name = brought(checkpoint)
    size = held.footprint(loaded(name, input_size=32).latest)
    monkeypatch.setenv("WHYSCOPE_MODEL_MEMORY_MB", str(round(2.5 * size / 1e6)))
    alive = [weakref.ref(loaded(name, input_size=side).latest.network.module) for side in (32, 33, 32, 34)]
    gc.collect()
    assert [one() is not None for one in alive] == [True, False, True, True]
    monkeypatch.setenv("WHYSCOPE_MODEL_MEMORY_MB", "1")
    assert "larger WHYSCOPE_MODEL_MEMORY_MB" in loaded(name, input_size=35).error


def test_a_draft_gets_its_architecture_and_is_kept_with_its_guesses_marked(checkpoint, tmp_path):
    name = brought(checkpoint)
    draft = loaded(name, input_size=32).latest
    kept = own.finish("ann", own.row_of(name), draft.network.loaded.located, "Birds")
    assert kept == own.finish("ann", own.row_of(name), draft.network.loaded.located, "Birds")
    (tmp_path / "birds.toml").write_text(card := own.row_of(kept).card)
    assert f'architecture = "{NAME}"' in card and 'guessed = ["mean", "std", "output"]' in card
    for model in (ws.load_model(kept), ws.load_model(tmp_path / "birds.toml")):
        assert (model.name, model.network.digest) == ("Birds", draft.network.digest)
        assert "normalisation is a guess" in " ".join(ws.explain(model, picture(), "gradient").notes)
    assert "guess" not in " ".join(ws.load_model(kept, mean=0.5, std=0.5).notes)


def test_files_of_one_name_stay_apart_and_go_with_their_last_model(checkpoint, tmp_path):
    mine = brought(checkpoint)
    torch.save(weights() | {"fc.bias": torch.ones(3)}, checkpoint)
    theirs = brought(checkpoint, owner="bo")
    first, second = (loaded(name, input_size=32).latest for name in (mine, theirs))
    assert first.network.digest != second.network.digest
    kept = own.row_of(own.finish("ann", own.row_of(mine), first.network.loaded.located, "Mine"))
    models.remove("bo", kept.id)
    assert [row.id for row in models.finished_by("ann")] == [kept.id] and models.finished_by("bo") == []
    models.remove("ann", kept.id)
    assert [path.name for path in data_folder("models").iterdir()] == [own.row_of(theirs).source]


def test_an_upload_runs_no_code_and_reaches_no_other_file(tmp_path):
    (code := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    card = write_card(tmp_path / "a.toml", repository=None, factory="mine.py:build")
    assert "command line" in loaded(brought(card, code)).error and not (tmp_path / "ran").exists()
    graph = to_onnx(PatchReader(), tmp_path)
    assert "own folder" in loaded(brought(write_card(card, repository=None, weights=str(graph)))).error
    assert "no model" in loaded(str(graph)).error
    draft = models.get(models.keep_files("ann", [("../../out.onnx", graph.read_bytes())]))
    assert [path.name for path in models.place_of(draft).iterdir()] == ["out.onnx"]
    assert loaded(own.PREFIX + draft.id).latest.engine.input_shape == (3, 32, 32)


def test_a_served_factory_runs_until_its_code_changes(tmp_path):
    shutil.copytree(bundled("models") / "example", folder := tmp_path / "example")
    served.offer([str(folder / "digits.toml")])
    ((name, title),) = served.titles().items()
    assert title == "Digit reader" and str(tmp_path) not in name and not loaded(name).latest.network.cacheable
    (folder / "network.py").write_text((folder / "network.py").read_text().replace("ReLU", "Tanh"))
    with pytest.raises(ws.WhyscopeError, match="changed since the server started"):
        served.load(name, "cpu")


def test_a_card_finds_the_weights_that_came_with_it_whatever_folder_it_names(checkpoint, tmp_path):
    fields = {"repository": None, "library": None, "weights": "runs/3/best.pt", "architecture": NAME}
    assert len(loaded(brought(write_card(tmp_path / "a.toml", **fields), checkpoint)).latest.labels) == 3
