"""Ten easy ImageNet classes, downloaded once from their publisher."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets.assembly import assemble
from whyscope.inputs.datasets.class_folders import label_by_folders
from whyscope.inputs.datasets.data_set import DataSet, Progress
from whyscope.inputs.datasets.fetching import download, unpack_pictures
from whyscope.inputs.datasets.folder import list_folder
from whyscope.inputs.datasets.in_memory import sample_digest
from whyscope.inputs.datasets.layout import label_listing
from whyscope.loading.hub import POLL_SECONDS, TransferError
from whyscope.paths import data_folder

VERSION = 1
URL = "https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-160.tgz"
MEGABYTES = 99

_FOLDER = "imagenette2-160"
_CREDIT = (
    "Imagenette, by Jeremy Howard (fast.ai), from ImageNet (Deng et al. 2009). ImageNet's terms apply: "
    "non-commercial research and education only. Copyright stays with the photographers."
)


def is_ready() -> bool:
    try:
        return (data_folder("datasets") / _FOLDER).is_dir()
    except (WhyscopeError, OSError):
        return False


def imagenette(progress: Progress | None = None) -> DataSet:
    """Whatever `progress` raises stops the download and reaches the caller."""
    folder = data_folder("datasets") / _FOLDER
    if not folder.is_dir():
        _fetch(folder, progress or (lambda done, total: None))
    listing = list_folder(folder)
    try:
        data = assemble("imagenette", listing, label_listing(listing, None))
    except WhyscopeError as error:
        raise WhyscopeError(f"Imagenette has lost files. Delete {folder} to download it again.") from error
    return replace(data, credit=_CREDIT, digest=sample_digest("imagenette", VERSION))


def _fetch(folder: Path, progress: Progress) -> None:
    url = os.environ.get("WHYSCOPE_IMAGENETTE_URL", "").strip() or URL
    try:
        with _alone_in_draft(folder, progress) as draft:
            if folder.is_dir():  # another program fetched it while we waited
                return
            download(url, draft / "download.tgz", progress)
            (pictures := draft / "pictures").mkdir()
            unpack_pictures(draft / "download.tgz", pictures)
            _require_layout(pictures)
            pictures.rename(folder)
    except TransferError as error:
        raise WhyscopeError(
            f"Cannot download Imagenette from {url}: {error}. {error.remedy} "
            "WHYSCOPE_IMAGENETTE_URL can name another address."
        ) from error
    except OSError as error:
        raise WhyscopeError(
            f"Cannot keep Imagenette in {folder}: {error.strerror or error}. "
            "Free some space, or set WHYSCOPE_HOME to a folder that you can write to."
        ) from error


@contextmanager
def _alone_in_draft(folder: Path, progress: Progress) -> Iterator[Path]:
    """While another program holds the lock, reports its progress. Its own time limits end the wait."""
    from filelock import FileLock, Timeout

    lock, draft = FileLock(folder.parent / f".{_FOLDER}.lock"), folder.parent / f".{_FOLDER}.draft"
    while True:
        with suppress(Timeout):
            lock.acquire(timeout=POLL_SECONDS)
            break
        done = 0
        with suppress(OSError):
            done = (draft / "download.tgz").stat().st_size
        progress(done, None)
    try:
        shutil.rmtree(draft, ignore_errors=True)  # left by a program that was killed
        draft.mkdir()
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()


def _require_layout(pictures: Path) -> None:
    labelling = label_by_folders(list_folder(pictures).pictures())
    splits = {example.held_out for example in labelling.examples.values()}
    if not labelling.has_two_classes() or splits != {False, True}:
        raise TransferError("it holds no class folders in train/ and val/", "Check the address.")
