"""The example that the app opens on, computed before anyone asks."""

from collections.abc import Iterator

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from whyscope.jobs.board import BOARD
from whyscope.jobs.job import Job
from whyscope.jobs.models import default_device, loading
from whyscope.jobs.pictures import order_for
from whyscope.loading.catalogue import DEFAULT_MODEL
from whyscope.store.database import EVERYONE

PICTURE = "coffee"
METHODS = ("rise", "deeplift", "shap")


def prepare(run: Run) -> Iterator[None]:
    model = _finished(loading(DEFAULT_MODEL, default_device()), run)
    if model.latest is not None:
        orders = [order_for(EVERYONE, model.latest, PICTURE, method, None, 0, {}) for method in METHODS]
        for job in list(map(BOARD.start, orders)):
            _finished(job, run)
    yield


def _finished(job: Job, run: Run) -> Job:
    while not job.wait(0.2):
        run.check()
        run.activity = job.run.activity
    if job.error:
        raise WhyscopeError(job.error)
    return job
