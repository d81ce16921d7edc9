import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_download

import whyscope as ws
from tests.fixtures.hub import WEIGHTS, running_hub
from tests.fixtures.tiny import write_card
from whyscope.loading.card_file import read_card
from whyscope.loading.download import fetch, is_downloaded

DATA = np.random.default_rng(0).bytes(400_000)
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def remote(hub, tmp_path):
    hub.repositories["tests/tiny"] = {"config.json": b"{}", WEIGHTS: DATA}
    return read_card(write_card(tmp_path / "tiny.toml", weights_sha256=SHA256))


@pytest.fixture
def impatient(hub, monkeypatch):
    monkeypatch.setenv("WHYSCOPE_DOWNLOAD_TIMEOUT", "0.8")


def test_progress_rises_to_the_whole_size(remote):
    reports = []
    assert not is_downloaded(remote)
    files = fetch(remote, lambda *report: reports.append(report))
    done = [count for name, count, _ in reports if name == WEIGHTS]
    assert done == sorted(done) and len(set(done)) > 2
    assert reports[-1] == (WEIGHTS, len(DATA), len(DATA))
    assert (files.weights.read_bytes(), files.weights_sha256) == (DATA, SHA256)
    assert is_downloaded(remote)


def test_the_cache_is_shared_with_huggingface_hub(remote):
    files = fetch(remote)
    assert Path(hf_hub_download("tests/tiny", WEIGHTS, local_files_only=True)) == files.weights


def test_a_stall_says_so_and_the_next_try_resumes(hub, remote, impatient, monkeypatch):
    hub.faults = ["stall"]
    with pytest.raises(ws.WhyscopeError, match=r"stalled.*0\.8 seconds.*next try resumes"):
        fetch(remote)
    assert not is_downloaded(remote)
    monkeypatch.delenv("WHYSCOPE_DOWNLOAD_TIMEOUT")
    assert fetch(remote).weights.read_bytes() == DATA
    assert hub.weight_ranges() == [None, "bytes=200000-"]


def test_a_server_that_never_answers_is_given_up(hub, remote, impatient):
    hub.answer_all_with = "silence"
    with pytest.raises(ws.WhyscopeError, match=r"config\.json.*stalled"):
        fetch(remote)


@pytest.mark.parametrize(
    ("faults", "offsets"),
    [
        (["cut"] * 4, [0, 200_000, 300_000, 350_000, 375_000]),
        (["cut", "ignore range"], [0, 200_000]),
        ([503, 429], [0, 0, 0]),
    ],
)
def test_passing_faults_are_ridden_out(hub, remote, faults, offsets):
    hub.faults = list(faults)
    assert fetch(remote).weights.read_bytes() == DATA
    assert hub.weight_ranges() == [f"bytes={offset}-" if offset else None for offset in offsets]


@pytest.mark.parametrize(
    ("status", "words", "tries"),
    [
        (401, "HF_TOKEN", 1),
        (404, "does not have it", 1),
        (500, "HTTP 500", 3),
        (200, "not come from a model hub", 1),
    ],
)
def test_a_refusal_names_its_remedy(hub, remote, status, words, tries):
    hub.answer_all_with = status
    with pytest.raises(ws.WhyscopeError, match=words):
        fetch(remote)
    assert len(hub.requests) == tries


def test_a_dropped_connection_names_its_remedy(hub, remote, monkeypatch):
    monkeypatch.setattr(hub, "verify_request", lambda *_: False)
    with pytest.raises(ws.WhyscopeError, match=r"connection failed.*Check the network"):
        fetch(remote)


def test_a_file_that_arrives_damaged_is_discarded(hub, remote):
    hub.faults = ["damage"]
    with pytest.raises(ws.WhyscopeError, match="arrived damaged"):
        fetch(remote)
    assert not is_downloaded(remote)
    assert fetch(remote).weights.read_bytes() == DATA


@pytest.mark.parametrize("leftover", [b"x" * 1000, b"x" * 500_000], ids=["short", "long"])
def test_damaged_leftovers_are_started_again(remote, leftover):
    blobs = Path(constants.HF_HUB_CACHE, "models--tests--tiny", "blobs")
    blobs.mkdir(parents=True)
    (blobs / f"{SHA256}.incomplete").write_bytes(leftover)
    assert fetch(remote).weights.read_bytes() == DATA


@pytest.mark.parametrize("pinned", [SHA256, None], ids=["pinned", "unpinned"])
@pytest.mark.parametrize("damaged", ["config", "weights"])
def test_a_file_damaged_in_the_cache_is_downloaded_again(remote, pinned, damaged):
    remote = remote.model_copy(update={"weights_sha256": pinned})
    getattr(fetch(remote), damaged).write_bytes(b"rot")
    files = fetch(remote)
    assert (files.config.read_bytes(), files.weights.read_bytes()) == (b"{}", DATA)


def test_other_weights_than_the_cards_are_refused_before_they_are_downloaded(hub, remote):
    hub.repositories["tests/tiny"][WEIGHTS] = b"newer"
    with pytest.raises(ws.WhyscopeError, match="not those that the card was written for"):
        fetch(remote)
    assert hub.weight_ranges() == []


@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_stopping_from_the_progress_callback_keeps_what_has_arrived(hub, remote, stop):
    def progress(name, done, total):
        if name == WEIGHTS and done:
            raise stop

    with pytest.raises(stop):
        fetch(remote, progress)
    assert fetch(remote).weights.read_bytes() == DATA
    assert hub.weight_ranges()[1].startswith("bytes=")


def test_two_at_once_download_once(hub, remote):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(fetch, [remote, remote])
    assert first == second
    assert hub.weight_ranges() == [None]


def test_the_token_goes_to_the_hub_but_not_to_where_it_redirects(hub, remote, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    with running_hub() as storage:
        storage.repositories, storage.faults, hub.weights_at = hub.repositories, ["cut"], storage
        assert fetch(remote).weights.read_bytes() == DATA
    assert {headers["Authorization"] for *_, headers in hub.requests} == {"Bearer made-up"}
    assert {headers["Authorization"] for *_, headers in storage.requests} == {None}
    assert storage.weight_ranges() == [None, "bytes=200000-"]


def test_offline_mode_makes_no_request(hub, remote, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ws.WhyscopeError, match=r"not downloaded.*whyscope fetch"):
        fetch(remote)
    assert hub.requests == []


def test_a_cache_that_cannot_be_written_says_where_to_move_it(remote, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "file"))
    with pytest.raises(ws.WhyscopeError, match="HF_HOME"):
        fetch(remote)


@pytest.mark.parametrize("setting", ["soon", "0", "inf"])
def test_a_wrong_timeout_is_refused(remote, monkeypatch, setting):
    monkeypatch.setenv("WHYSCOPE_DOWNLOAD_TIMEOUT", setting)
    with pytest.raises(ws.WhyscopeError, match="number of seconds"):
        fetch(remote)
