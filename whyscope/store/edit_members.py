"""An edit inside a zip: `edit.json`, `start.npy` and, unless it began blank, `original.npy`."""

import json
import zipfile

import numpy as np

from whyscope.editing.edit import Edit
from whyscope.store.zipped import Damaged, read_array, read_member, refuse_newer, write_array

VERSION = 1
HEADER = "edit.json"
_MAX_JSON_BYTES = 20_000_000


def write(archive: zipfile.ZipFile, edit: Edit) -> None:
    header = {"version": VERSION, **edit.model_dump(include={"origin", "operations"})}
    archive.writestr(HEADER, json.dumps(header, separators=(",", ":")))
    write_array(archive, "start.npy", edit.start)
    if edit.original is not None:
        write_array(archive, "original.npy", edit.original)


def read(archive: zipfile.ZipFile, name: str) -> Edit:
    header = json.loads(read_member(archive, HEADER, _MAX_JSON_BYTES))
    refuse_newer(name, "edit", header["version"], VERSION)
    start, original = read_array(archive, "start.npy", np.uint8), None
    if "original.npy" in archive.namelist():
        original = read_array(archive, "original.npy", np.float32)
    if start.ndim != 2 or (original is not None and original.shape != start.shape):
        raise Damaged("the maps of its edit do not match in shape")
    if original is not None and not np.isfinite(original).all():
        raise Damaged("its original map holds NaN or infinity")
    return Edit(origin=header["origin"], operations=header["operations"], start=start, original=original)
