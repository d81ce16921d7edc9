"""Finished parts of long work, one file each, and how much of the work is left."""

import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from explainers.engine.parts import Arrays, Stage
from explainers.engine.run import Run
from whyscope.paths import data_folder
from whyscope.store.arrays import read_arrays, write_arrays

KEPT_FOR_DAYS = 14  # after the last part of work that nobody resumed


@dataclass(frozen=True)
class Progress:
    activity: str
    fraction: float
    seconds_left: float | None


class KeptParts:
    """Any thread may ask for a part, or for the progress."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._lock = threading.Lock()
        self._folder: Path | None = None
        self._stages: dict[str, Stage] = {}
        self._done: dict[str, set[str]] = defaultdict(set)
        self._timings: dict[str, list[float]] = defaultdict(list)
        self._under_way: dict[tuple[str, str], float] = {}  # when each began
        self._stage: str | None = None
        self._fraction = 0.0

    @contextmanager
    def kept_as(self, identity: str | None) -> Iterator[None]:
        """Parts outlive an interruption, and go once the work is done. With no identity, they always go."""
        if identity is None:
            with tempfile.TemporaryDirectory(prefix="whyscope-") as folder:
                self._folder = Path(folder)
                yield
            return
        _clear_abandoned()
        self._folder = data_folder("work") / identity
        lock = FileLock(self._folder.with_suffix(".lock"))
        self.run.activity = "Waiting for an equal run to end"
        while not _acquired(lock):
            self.run.check()
        try:
            self.run.activity = "Starting"
            yield
            shutil.rmtree(self._folder, ignore_errors=True)
        finally:
            lock.release()

    @property
    def is_planned(self) -> bool:
        return bool(self._stages)

    def plan(self, stages: Mapping[str, Stage]) -> None:
        with self._lock:
            self._stages.update(stages)

    def get(self, stage: str, name: str, make: Callable[[], Arrays]) -> Arrays:
        assert self._folder is not None
        self.run.check()
        path, self._stage = self._folder / f"{name}.npz", stage
        if (arrays := read_arrays(path)) is None:
            with self.step(stage, name):
                write_arrays(path, arrays := make(), compress=True)
        else:  # done, but it says nothing of how long a part takes
            with self._lock:
                self._done[stage].add(name)
        return arrays

    @contextmanager
    def step(self, stage: str, name: str = "") -> Iterator[None]:
        self.run.check()
        with self._lock:
            self._stage, self._under_way[stage, name] = stage, time.monotonic()
        yield
        with self._lock:
            if (began := self._under_way.pop((stage, name), None)) is not None:
                self._timings[stage].append(time.monotonic() - began)
            self._done[stage].add(name)

    def progress(self) -> Progress:
        with self._lock:
            if self._stage not in self._stages:
                return Progress(self.run.activity, 0.0, None)
            whole = left = 0.0
            known = True
            for title, stage in self._stages.items():
                timings = self._timings[title]
                # The first part also pays for imports, so the median soon ignores it.
                each = float(np.median(timings[-200:])) if timings else stage.seconds_each
                parts_left = max(stage.parts - len(self._done[title]), 0)
                spent = (
                    min(time.monotonic() - at, each)
                    for (own, _), at in self._under_way.items()
                    if own == title
                )
                whole += stage.parts * each / stage.at_once
                left += max(parts_left * each - sum(spent), 0) / stage.at_once
                known &= each > 0 or not parts_left
            self._fraction = max(self._fraction, 1 - left / whole if whole else 0)
            count = self._stages[self._stage].parts
            position = f" ({min(len(self._done[self._stage]) + 1, count)} of {count})" if count > 1 else ""
            return Progress(f"{self._stage}{position}", self._fraction, left if known else None)


def _clear_abandoned() -> None:
    for lock in data_folder("work").glob("*.lock"):
        folder = lock.with_suffix("")
        with suppress(OSError):
            if time.time() - (folder if folder.exists() else lock).stat().st_mtime > KEPT_FOR_DAYS * 86_400:
                shutil.rmtree(folder, ignore_errors=True)
                lock.unlink()


def _acquired(lock: FileLock) -> bool:
    with suppress(TimeoutError):
        lock.acquire(timeout=0.5)
    return lock.is_locked
