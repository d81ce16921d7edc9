"""The one priority queue that every model batch passes through."""

import heapq
import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from explainers.engine.run import Run

_CANCEL_POLL_SECONDS = 0.1


class BatchQueue:
    """Lets one thread at a time use the processor: most urgent first, then in order of arrival.

    The batch runs on the caller's own thread, so errors and torch's thread-local modes stay with it.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets = itertools.count()
        self._waiting: list[tuple[int, int]] = []
        self._holder: int | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @contextmanager
    def turn(self, run: Run) -> Iterator[None]:
        run.check()
        if self._holder == threading.get_ident():
            yield
            return
        self._wait(run)
        try:
            yield
        finally:
            with self._changed:
                self._holder = None
                self._changed.notify_all()

    def _wait(self, run: Run) -> None:
        arrived = time.perf_counter()
        with self._changed:
            ticket = (int(run.priority), next(self._tickets))
            heapq.heappush(self._waiting, ticket)
            try:
                while self._holder is not None or self._waiting[0] != ticket:
                    self._changed.wait(_CANCEL_POLL_SECONDS)
                    run.check()
                self._holder = threading.get_ident()
            finally:
                self._waiting.remove(ticket)
                heapq.heapify(self._waiting)
                self._changed.notify_all()
        run.seconds_waited += time.perf_counter() - arrived


QUEUE = BatchQueue()
