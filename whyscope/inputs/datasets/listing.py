"""The files of a folder or a zip, under names that are the same for both."""

import posixpath
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from whyscope.inputs.datasets.data_set import Skipped
from whyscope.inputs.images import EXTENSIONS, Photo

TABLE_EXTENSIONS = ("csv", "tsv")

_LITTER = frozenset({"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"})


class StoredFile(Protocol):
    @property
    def stamp(self) -> str:
        """Changes when the content does, and costs no reading."""

    def read(self, name: str) -> bytes: ...

    def photo(self, name: str) -> Photo: ...


@dataclass
class Listing:
    root_name: str
    folder: Path | None  # None for a zip
    files: dict[str, StoredFile] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def pictures(self) -> list[str]:
        return sorted(name for name in self.files if is_picture(name))

    def tables(self) -> list[str]:
        return sorted(name for name in self.files if ending(name) in TABLE_EXTENSIONS)

    def unwrapped(self) -> "Listing":
        """Without the folders that hold everything else, which zipping a folder adds."""
        names = [*self.files, *(item.name for item in self.skipped)]
        wrapper = posixpath.commonpath([name.rpartition("/")[0] for name in names] or [""])
        if not wrapper:
            return self
        start = len(wrapper) + 1
        return Listing(
            wrapper.rpartition("/")[2],
            self.folder and self.folder / wrapper,
            {name[start:]: file for name, file in self.files.items()},
            [Skipped(item.name[start:] or item.name, item.reason) for item in self.skipped],
        )


def ending(name: str) -> str:
    _, dot, last = name.rpartition(".")
    return last.lower() if dot else ""


def is_picture(name: str) -> bool:
    return ending(name) in EXTENSIONS


def is_litter(part: str) -> bool:
    """Whether a file or folder is hidden, or left by an operating system."""
    return part.startswith(".") or part.lower() in _LITTER


def portable(name: str) -> str:
    """macOS stores accents apart from their letters, and Linux allows bytes that are no text."""
    if name.isascii():
        return name
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", text)
