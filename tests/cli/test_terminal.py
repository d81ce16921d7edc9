import io
import re
import sys
from pathlib import Path

import pytest

from explainers.engine.run import Run
from tests.fixtures.tiny import write_card
from whyscope.cli import terminal
from whyscope.cli.progress import loading_bar, run_bar

HOSTILE = "[red]:cat:[link=x]\x1b]0;title\x07\x9b2J\r\n\u202e"
SHOWN = r"[red]:cat:[link=x]\x1b]0;title\x07\x9b2J\r\n\u202e"


@pytest.fixture
def on_a_terminal(monkeypatch):
    for name, value in {
        "TTY_COMPATIBLE": "1",
        "TTY_INTERACTIVE": "1",
        "TERM": "xterm",
        "COLUMNS": "200",
    }.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", "cat.png"],
        ["predict", f"{HOSTILE}.png"],
        ["explain", "cat.png", "--method", "random", "--out", "out"],
        ["explain", f"{HOSTILE}.png", "--method", "random", "--out", "out"],
    ],
)
def test_labels_and_file_names_are_shown_literally(whyscope, card, arguments):
    write_card(card, labels=[f"{HOSTILE}{number}" for number in range(5)])
    ran = whyscope("", *arguments, "--model", card)
    assert SHOWN in ran.out + ran.err
    assert not re.search("[\x1b\x07\x9b\r\u202e]", ran.out + ran.err)


@pytest.mark.parametrize("argument", ["--x\u202e\x1b[2J", "x\u202e\x1b[2J"])
def test_a_stray_argument_is_shown_literally(whyscope, argument):
    ran = whyscope("predict cat.png", argument)
    assert (ran.status, r"x\u202e\x1b[2J" in ran.err) == (2, True)


def test_a_stream_that_cannot_encode_a_label_still_gets_it(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(buffer := io.BytesIO(), "ascii", newline="\n"))
    terminal.say("caf\xe9 \udce9")
    assert buffer.getvalue() == b"caf\\xe9 \\udce9\n"


def test_a_runs_progress_is_drawn_on_stderr(on_a_terminal, capsys):
    with run_bar(HOSTILE, run := Run()):
        run.begin("Sliding", 8)
        run.done = 2
    out, err = capsys.readouterr()
    assert (out, f"25% {SHOWN}: Sliding" in err) == ("", True)


def test_a_downloads_progress_is_drawn_on_stderr(on_a_terminal, capsys):
    with loading_bar("tiny") as report:
        report("weights", 1_000_000, 4_000_000)
    out, err = capsys.readouterr()
    assert (out, "25% Downloading weights of tiny: 1.0 of 4.0 MB" in err) == ("", True)


def test_on_a_terminal_results_still_go_to_stdout_alone(whyscope, on_a_terminal, card):
    ran = whyscope("explain cat.png --method gradient --target dog --out out --model", card)
    assert ran.out == f"cat.png: Gradient for dog -> {Path('out/cat-gradient.png')}\n"
    assert "cat.png (1 of 1), gradient" in ran.err
