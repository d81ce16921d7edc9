import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from explainers.engine.queue import QUEUE

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

REAL_DATA = Path(os.environ.get("WHYSCOPE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHYSCOPE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def nobody_is_painting():
    """One test's stroke would shorten the next one's batches."""
    QUEUE._live_until = 0


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("no folder of real photos: set WHYSCOPE_TEST_DATA")
    return REAL_DATA


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not (torch.cuda.is_available() or torch.mps.is_available()):
        pytest.skip("no GPU on this machine")
