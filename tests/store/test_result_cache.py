import numpy as np
import pytest

import whyscope as ws
from explainers.engine.run import Run
from tests.fixtures.tiny import picture, timm_repository, write_card
from whyscope.api import finish
from whyscope.inputs.images import read_photo
from whyscope.request import Request
from whyscope.store import result_cache
from whyscope.store.result_cache import find_result, keep_result


@pytest.fixture
def loaded(card):
    return ws.load_model(card, device="cpu")


def request(model, image=0, method="occlusion", target=0, seed=0, wall=5, **options):
    """Every picture has the same name, as uploads often do."""
    options = {"window": 0.5, "baseline": read_photo(picture(wall), "wall.png"), **options}
    options = options if method == "occlusion" else {}
    return Request.build(model, read_photo(picture(image), "cat.png"), method, target, seed, options)


def kept(asked):
    keep_result("ann", result := finish(asked, Run()))
    return result


def found(asked, owner="ann"):
    return find_result(owner, asked.record(Run()))


def test_the_same_request_finds_its_result_after_loading_again(loaded, card):
    result = kept(request(loaded))
    again = request(ws.load_model(card, device="cpu"), target="tabby", overlap=0.5)
    np.testing.assert_array_equal(found(again).values, result.values)
    assert found(again, "bob") is None


def test_any_change_to_the_request_misses(loaded):
    kept(request(loaded))
    changes = [
        {"seed": 1},
        {"target": 1},
        {"target": (0, 1)},
        {"image": 1},
        {"wall": 6},
        {"baseline": "black"},
        {"window": 0.51},
        {"output": "probability"},
        {"method": "gradient"},
    ]
    assert [change for change in changes if found(request(loaded, **change))] == []
    assert len({request(loaded, **change).identity for change in [{}, *changes]}) == len(changes) + 1


@pytest.mark.parametrize(
    "change",
    [{"revision": "retrained"}, {"mean": [0.5] * 3}, {"std": [0.5] * 3}, {"labels": list("abcde")}],
    ids=["weights", "mean", "std", "labels"],
)
def test_another_model_under_the_same_file_name_misses(hub, card, loaded, change):
    kept(request(loaded))
    hub.repositories["tests/tiny"] = timm_repository(seed=1)  # reached only by a new revision
    assert found(request(ws.load_model(card, device="cpu"))) is not None
    assert found(request(ws.load_model(write_card(card, **change), device="cpu"))) is None


@pytest.mark.parametrize(
    "change", [{"method_version": 99}, {"backend": "other"}, {"precision": "other"}, {"versions": {}}]
)
def test_other_software_misses(loaded, change):
    assert find_result("ann", kept(request(loaded)).record.model_copy(update=change)) is None


def test_a_partial_result_and_a_live_modules_are_never_kept(loaded, model, home):
    asked = request(loaded, window=0.1)
    keep_result("ann", finish(asked, Run(), time_limit=1e-9))
    kept(request(model))
    assert found(asked) is None and found(request(model)) is None
    assert not list(home.rglob("*.whyscope"))


@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(b"rot"), lambda path: path.unlink()])
def test_a_damaged_entry_is_dropped_and_can_be_kept_again(loaded, home, harm):
    kept(asked := request(loaded))
    harm(*home.rglob("*.whyscope"))
    assert found(asked) is None
    assert not list(home.rglob("*.whyscope"))
    kept(asked)
    assert found(asked) is not None


def test_the_oldest_go_when_it_is_full(loaded, home, monkeypatch):
    monkeypatch.setattr(result_cache, "MAX_RESULTS", 2)
    requests = [request(loaded, method="random", seed=seed) for seed in range(3)]
    for asked in requests:
        kept(asked)
    assert [found(asked) is not None for asked in requests] == [False, True, True]
    assert len(list(home.rglob("*.whyscope"))) == 2
