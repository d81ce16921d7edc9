"""The `.whyscope` file: a zip of `result.json`, `values.npy` and `picture.npy`. Never a pickle."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from pydantic import ValidationError

from explainers.errors import WhyscopeError
from whyscope.results import Explanation

FORMAT = "whyscope-result"
FORMAT_VERSION = 1

MAX_ARRAY_BYTES = 100_000_000
_MAX_JSON_BYTES = 1_000_000
_ARRAYS = {"values": np.float32, "picture": np.uint8}


class _Damaged(Exception):
    pass


def encode(result: Explanation) -> bytes:
    header = {"format": FORMAT, "version": FORMAT_VERSION, **result.model_dump(exclude=set(_ARRAYS))}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("result.json", json.dumps(header, indent=2))
        for name in _ARRAYS:
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, getattr(result, name), allow_pickle=False)
    return buffer.getvalue()


def read(path: Path) -> Explanation:
    try:
        file = path.expanduser().open("rb")
    except (OSError, ValueError, RuntimeError) as error:
        raise WhyscopeError(
            f"Cannot read {path}: {getattr(error, 'strerror', error)}. Check the path."
        ) from error
    with file:
        return decode(file, path.name)


def decode(file: IO[bytes], name: str) -> Explanation:
    try:
        with zipfile.ZipFile(file) as archive:
            header = _read_header(archive, name)
            arrays = {key: _read_array(archive, f"{key}.npy", dtype) for key, dtype in _ARRAYS.items()}
        return _consistent(Explanation.model_validate({**header, **arrays}))
    except WhyscopeError:
        raise
    except _Damaged as error:
        cause = str(error)
    except ValidationError as error:
        cause = f"its field {'.'.join(map(str, error.errors()[0]['loc']))[:60]} is missing or wrong"
    except Exception:  # zip, zlib, JSON and NumPy each have their own kinds of error
        cause = "it is cut short, damaged or another kind of file"
    raise WhyscopeError(f"{name} is not a readable Whyscope result: {cause}. Save or download it again.")


def _read_member(archive: zipfile.ZipFile, member: str, limit: int) -> bytes:
    if member not in archive.namelist():
        raise _Damaged(f"it holds no {member}")
    info = archive.getinfo(member)
    if info.file_size > limit:
        raise _Damaged(f"{member} unpacks to more than {limit // 1_000_000} MB")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _Damaged(f"{member} is packed with something other than deflate")
    with archive.open(info) as file:
        return file.read(limit)


def _read_header(archive: zipfile.ZipFile, name: str) -> dict:
    header = json.loads(_read_member(archive, "result.json", _MAX_JSON_BYTES))
    if (
        not isinstance(header, dict)
        or header.get("format") != FORMAT
        or type(header.get("version")) is not int
    ):
        raise _Damaged("result.json does not say that it is one")
    if header["version"] > FORMAT_VERSION:
        raise WhyscopeError(
            f"{name} has format version {header['version']}, and this Whyscope reads up to "
            f"{FORMAT_VERSION}. Upgrade Whyscope."
        )
    return header


def _read_array(archive: zipfile.ZipFile, member: str, dtype: type) -> np.ndarray:
    """The header is checked first, because NumPy would allocate whatever size it claims."""
    data = _read_member(archive, member, MAX_ARRAY_BYTES)
    file = io.BytesIO(data)
    npy.read_magic(file)
    shape, _, found = npy.read_array_header_1_0(file)
    if found != dtype or math.prod(shape) * found.itemsize != len(data) - file.tell():
        raise _Damaged(f"{member} is not a whole array of {np.dtype(dtype).name}")
    return np.load(io.BytesIO(data), allow_pickle=False)


def _consistent(result: Explanation) -> Explanation:
    values, picture = result.values, result.picture
    if values.ndim != 2 or not values.size or picture.shape not in ((*values.shape, 1), (*values.shape, 3)):
        raise _Damaged("its map and its picture do not match in shape")
    if not np.isfinite(values).all():
        raise _Damaged("its map holds NaN or infinity")
    if len(result.labels) != np.size(result.target):
        raise _Damaged("its labels and its classes differ in number")
    return result
