from typing import NamedTuple

import pytest

from tests.fixtures.hub import hub
from tests.fixtures.tiny import card, picture
from whyscope.cli.main import main

__all__ = ["card", "hub"]


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def whyscope(capfd, monkeypatch, tmp_path):
    """Runs the command in this process, in a folder that holds cat.png and dog.png."""
    monkeypatch.chdir(tmp_path)
    for name in ("WHYSCOPE_DEBUG", "WHYSCOPE_TOKEN", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WHYSCOPE_DEVICE", "auto")
    monkeypatch.setenv("COLUMNS", "200")
    picture(0).save("cat.png")
    picture(1).save("dog.png")

    def run(line, *more):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *map(str, more)])
        return Ran(stopped.value.code, *capfd.readouterr())

    return run
