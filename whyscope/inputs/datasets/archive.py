"""Lists a zip and reads its members in place. Nothing is extracted."""

import copy
import io
import re
import stat
import threading
import weakref
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from explainers.errors import WhyscopeError
from whyscope.inputs import images
from whyscope.inputs.datasets.data_set import Skipped
from whyscope.inputs.datasets.listing import Listing, is_litter, portable

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 20_000_000_000

_MAX_INDEX_BYTES = 200_000_000
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError, OverflowError)


class _Refused(Exception):
    """The message goes on from the zip's name."""


class _Guarded(io.FileIO):
    """zipfile reads the whole index at once, then takes seconds over a huge one. This refuses it first."""

    is_listed = False

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_listed:
            return super().read(size)
        if (size or 0) <= _MAX_INDEX_BYTES and (data := super().read(size)).count(b"PK\1\2") <= MAX_FILES:
            return data
        raise _Refused(f"holds more than the limit of {MAX_FILES:,} files. Unpack it and give the folder")


@dataclass(frozen=True, slots=True)
class _Member:
    archive: zipfile.ZipFile
    lock: threading.Lock
    info: zipfile.ZipInfo

    @property
    def stamp(self) -> str:
        return f"{self.info.file_size}:{self.info.CRC}"

    def read(self, name: str) -> bytes:
        if self.info.file_size > images.MAX_BYTES:
            raise WhyscopeError(
                f"{name} is larger than the limit of {images.MAX_BYTES / 1e6:g} MB. Save a smaller copy."
            )
        # zipfile stops at the stated size, so only asking for a byte more shows that there is more.
        generous = copy.copy(self.info)
        generous.file_size += 1
        try:
            with self.lock, self.archive.open(generous) as file:
                data = file.read(generous.file_size)
            if len(data) != self.info.file_size or zlib.crc32(data) != self.info.CRC:
                raise zipfile.BadZipFile
        except _DAMAGE as error:
            raise WhyscopeError(
                f"{name} is damaged: it does not unpack to what the zip states. Make the zip again."
            ) from error
        return data

    def photo(self, name: str) -> images.Photo:
        return images.read_photo(self.read(name), name)


def is_zip(path: Path) -> bool:
    """By its start, so that one that is cut short is reported as a damaged zip."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6", b"PK\7\x08")


def list_zip(path: Path, name: str) -> Listing:
    file = _Guarded(path)
    try:
        archive = zipfile.ZipFile(file)
        file.is_listed = True
        listing = _listing(archive, name)
    except (_Refused, *_DAMAGE) as error:
        file.close()
        damaged = "is a damaged or incomplete zip. Copy it again from its source"
        raise WhyscopeError(f"{name} {error if isinstance(error, _Refused) else damaged}.") from error
    weakref.finalize(archive, file.close)
    return listing


def is_unsafe_path(path: str) -> bool:
    return ".." in path.split("/") or re.match("/|[A-Za-z]:", path) is not None


def _listing(archive: zipfile.ZipFile, name: str) -> Listing:
    if sum(info.file_size for info in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise _Refused(f"unpacks to more than {MAX_UNPACKED_BYTES / 1e9:g} GB. Zip fewer or smaller pictures")
    listing, lock = Listing(name.removesuffix(".zip"), None), threading.Lock()
    folders, parents = set(), set()
    for info in archive.infolist():
        path = _path_of(info)
        _check(info, path)
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if not parts or any(map(is_litter, parts)):
            continue
        member = "/".join(parts)
        parents.add(member.rpartition("/")[0])
        if path.endswith("/"):
            folders.add(member)
        elif member in listing.files:
            raise _Refused(f"holds {member!r} twice. Make the zip again from a folder")
        else:
            listing.files[member] = _Member(archive, lock, info)
    listing.skipped += [Skipped(f"{folder}/", "an empty folder") for folder in folders - parents]
    return listing


def _path_of(info: zipfile.ZipInfo) -> str:
    path = info.filename
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so
            path = path.encode("cp437").decode()
    return portable(path).replace("\\", "/")


def _check(info: zipfile.ZipInfo, path: str) -> None:
    if is_unsafe_path(path):
        raise _Refused(f"holds the unsafe path {path!r}. Make the zip again from inside the data's folder")
    if stat.S_ISLNK(info.external_attr >> 16):
        raise _Refused(f"holds a link, {path!r}. Make the zip again with the file itself")
    if info.flag_bits & _ENCRYPTED:
        raise _Refused("is encrypted. Make the zip again without a password")
    # Python unpacks bzip2 and LZMA without a bound on memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _Refused("uses an unusual compression. Make the zip again with the standard one, Deflate")
