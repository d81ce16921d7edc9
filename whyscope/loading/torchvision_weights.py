"""torchvision's published weights, kept in torch's own cache."""

import secrets
from functools import partial
from pathlib import Path
from typing import Any

import torch

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets.fetching import download
from whyscope.loading.checkpoints import MAX_BYTES
from whyscope.loading.download import DownloadProgress
from whyscope.loading.hub import TransferError
from whyscope.loading.hub_cache import sha256_of


def published(architecture: str, name: str) -> Any:
    from torchvision.models import get_model_weights

    choices = get_model_weights(architecture).__members__
    if name.upper() not in choices:
        raise WhyscopeError(
            f"torchvision has no weights {name[:40]!r} for {architecture}. Choose from {', '.join(choices)}."
        )
    return choices[name.upper()]


def fetch(url: str, title: str, progress: DownloadProgress | None) -> Path:
    path = Path(torch.hub.get_dir(), "checkpoints", url.rpartition("/")[2])
    draft, checksum = path.with_name(f".{secrets.token_hex(8)}.draft"), path.stem.rpartition("-")[2]
    try:
        if path.is_file() and sha256_of(path).startswith(checksum):
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        download(url, draft, partial(progress or (lambda *_: None), path.name), MAX_BYTES)
        if not sha256_of(draft).startswith(checksum):
            raise TransferError("it arrived damaged (its checksum is wrong)", "Try again.")
        return draft.replace(path)
    except TransferError as error:
        raise WhyscopeError(
            f"Cannot download {title} from {url}: {error}. {error.remedy} Or put that file in {path.parent}."
        ) from error
    except OSError as error:
        raise WhyscopeError(
            f"Cannot keep {title} in {path.parent}: {error.strerror}. Free some space, or set TORCH_HOME."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()
