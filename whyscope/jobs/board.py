"""The explanations that visitors are waiting for. Those who ask the same of a sample share one job."""

import logging
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from explainers.engine.run import Priority, Run
from explainers.errors import WhyscopeError
from whyscope.jobs.job import Job
from whyscope.request import Request
from whyscope.results import Explanation
from whyscope.store.result_cache import find_result, keep_result

MAX_RUNNING = 32
MAX_REMEMBERED = 100
_WATCHED_FOR_SECONDS = 3.0  # a waiting page asks twice a second

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Viewer:
    owner: str
    tab: str


@dataclass(frozen=True)
class Order:
    """`owner` is whose result this is: the visitor's, or everyone's where it holds no upload."""

    owner: str
    request: Request

    @property
    def key(self) -> tuple[str, str]:
        return self.owner, self.request.identity


@dataclass(frozen=True)
class Status:
    result: Explanation | None = None
    running: bool = False
    cancelled: bool = False
    error: str | None = None
    activity: str = ""
    fraction: float = 0.0


@dataclass
class _Entry:
    job: Job[Explanation]
    last_seen: dict[Viewer, float] = field(default_factory=dict)

    @property
    def watched(self) -> bool:
        return any(time.monotonic() - seen < _WATCHED_FOR_SECONDS for seen in self.last_seen.values())


class Board:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[tuple[str, str], _Entry] = {}  # least recently used first
        self._cancelled: dict[tuple[str, tuple[str, str]], Explanation | None] = {}

    def start(self, order: Order) -> Job[Explanation]:
        with self._lock:
            return self._entry(order).job

    def follow(self, viewer: Viewer, order: Order, patience: float = 0.0) -> Status:
        """Start the job unless it exists or this visitor cancelled it, and say how far it is."""
        with self._lock:
            if (mine := (viewer.owner, order.key)) in self._cancelled:
                return Status(self._cancelled[mine], cancelled=True)
            entry = self._entry(order)
            if entry.job.running:
                entry.last_seen[viewer] = time.monotonic()
            for other in self._entries.values():
                other.job.run.priority = Priority.VISITOR if other.watched else Priority.BACKGROUND
        job = entry.job
        running = not job.wait(patience)  # read first: a job that has ended has its last result
        return Status(job.latest, running, False, job.error, job.run.activity, job.run.fraction)

    def cancel(self, viewer: Viewer, order: Order) -> None:
        """The visitor keeps the rough map. The job goes on only for others who wait for it."""
        with self._lock:
            entry = self._entries.get(order.key)
            if entry is not None and entry.job.running:
                self._cancelled[viewer.owner, order.key] = entry.job.latest
                for key in list(self._cancelled)[:-MAX_REMEMBERED]:
                    del self._cancelled[key]
                self._leave(order.key, [other for other in entry.last_seen if other.owner == viewer.owner])

    def again(self, viewer: Viewer, order: Order) -> None:
        """Forget a cancel or a failure."""
        with self._lock:
            self._cancelled.pop((viewer.owner, order.key), None)
            if order.key in self._entries and self._entries[order.key].job.error:
                del self._entries[order.key]

    def keep_only(self, viewer: Viewer, orders: Collection[Order]) -> None:
        """Stop what this tab no longer shows."""
        wanted = {order.key for order in orders}
        with self._lock:
            for key, entry in list(self._entries.items()):
                if key not in wanted and viewer in entry.last_seen and entry.job.running:
                    self._leave(key, [viewer])

    def _entry(self, order: Order) -> _Entry:
        entry = self._entries.pop(order.key, None)
        if entry is None:
            if sum(other.job.running for other in self._entries.values()) >= MAX_RUNNING:
                raise WhyscopeError(f"The server is busy with {MAX_RUNNING} explanations. Try again soon.")
            entry = _Entry(Job(order.owner, partial(_explain, order)))
            for key in [key for key, other in self._entries.items() if not other.job.running][
                :-MAX_REMEMBERED
            ]:
                del self._entries[key]
        self._entries[order.key] = entry
        return entry

    def _leave(self, key: tuple[str, str], viewers: list[Viewer]) -> None:
        entry = self._entries[key]
        for viewer in viewers:
            del entry.last_seen[viewer]
        if not entry.watched:
            entry.job.cancel()
            del self._entries[key]


def _explain(order: Order, run: Run) -> Iterator[Explanation]:
    record, stored = order.request.record(run), None
    with _store_may_fail():
        stored = find_result(order.owner, record)
    if stored is not None:
        yield stored
        return
    for result in order.request.stream(run):
        yield result
    with _store_may_fail():
        keep_result(order.owner, result)


@contextmanager
def _store_may_fail() -> Iterator[None]:
    """The store only saves time, so the visitor gets a result without it."""
    try:
        yield
    except WhyscopeError as error:
        _log.warning("Stored results are out of reach. %s", error)


BOARD = Board()
