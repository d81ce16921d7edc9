"""Reading a zip of JSON and `.npy` from a stranger. Sizes are checked before anything unpacks."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.lib import format as npy
from pydantic import ValidationError

from explainers.errors import WhyscopeError

MAX_ARRAY_BYTES = 100_000_000


class Damaged(Exception):
    pass


@contextmanager
def reading(file: IO[bytes], failure: str, remedy: str) -> Iterator[zipfile.ZipFile]:
    """Whatever goes wrong in the block becomes one sentence that starts with `failure`."""
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
        return
    except WhyscopeError:
        raise
    except Damaged as error:
        cause = str(error)
    except ValidationError as error:
        cause = f"its field {'.'.join(map(str, error.errors()[0]['loc']))[:60]} is missing or wrong"
    except Exception:  # zip, zlib, JSON and NumPy each have their own kinds of error
        cause = "it is cut short, damaged or another kind of file"
    raise WhyscopeError(f"{failure}: {cause}. {remedy}")


def read_member(archive: zipfile.ZipFile, member: str, limit: int) -> bytes:
    if member not in archive.namelist():
        raise Damaged(f"it holds no {member}")
    info = archive.getinfo(member)
    if info.file_size > limit:
        raise Damaged(f"{member} unpacks to more than {limit // 1_000_000} MB")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Damaged(f"{member} is packed with something other than deflate")
    with archive.open(info) as file:
        return file.read(limit)


def read_array(archive: zipfile.ZipFile, member: str, dtype: type) -> np.ndarray:
    """The header is checked first, because NumPy would allocate whatever size it claims."""
    data = read_member(archive, member, MAX_ARRAY_BYTES)
    file = io.BytesIO(data)
    npy.read_magic(file)
    shape, _, found = npy.read_array_header_1_0(file)
    if found != dtype or math.prod(shape) * found.itemsize != len(data) - file.tell():
        raise Damaged(f"{member} is not a whole array of {np.dtype(dtype).name}")
    return np.load(io.BytesIO(data), allow_pickle=False)


def write_array(archive: zipfile.ZipFile, member: str, values: np.ndarray) -> None:
    with archive.open(member, "w") as file:
        np.save(file, values, allow_pickle=False)


def refuse_newer(name: str, what: str, version: int, newest: int) -> None:
    if version > newest:
        raise WhyscopeError(
            f"{name} has {what} version {version}, and this Whyscope reads up to {newest}. Upgrade Whyscope."
        )
