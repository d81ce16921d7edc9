"""The one priority queue that every model batch passes through."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from explainers.engine.run import Priority, Run

_POLL_SECONDS = 0.05
_LIVE_SECONDS = 5.0


class BatchQueue:
    """Lets one thread at a time use the processor: most urgent first, then in order of arrival.

    The batch runs on the caller's own thread, so errors and torch's thread-local modes stay with it.
    A run is not in the queue between two of its batches, so less urgent ones hold back for `linger` seconds:
    otherwise they would take every second turn.
    """

    def __init__(self, linger: float = 0.04) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[int, Run] = {}  # by thread, in order of arrival
        self._holder: int | None = None
        self._linger = linger
        self._last_priority, self._last_ended = Priority.BACKGROUND, 0.0
        self._live_until = -math.inf
        self._held_by: Run | None = None
        self._interrupt: Callable[[], None] | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def is_live(self) -> bool:
        """Whether someone has just been painting, and so is likely to go on."""
        return time.monotonic() < self._live_until

    @contextmanager
    def turn(self, run: Run) -> Iterator[None]:
        run.check()
        if run.priority is Priority.LIVE:
            self._live_until = time.monotonic() + _LIVE_SECONDS
        if self._holder == threading.get_ident():
            outer, self._held_by = self._held_by, None  # the outer turn cannot be given up halfway
            try:
                yield
            finally:
                self._held_by = outer
            return
        self._wait(run)
        try:
            yield
        finally:
            with self._changed:
                self._holder = self._held_by = None
                self._last_priority, self._last_ended = run.priority, time.monotonic()
                self._changed.notify_all()

    @contextmanager
    def interruptible(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Within a turn that can stop midway. Any thread calls `interrupt` once a stroke should go first."""
        with self._changed:
            self._interrupt = interrupt
            self._make_way()
        try:
            yield
        finally:
            self._interrupt = None

    def _make_way(self) -> None:
        holder, interrupt = self._held_by, self._interrupt
        if holder is None or interrupt is None:
            return
        gives_way = holder.priority is not Priority.LIVE or holder.cancelled.is_set()
        if gives_way and any(run.priority is Priority.LIVE for run in self._waiting.values()):
            interrupt()

    def _wait(self, run: Run) -> None:
        arrived, thread = time.perf_counter(), threading.get_ident()
        with self._changed:
            self._waiting[thread] = run
            self._make_way()
            try:
                while not self._is_next(thread):
                    self._changed.wait(_POLL_SECONDS)
                    run.check()
                self._holder, self._held_by = thread, run
            finally:
                del self._waiting[thread]
                self._changed.notify_all()
        run.seconds_waited += time.perf_counter() - arrived

    def _is_next(self, thread: int) -> bool:
        """Priorities are read afresh, because a job's rises when someone starts to watch it."""
        first = min(self._waiting, key=lambda other: self._waiting[other].priority)
        held_back = (
            self._waiting[thread].priority > self._last_priority
            and time.monotonic() < self._last_ended + self._linger
        )
        return self._holder is None and first == thread and not held_back


QUEUE = BatchQueue()
