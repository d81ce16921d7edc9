"""Finds the picture that a table's cell names. It looks only in the listing, so it cannot leave the data."""

import posixpath
import re
from functools import cached_property
from pathlib import Path

from whyscope.inputs.datasets.listing import Listing
from whyscope.inputs.tables import clean_text

_ABSOLUTE = re.compile("/|[A-Za-z]:/")
_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(?:[.,]0+)?")


class Matcher:
    def __init__(self, listing: Listing, table_name: str, pictures: list[str]) -> None:
        self._listing = listing
        self._table_folder = posixpath.dirname(table_name)
        self._pictures = {clean_text(name): name for name in pictures} | {name: name for name in pictures}

    def find(self, value: str) -> str | None:
        found = self._candidates(value)
        return found[0] if len(found) == 1 else None

    def why_not_found(self, value: str) -> str:
        if not value:
            return "names no file"
        if self._inside(value) is None:
            return "names a path outside the data's folder"
        if found := self._candidates(value):
            return f"could mean {found[0]} or {found[1]}; give its folder and ending"
        return "names no picture that is there"

    def _candidates(self, value: str) -> list[str]:
        paths = self._inside(value) if value else None
        if not paths:
            return []
        for path in paths:
            if path in self._pictures:
                return [self._pictures[path]]
        for path in paths:
            if found := self._by_tail.get(path.lower()):
                return found
        number = _WHOLE_NUMBER.fullmatch(value)  # spreadsheets turn 007 into 7, or 7.0
        return self._by_number.get(number[1], []) if number else []

    def _inside(self, value: str) -> list[str] | None:
        """What the value may mean, as paths from the top of the data; None if it leads outside."""
        path = posixpath.normpath(value.replace("\\", "/"))
        if _ABSOLUTE.match(path):
            return self._inside_from_absolute(Path(path))
        beside_table = posixpath.normpath(f"{self._table_folder}/{path}") if self._table_folder else path
        if beside_table.partition("/")[0] == "..":
            return None
        return [beside_table, path, path.removeprefix(f"{self._listing.root_name}/")]

    def _inside_from_absolute(self, path: Path) -> list[str] | None:
        folder = self._listing.folder
        if folder is None or not path.is_absolute():
            return None
        try:
            if not path.is_relative_to(folder):  # the folder may be known by a link's name too
                path = path.parent.resolve() / path.name
            return [path.relative_to(folder).as_posix()]
        except (ValueError, OSError, RuntimeError):
            return None

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        """`a/b.jpg` is found by `a/b.jpg`, `a/b`, `b.jpg` and `b`, in any case."""
        index: dict[str, list[str]] = {}
        for name in dict.fromkeys(self._pictures.values()):
            tail = clean_text(name).lower()
            while tail:
                index.setdefault(tail, []).append(name)
                index.setdefault(tail.rpartition(".")[0], []).append(name)
                tail = tail.partition("/")[2]
        return index

    @cached_property
    def _by_number(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in dict.fromkeys(self._pictures.values()):
            if number := _WHOLE_NUMBER.fullmatch(posixpath.basename(name).rpartition(".")[0]):
                index.setdefault(number[1], []).append(name)
        return index
