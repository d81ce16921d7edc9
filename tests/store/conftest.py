import pytest

from tests.fixtures.hub import hub
from tests.fixtures.tiny import card, model

__all__ = ["card", "hub", "model"]


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("WHYSCOPE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
