"""Lists a folder on disk without opening its files."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets.data_set import Skipped
from whyscope.inputs.datasets.listing import Listing, is_litter, is_picture, portable
from whyscope.inputs.images import MAX_BYTES, Photo, read_photo


@dataclass(frozen=True, slots=True)
class DiskFile:
    path: str
    stamp: str

    @classmethod
    def at(cls, path: str, status: os.stat_result) -> "DiskFile":
        return cls(path, f"{status.st_size}:{status.st_mtime_ns}")

    def read(self, name: str) -> bytes:
        try:
            with Path(self.path).open("rb") as file:
                return file.read(MAX_BYTES + 1)  # enough for a reader to see that it is too large
        except OSError as error:
            raise WhyscopeError(f"Cannot read {name}: {error.strerror}. Check its permissions.") from error

    def photo(self, name: str) -> Photo:
        return read_photo(self.path, name)


def list_folder(folder: Path) -> Listing:
    folder = folder.resolve()
    listing = Listing(portable(folder.name), folder)
    waiting = [(str(folder), "")]
    while waiting:
        path, prefix = waiting.pop()
        try:
            with os.scandir(path) as scan:
                entries = sorted((entry for entry in scan if not is_litter(entry.name)), key=lambda e: e.name)
        except OSError as error:
            if not prefix:
                raise WhyscopeError(
                    f"Cannot read {folder}: {error.strerror}. Check its permissions."
                ) from error
            listing.skipped.append(Skipped(prefix, f"the folder cannot be read ({error.strerror})"))
            continue
        if prefix and not entries:
            listing.skipped.append(Skipped(prefix, "an empty folder"))
        for entry in entries:
            name = prefix + portable(entry.name)
            if entry.is_dir(follow_symlinks=False):
                waiting.append((entry.path, f"{name}/"))
            elif reason := _add_file(listing, entry, name, folder):
                listing.skipped.append(Skipped(name, reason))
    return listing


def _add_file(listing: Listing, entry: os.DirEntry[str], name: str, folder: Path) -> str | None:
    """Returns why the file cannot be used, if it cannot."""
    try:
        status = entry.stat()
    except OSError as error:
        return f"{'a broken link' if entry.is_symlink() else 'it cannot be read'} ({error.strerror})"
    if stat.S_ISDIR(status.st_mode):
        return "a link to a folder, which is not followed (link the pictures themselves)"
    if not stat.S_ISREG(status.st_mode):
        return "not an ordinary file"  # reading a pipe would wait for ever
    if entry.is_symlink() and not is_picture(name) and not Path(entry.path).resolve().is_relative_to(folder):
        return "a link that leads outside the data's folder"
    if name in listing.files:
        return "another file has the same name, with its accents stored differently"
    listing.files[name] = DiskFile.at(entry.path, status)
    return None
