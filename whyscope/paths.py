"""Where Whyscope's own files and its user's data live."""

import os
from pathlib import Path

import platformdirs

from explainers.errors import WhyscopeError

_PACKAGE = Path(__file__).resolve().parent


def bundled(name: str) -> Path:
    """`app.py`, `pages` or `models`: inside the package once installed, beside it in a checkout."""
    installed = _PACKAGE / "_bundle" / name
    return installed if installed.exists() else _PACKAGE.parent / name


def data_folder(*parts: str) -> Path:
    """A folder under WHYSCOPE_HOME, made on first use."""
    home = os.environ.get("WHYSCOPE_HOME") or platformdirs.user_data_dir("whyscope", appauthor=False)
    folder = Path(home).expanduser().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WhyscopeError(
            f"Cannot make the data folder {folder}: {error.strerror}. "
            "Set WHYSCOPE_HOME to a folder that you can write to."
        ) from error
    return folder
