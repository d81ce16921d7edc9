"""Activations of single pictures, kept so that another dictionary needs no new pass. They only save time."""

import os
from contextlib import suppress
from typing import Protocol

from explainers.engine.parts import Arrays
from explainers.errors import WhyscopeError
from whyscope.paths import data_folder
from whyscope.store.arrays import read_arrays, write_arrays

MAX_BYTES = 4_000_000_000
_MAX_BYTES_IN_MEMORY = 500_000_000


class Shelf(Protocol):
    def read(self, key: str) -> Arrays | None: ...

    def keep(self, key: str, arrays: Arrays) -> None: ...

    def prune(self) -> None: ...


class OnDisk:
    def read(self, key: str) -> Arrays | None:
        path = data_folder("activations") / f"{key}.npz"
        with suppress(OSError):
            os.utime(path)  # the least recently read go first
        return read_arrays(path)

    def keep(self, key: str, arrays: Arrays) -> None:
        with suppress(WhyscopeError):  # on a full disk they are computed again
            write_arrays(data_folder("activations") / f"{key}.npz", arrays)

    def prune(self) -> None:
        with suppress(OSError):
            files = [(file.stat(), file) for file in data_folder("activations").glob("*.npz")]
            total = 0
            for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
                if (total := total + status.st_size) > MAX_BYTES:
                    file.unlink()


class InMemory:
    """For a live module, whose code no digest covers."""

    def __init__(self) -> None:
        self._kept: dict[str, Arrays] = {}

    def read(self, key: str) -> Arrays | None:
        return self._kept.get(key)

    def keep(self, key: str, arrays: Arrays) -> None:
        self._kept[key] = arrays

    def prune(self) -> None:
        total = 0
        for key, arrays in reversed(list(self._kept.items())):
            if (total := total + sum(one.nbytes for one in arrays.values())) > _MAX_BYTES_IN_MEMORY:
                self._kept.pop(key, None)
