import pytest

from tests.evaluation import sets


@pytest.fixture
def lamps(tmp_path):
    return sets.lamps(tmp_path / "lamps")
