"""Opening a file, and writing one so that a reader sees all of it or none."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from explainers.errors import WhyscopeError


def opened_to_read(path: Path) -> IO[bytes]:
    try:
        return path.expanduser().open("rb")
    except (OSError, ValueError, RuntimeError) as error:
        raise WhyscopeError(
            f"Cannot read {path}: {getattr(error, 'strerror', error)}. Check the path."
        ) from error


def write_whole(path: Path, data: bytes | Iterable[bytes]) -> None:
    draft = path.parent / f".{secrets.token_hex(8)}.draft"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise WhyscopeError(
            f"Cannot write {path}: {reason}. Check the path, its permissions and the free space."
        ) from error
    finally:
        with suppress(OSError, ValueError):
            draft.unlink()
