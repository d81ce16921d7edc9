"""The example that the app opens on, computed before anyone asks."""

from collections.abc import Iterator
from functools import partial

from explainers.engine.run import Priority, Run
from explainers.errors import WhyscopeError
from explainers.faithfulness.declare import find_metric
from whyscope.evaluation.case import Rules
from whyscope.jobs.board import BOARD
from whyscope.jobs.job import Job
from whyscope.jobs.models import loading
from whyscope.jobs.orders import VerdictOrder
from whyscope.jobs.pictures import order_for
from whyscope.loading.catalogue import DEFAULT_MODEL
from whyscope.model import Model, default_device
from whyscope.store.database import EVERYONE

PICTURE = "coffee"
METHODS = ("rise", "deeplift", "shap")
FOR_SCORES_ALONE = ("rise", "occlusion", "shap")


def prepare(run: Run) -> Iterator[None]:
    model = _finished(loading(DEFAULT_MODEL, default_device()), run)
    if model.latest is not None:
        orders = [order_for(EVERYONE, model.latest, PICTURE, method, None, 0, {}) for method in METHODS]
        # One by one, so that the time shown under each map is its own.
        results = [_finished(BOARD.start(order), run).latest for order in orders]
        for order, result in zip(orders, results, strict=True):
            if result is not None:
                BOARD.start(VerdictOrder(order, result, find_metric("deletion"), Rules()))
        Job(EVERYONE, partial(_warm_up, model.latest))
    yield


def _warm_up(model: Model, run: Run) -> Iterator[object]:
    """A stored example leaves DeepLIFT untraced and shap's loops uncompiled, which takes seconds."""
    run.priority = Priority.BACKGROUND
    for method, options in (("deeplift", {}), ("shap", {"evaluations": 20})):
        yield from order_for(EVERYONE, model, PICTURE, method, None, 0, options).request.stream(run)


def _finished(job: Job, run: Run) -> Job:
    while not job.wait(0.2):
        run.check()
        run.activity = job.run.activity
    if job.error:
        raise WhyscopeError(job.error)
    return job
