import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from explainers.engine.queue import QUEUE

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

REAL_DATA = Path(os.environ.get("WHYSCOPE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))

if "PYTEST_XDIST_WORKER" in os.environ:
    # Workers share the cores, and a thread that spins while it waits would starve the others.
    torch.set_num_threads(1)
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests go to one worker, so that what they share, such as a server, is set up once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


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
