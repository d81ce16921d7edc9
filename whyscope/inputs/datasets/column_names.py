"""Recognises what a column is for by its name."""

import re
from collections.abc import Iterable

from whyscope.inputs.datasets.listing import is_picture

# An earlier group wins: beside `label`, a `category` is just another column.
LABEL_NAMES = (
    ("label", "labels"),
    ("class", "classes", "classname", "labelname", "category", "categoryname", "target", "groundtruth"),
    ("classid", "labelid", "categoryid", "classindex", "labelindex"),
)
FILE_NAMES = frozenset(
    stem + kind
    for stem in ("file", "image", "img", "picture", "photo")
    for kind in ("", "name", "path", "id")
) | {"path", "id"}
MASK_NAMES = frozenset({"mask", "maskfile", "maskpath", "maskname", "maskfilename"})
SPLIT_NAMES = frozenset({"split"})

_BOX_SIDES = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("left", "top", "right", "bottom"),
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
)
_KNOWN_NAMES = FILE_NAMES.union(MASK_NAMES, SPLIT_NAMES, *LABEL_NAMES, *_BOX_SIDES)


def name_key(column: str) -> str:
    """The same for `Class name`, `class_name` and `className`."""
    return re.sub(r"[\W_]", "", column).casefold()


def named(columns: Iterable[str], keys: Iterable[str]) -> list[str]:
    return [column for column in columns if name_key(column) in keys]


def header_score(cells: tuple[str, ...]) -> int:
    return 0 if any(map(is_picture, cells)) else len(named(cells, _KNOWN_NAMES))


def box_column_sets(columns: Iterable[str]) -> list[tuple[str, ...]]:
    """Each set of left, top, right and bottom. The four may share more words, as in `head_xmin`."""
    by_key = {name_key(column): column for column in columns}
    found = []
    for sides in _BOX_SIDES:
        for key in by_key:
            before, side, after = key.rpartition(sides[0])
            keys = [before + other + after for other in sides]
            # `padding_left` and `max1` are no boxes, so the vaguer names allow only the word "box".
            may_be_box = "min" in side or not before + after or "box" in before + after
            if side and may_be_box and all(wanted in by_key for wanted in keys):
                found.append(tuple(by_key[wanted] for wanted in keys))
    return found
