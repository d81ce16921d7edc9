"""Downloads a .tgz of pictures and unpacks it, within limits on size and time."""

import gzip
import http.client
import shutil
import tarfile
import time
import urllib.error
import urllib.request
import zlib
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from whyscope.inputs.datasets.archive import is_unsafe_path
from whyscope.inputs.datasets.data_set import Progress
from whyscope.inputs.datasets.listing import is_litter, is_picture
from whyscope.loading.hub import Patience, TransferError, stalled

MAX_DOWNLOAD_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_MEMBERS = 30_000
MAX_SECONDS = 7200

_PIECE_BYTES = 1 << 18
_TRY_AGAIN = "Check the connection and try again."
_CHECK_ADDRESS = "Check the address and your proxy."


def download(url: str, target: Path, progress: Progress, limit: int | None = None) -> None:
    progress(0, None)
    with closing(_pieces(url, limit or MAX_DOWNLOAD_BYTES)) as pieces, target.open("wb") as file:
        for piece, total in pieces:
            file.write(piece)
            progress(file.tell(), total)


def _pieces(url: str, limit: int) -> Generator[tuple[bytes, int | None]]:
    if not url.lower().startswith(("http://", "https://")):
        raise TransferError("that is not an http or https address", _CHECK_ADDRESS)
    patience, deadline, done = Patience.from_environment().to_continue, time.monotonic() + MAX_SECONDS, 0
    try:
        with urllib.request.urlopen(url, timeout=patience) as response:
            total = response.length
            while piece := response.read1(_PIECE_BYTES):
                done += len(piece)
                if max(done, total or 0) > limit:
                    raise TransferError(f"it is larger than {limit / 1e6:g} MB", _CHECK_ADDRESS)
                if time.monotonic() > deadline:
                    raise TransferError(f"it took more than {MAX_SECONDS / 3600:g} hours", _TRY_AGAIN)
                yield piece, total
    except urllib.error.HTTPError as error:
        error.close()
        raise TransferError(f"the server answered {error.code}", "Try again later.") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, TimeoutError):
            raise stalled(patience) from error
        raise TransferError(f"the connection failed ({reason})", _TRY_AGAIN) from error
    if total and done < total:
        raise TransferError("the connection closed early", _TRY_AGAIN)


class _Capped(gzip.GzipFile):
    """Counts all that is unpacked, also tar's own headers and the members that are passed over."""

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() > MAX_UNPACKED_BYTES:
            raise _too_much()
        return super().read(size)


def unpack_pictures(archive: Path, folder: Path) -> None:
    """Writes only ordinary picture files, without the archive's top folder."""
    try:
        with _Capped(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for count, member in enumerate(tar, 1):
                if count > MAX_MEMBERS or member.size > MAX_UNPACKED_BYTES:
                    raise _too_much()
                _write_if_picture(tar, member, folder)
            while stream.read(_PIECE_BYTES):  # gzip's checksum is at the very end
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise TransferError("what arrived is damaged, or is no .tgz archive", _TRY_AGAIN) from error


def _write_if_picture(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    path = member.name.replace("\\", "/")
    if is_unsafe_path(path) or ":" in path:
        raise TransferError(f"it holds the unsafe path {path!r}", _CHECK_ADDRESS)
    parts = [part for part in path.split("/") if part not in ("", ".")][1:]
    is_plain = member.isreg() and not member.issparse()
    if is_plain and parts and is_picture(path) and not any(map(is_litter, parts)):
        target = folder.joinpath(*parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        content = tar.extractfile(member)
        assert content is not None
        with target.open("wb") as file:
            shutil.copyfileobj(content, file)


def _too_much() -> TransferError:
    limits = f"{MAX_UNPACKED_BYTES / 1e6:g} MB or {MAX_MEMBERS:,} files"
    return TransferError(f"it unpacks to more than {limits}", _CHECK_ADDRESS)
