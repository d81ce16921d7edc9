"""The loaded models that all visitors share."""

import threading
from collections.abc import Iterator
from functools import partial

from explainers.engine.run import Run
from whyscope.jobs.job import Job
from whyscope.model import Model
from whyscope.store.database import EVERYONE

MAX_LOADED = 3

_lock = threading.Lock()
_jobs: dict[tuple[str, str], Job[Model]] = {}  # least recently used first


def loading(name: str, device: str, *, retry: bool = False) -> Job[Model]:
    """The job that loads this model. A failure stands until someone asks to `retry`."""
    with _lock:
        job = _jobs.pop((name, device), None)
        if job is None or (retry and job.error):
            job = Job(EVERYONE, partial(_load, name, device))
        _jobs[name, device] = job
        for key in [key for key, held in _jobs.items() if held.latest is not None][:-MAX_LOADED]:
            del _jobs[key]
        return job


def load_reporting(name: str, device: str, run: Run) -> Model:
    run.begin("Loading the model")
    return Model.load(
        name, device=device, progress=lambda _, *so_far: report_download(run, "the model", *so_far)
    )


def report_download(run: Run, what: str, done: int, total: int | None) -> None:
    run.check()
    size = f": {done / 1e6:.0f} of {total / 1e6:.0f} MB" if total and total > 1e6 else ""
    run.activity = f"Loading {what}" if done == total else f"Downloading {what}{size}"
    run.done, run.expected = done, total if total and size else 0


def _load(name: str, device: str, run: Run) -> Iterator[Model]:
    yield load_reporting(name, device, run)
