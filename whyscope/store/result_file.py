"""The `.whyscope` file: a zip of `result.json`, `values.npy`, `picture.npy` and any edit. Never a pickle."""

import io
import json
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from whyscope.inputs.whole import Whole
from whyscope.results import Explanation
from whyscope.store import edit_members
from whyscope.store.files import opened_to_read
from whyscope.store.zipped import Damaged, read_array, read_member, reading, refuse_newer, write_array

FORMAT = "whyscope-result"
FORMAT_VERSION = 1

_MAX_JSON_BYTES = 1_000_000
_WHOLE, _MAX_WHOLE_BYTES = "whole.jpg", 5_000_000
_ARRAYS = {"values": np.float32, "picture": np.uint8}


def encode(result: Explanation) -> bytes:
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        **result.model_dump(exclude={*_ARRAYS, "edit", "whole"}),
    }
    if result.whole is not None:
        header["whole_size"] = result.whole.size
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("result.json", json.dumps(header, indent=2))
        for name in _ARRAYS:
            write_array(archive, f"{name}.npy", getattr(result, name))
        if result.whole is not None:
            archive.writestr(_WHOLE, result.whole.jpeg)
        if result.edit is not None:
            edit_members.write(archive, result.edit)
    return buffer.getvalue()


def read(path: Path) -> Explanation:
    with opened_to_read(path) as file:
        return decode(file, path.name)


def decode(file: IO[bytes], name: str) -> Explanation:
    with reading(file, f"{name} is not a readable Whyscope result", "Save or download it again.") as archive:
        header = _read_header(archive, name)
        arrays = {key: read_array(archive, f"{key}.npy", dtype) for key, dtype in _ARRAYS.items()}
        edit = edit_members.read(archive, name) if edit_members.HEADER in archive.namelist() else None
        more = {"edit": edit, "whole": _read_whole(archive, header)}
        return _consistent(Explanation.model_validate({**header, **arrays, **more}))


def _read_whole(archive: zipfile.ZipFile, header: dict) -> Whole | None:
    if _WHOLE not in archive.namelist():
        return None
    try:
        return Whole.stored(read_member(archive, _WHOLE, _MAX_WHOLE_BYTES), header.get("whole_size"))
    except (OSError, SyntaxError, ValueError, TypeError) as error:
        raise Damaged(f"{_WHOLE} is not the picture that it should be") from error


def _read_header(archive: zipfile.ZipFile, name: str) -> dict:
    header = json.loads(read_member(archive, "result.json", _MAX_JSON_BYTES))
    if (
        not isinstance(header, dict)
        or header.get("format") != FORMAT
        or type(header.get("version")) is not int
    ):
        raise Damaged("result.json does not say that it is one")
    refuse_newer(name, "format", header["version"], FORMAT_VERSION)
    return header


def _consistent(result: Explanation) -> Explanation:
    values, picture = result.values, result.picture
    if values.ndim != 2 or not values.size or picture.shape not in ((*values.shape, 1), (*values.shape, 3)):
        raise Damaged("its map and its picture do not match in shape")
    if not np.isfinite(values).all():
        raise Damaged("its map holds NaN or infinity")
    if len(result.labels) != np.size(result.target):
        raise Damaged("its labels and its classes differ in number")
    if result.whole is not None and not result.whole.holds(result.crop):
        raise Damaged("its crop lies outside its picture")
    if (edit := result.edit) and (edit.start.shape != values.shape or (edit.replay() != values).any()):
        raise Damaged("its edit does not replay to its map")
    return result
