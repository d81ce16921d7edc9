"""The loaded models that all visitors share, held within a budget of memory."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from whyscope.any_model import AnyModel, load_any
from whyscope.jobs import folders, served, tables
from whyscope.jobs.job import Job
from whyscope.loading import own, point_sample, trained
from whyscope.loading.built import Undecided
from whyscope.loading.catalogue import catalogue
from whyscope.loading.text import linear_sample
from whyscope.loading.text.card import TextCard, text_catalogue
from whyscope.points.model import PointModel
from whyscope.settings import MB, settings
from whyscope.store.database import EVERYONE
from whyscope.table.model import TableModel
from whyscope.text.model import TextModel

_MOST_REMEMBERED = 12  # small models and failures too
_COPIES = 7  # of its weights, once compiled for the CPU. ResNet-18 takes 6.6, and ResNet-50 5

_lock = threading.Lock()
_jobs: dict[tuple[str, str, str], Job[AnyModel]] = {}  # least recently used first


def budget() -> int:
    """In bytes."""
    return settings().model_memory_mb * MB


def text_card_of(name: str) -> TextCard | None:
    """What is known of a text model without loading it. None for one of pictures, a draft, or no model.

    Its `task` and `title` are always set. Its `example` may be empty.
    """
    if linear_sample.is_named(name):
        return linear_sample.CARD
    if own.is_named(name):
        with suppress(WhyscopeError):  # the catalogue works without the database
            return own.text_card(own.stored_row(name))
    if (card := text_catalogue().get(name) or served.text_card(name)) is None:
        return None
    return card if card.title else card.model_copy(update={"title": card.name})


def reads_tables(name: str) -> bool:
    """Known without loading it."""
    return name.startswith(tables.PREFIX) or served.reads_tables(name)


def footprint(model: AnyModel) -> int:
    if isinstance(model, TableModel):
        return model.data.rows.codes.nbytes * 2  # the table outweighs nearly any model of it
    if isinstance(model, PointModel):
        return sum(weights.nbytes for weights in model.engine.module.parameters())
    if isinstance(model, TextModel):
        return model.weight_bytes * 2  # DeepLIFT works on a copy
    compiles = model.device == "cpu" and model.network.foreign is None and "backend" not in model.keywords
    return model.weight_bytes * (_COPIES if compiles else 2)


def loading(
    name: str, device: str, fields: Mapping[str, Any] | None = None, *, retry: bool = False
) -> Job[AnyModel]:
    """The job that loads this model. A failure stands until someone asks to `retry`.

    With `fields`, even none, it is on trial on the Models page, and is not compiled.
    """
    device = TableModel.device if reads_tables(name) else device
    key = name, device, json.dumps(fields, sort_keys=True)
    with _lock:
        job = _jobs.pop(key, None)
        if job is None or (retry and job.error):
            job = Job(EVERYONE, partial(_load, name, device, fields))
        _jobs[key] = job
        _make_room(0)
        return job


def load_reporting(name: str, device: str, run: Run, fields: Mapping[str, Any] | None = None) -> AnyModel:
    """Only by the names that a link may hold, so that nothing a visitor sends opens a path or runs code."""
    run.begin("Loading the model")
    if served.is_named(name):
        return served.load(name, device)
    if tables.is_named(name):
        return tables.load(name, run)
    if point_sample.is_named(name):
        return PointModel.load(name, device=device)
    is_listed = name in catalogue() or name in text_catalogue() or linear_sample.is_named(name)
    if not (is_listed or trained.is_named(name) or own.is_named(name)):
        raise WhyscopeError(f"There is no model {name[:60]!r} here. Bring it on the Models page.")
    if own.is_named(name):
        folders.of_model(own.row_of(name))
    return load_any(
        name,
        device=device,
        backend="auto" if fields is None else "eager",
        card=fields,
        progress=lambda _, *so_far: report_download(run, "the model", *so_far),
    )


def report_download(run: Run, what: str, done: int, total: int | None) -> None:
    run.check()
    size = f": {done / 1e6:.0f} of {total / 1e6:.0f} MB" if total and total > 1e6 else ""
    run.activity = f"Loading {what}" if done == total else f"Downloading {what}{size}"
    run.done, run.expected = done, total if total and size else 0


def _load(name: str, device: str, fields: Mapping[str, Any] | None, run: Run) -> Iterator[AnyModel]:
    try:
        model = load_reporting(name, device, run, fields)
    except Undecided as asked:
        if asked.field != "architecture" or fields is None:
            raise
        guess = {
            "architecture": asked.choices[0],
            "guessed": [*fields.get("guessed", ()), *["architecture"] * (len(asked.choices) > 1)],
        }
        model = load_reporting(name, device, run, {**fields, **guess})
    if (needed := footprint(model)) > budget():
        raise WhyscopeError(
            f"{model.name} needs about {needed / 1e6:,.0f} MB, and models may take {budget() / 1e6:,.0f} MB "
            "here. Start the server with a larger WHYSCOPE_MODEL_MEMORY_MB."
        )
    if isinstance(model, TableModel):
        model.background.body(run)  # which decides the methods on offer, and would hold up a page
    with _lock:
        _make_room(needed)
    yield model


def _make_room(needed: int) -> None:
    ended = [(key, job.latest) for key, job in _jobs.items() if not job.running]
    for place, (key, model) in enumerate(reversed(ended)):
        needed += 0 if model is None else footprint(model)
        if place >= _MOST_REMEMBERED or (model is not None and needed > budget()):
            del _jobs[key]
