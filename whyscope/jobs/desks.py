"""The desks that pages have opened. A canvas reaches one by its unguessable id, and nothing else."""

import threading
from collections.abc import Callable, Hashable, Iterator

import torch

from explainers.engine.run import Run
from whyscope.editing.desk import Desk
from whyscope.editing.meaning import Meaning
from whyscope.editing.sheet import Sheet
from whyscope.jobs.job import Job

MAX_OPEN = 64

_lock = threading.Lock()
_desks: dict[Hashable, Desk] = {}  # least recently used first


def open_desk(
    sheet: Sheet,
    key: Hashable,
    prepare: Callable[[Run], Meaning] | None,
    asked: int | None,
    marks_region: bool = False,
) -> Desk:
    """`key` tells apart all that `prepare` may depend on. It may take seconds, so it runs as a job."""

    def work(run: Run) -> Iterator[Meaning]:
        assert prepare is not None
        run.begin("Preparing the model")
        with torch.inference_mode(False):
            yield prepare(run)

    whole = (sheet.owner, sheet.key, key, prepare is None, asked)
    with _lock:
        desk = _desks.pop(whole, None)
        if desk is None or (desk.job is not None and desk.job.error):
            desk = Desk(sheet, prepare and Job(sheet.owner, work), asked, marks_region)
        _desks[whole] = desk
        for old in list(_desks)[:-MAX_OPEN]:
            del _desks[old]
        return desk


def find_desk(desk_id: str) -> Desk | None:
    with _lock:
        for key, desk in _desks.items():
            if desk.id == desk_id:
                _desks[key] = _desks.pop(key)
                return desk
    return None
