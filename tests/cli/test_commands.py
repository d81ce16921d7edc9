import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import whyscope as ws
from explainers.engine import onnx_runtime
from explainers.engine.run import Run
from tests.fixtures.tiny import LABELS, timm_repository, write_card
from whyscope.cli import fetch
from whyscope.loading.catalogue import DEFAULT_MODEL, catalogue


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "whyscope", "--help"]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported and not imported & {"torch", "streamlit", "sqlalchemy"}
    assert all(name in ran.stdout for name in ("serve", "predict", "explain", "fetch"))


def test_version(whyscope):
    assert whyscope("--version") == (0, f"whyscope {ws.__version__}\n", "")


@pytest.fixture
def served(monkeypatch):
    calls = []
    monkeypatch.setattr("whyscope.server.launch.serve", lambda **arguments: calls.append(arguments))
    return calls


@pytest.mark.parametrize("line", ["", "serve"])
@pytest.mark.parametrize("token", [None, "secret"])
def test_the_app_starts_on_loopback_with_the_environments_token(whyscope, served, monkeypatch, line, token):
    monkeypatch.setenv("WHYSCOPE_TOKEN", token or "")
    assert whyscope(line).status == 0
    assert served == [{"host": "127.0.0.1", "port": 8501, "token": token, "open_browser": True, "models": ()}]


def test_serve_passes_on_its_flags(whyscope, served):
    whyscope("serve --host localhost --port 9000 --token t --device cpu --no-browser")
    assert served == [{"host": "localhost", "port": 9000, "token": "t", "open_browser": False, "models": ()}]
    assert os.environ["WHYSCOPE_DEVICE"] == "cpu"


@pytest.mark.parametrize(
    ("line", "words"),
    [("serve --device abacus", "abacus"), ("serve --port 70000", "65535"), ("srve", "srve")],
)
def test_a_mistake_starts_nothing(whyscope, served, line, words):
    ran = whyscope(line)
    assert (ran.status, served, words in ran.err) == (2, [], True)


def test_predict_gives_the_apis_classes(whyscope, card):
    expected = ws.predict(ws.load_model(card), "cat.png").top(3)
    report = json.loads(whyscope("predict cat.png --top 3 --json --model", card).out)
    assert [(row["index"], row["label"], row["probability"]) for row in report["classes"]] == expected
    lines = whyscope("predict cat.png --model", card).out.splitlines()
    index, label, score = expected[0]
    assert (len(lines), lines[0].strip()) == (len(LABELS), f"{score:.1%}  {index}  {label}")


def test_predict_reads_the_picture_before_any_download(whyscope, hub, card):
    ran = whyscope("predict gone.png --json --model", card)
    assert (ran, hub.requests) == ((2, "", "Error: There is no file gone.png. Check the path.\n"), [])


def test_a_stalled_download_says_so_and_fetch_resumes_it(whyscope, hub, card, monkeypatch):
    hub.faults = ["stall"]
    monkeypatch.setenv("WHYSCOPE_DOWNLOAD_TIMEOUT", "0.8")
    ran = whyscope("fetch", card)
    assert (ran.status, "stalled" in ran.err) == (2, True)
    monkeypatch.delenv("WHYSCOPE_DOWNLOAD_TIMEOUT")
    assert whyscope("fetch", card).out.startswith("tiny is ready")
    assert hub.weight_ranges()[1].startswith("bytes=")


def test_fetch_compiles_ahead_and_goes_on_after_a_failure(whyscope, hub, monkeypatch):
    hub.repositories["tests/tiny"] = timm_repository(width=64)  # large enough to be worth exporting
    card = write_card(Path("wide.toml"))
    ran = whyscope("fetch unknown wide.toml --device cpu")
    assert (ran.status, ran.out) == (2, "wide is ready: onnxruntime, float32, on cpu.\n")
    assert ran.err.startswith("Error: There is no model or file 'unknown'")
    monkeypatch.delattr(onnx_runtime, "export")
    assert ws.load_model(card, device="cpu").compile(Run()).name == "onnxruntime"


@pytest.mark.parametrize(
    ("line", "expected"), [("fetch", [DEFAULT_MODEL]), ("fetch --all", list(catalogue()))]
)
def test_fetch_takes_the_default_model_or_all(whyscope, monkeypatch, line, expected):
    asked = []
    monkeypatch.setattr(fetch, "_fetch_one", lambda source, _device: asked.append(source))
    assert (whyscope(line).status, asked) == (0, expected)


def test_an_unforeseen_fault_shows_its_traceback_only_on_request(whyscope, monkeypatch):
    monkeypatch.setattr(fetch, "_fetch_one", lambda *_: 1 / 0)
    ran = whyscope("fetch")
    assert (ran.status, ran.err.count("\n"), "ZeroDivisionError" in ran.err) == (1, 1, True)
    monkeypatch.setenv("WHYSCOPE_DEBUG", "1")
    with pytest.raises(ZeroDivisionError):
        whyscope("fetch")
