"""Indexed galleries on disk. They only save time: a missing or damaged one is made again."""

import io
import itertools
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from explainers.engine.parts import Arrays
from explainers.errors import WhyscopeError
from whyscope.paths import data_folder
from whyscope.store.arrays import read_arrays, write_arrays
from whyscope.store.files import write_whole

MAX_KEPT = 8
Index = tuple[np.ndarray, Arrays]  # the cells, which are large; and all else


def exists(key: str) -> bool:
    """Without reading it. The small file is written last, and a cut-off one is no zip."""
    return _path(key, ".npy").is_file() and zipfile.is_zipfile(_path(key, ".npz"))


def read(key: str) -> Index | None:
    if (arrays := read_arrays(_path(key, ".npz"))) is None:
        return None
    try:
        return np.load(_path(key, ".npy"), mmap_mode="r", allow_pickle=False), arrays
    except (OSError, ValueError, EOFError):
        return None


def keep(key: str, cells: Iterable[np.ndarray], shape: tuple[int, ...], arrays: Arrays) -> Index:
    """`cells` comes a piece at a time, as float16."""
    npy.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f2", "fortran_order": False, "shape": shape}
    )
    pieces = (piece.astype("<f2").tobytes() for piece in cells)
    write_whole(_path(key, ".npy"), itertools.chain([header.getvalue()], pieces))
    write_arrays(_path(key, ".npz"), arrays)
    with suppress(OSError):
        by_age = sorted(data_folder("galleries").glob("*.npy"), key=lambda path: path.stat().st_mtime)
        for old in by_age[:-MAX_KEPT]:
            old.with_suffix(".npz").unlink(missing_ok=True)
            old.unlink()
    if (index := read(key)) is None:
        raise WhyscopeError(f"The gallery's index cannot be read back from {_path(key, '')}. Check the disk.")
    return index


def _path(key: str, ending: str) -> Path:
    return data_folder("galleries") / f"{key}{ending}"
