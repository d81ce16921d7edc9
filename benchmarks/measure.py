"""What the benchmarks share: timing, and a line of the report."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from explainers.engine.run import Run
from whyscope.request import Request
from whyscope.results import Explanation


@dataclass(frozen=True)
class Line:
    what: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return f"| {self.what} | {self.measured} | {self.target} | {verdict} |"


@dataclass(frozen=True)
class Timed:
    result: Explanation
    seconds: float
    seconds_to_first: float


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@contextmanager
def peak_memory(every: float = 0.002) -> Iterator[Callable[[], float]]:
    """In MB. Sampled, because the system's own high-water mark would be that of loading the model."""
    process, ended = psutil.Process(), threading.Event()
    seen = [process.memory_info().rss]

    def watch() -> None:
        while not ended.wait(every):
            seen[0] = max(seen[0], process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield lambda: seen[0] / 1e6
    finally:
        ended.set()
        watcher.join()
        seen[0] = max(seen[0], process.memory_info().rss)


def timed(request: Request) -> Timed:
    """From the prepared picture to the finished map, which is also where each peer starts and ends."""
    started, stream = time.perf_counter(), request.stream(Run())
    result = next(stream)
    first = time.perf_counter() - started
    for result in stream:  # noqa: B007
        pass
    return Timed(result, time.perf_counter() - started, first)
