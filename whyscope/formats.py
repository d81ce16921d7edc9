"""The forms in which a result leaves Whyscope."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from explainers.errors import WhyscopeError
from whyscope.charts.look import Look
from whyscope.charts.png import render_png
from whyscope.charts.report import render_html
from whyscope.results import Explanation
from whyscope.store import result_file
from whyscope.store.files import write_whole


@dataclass(frozen=True)
class Format:
    title: str
    mime: str
    render: Callable[[Explanation, Look], bytes]


def _npy(result: Explanation, _look: Look) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, result.values, allow_pickle=False)
    return buffer.getvalue()


FORMATS = {
    ".png": Format("Picture", "image/png", render_png),
    ".html": Format("Web page", "text/html", render_html),
    ".npy": Format("Values", "application/octet-stream", _npy),
    ".whyscope": Format("Whole result", "application/zip", lambda result, _look: result_file.encode(result)),
}


def save(result: Explanation, path: Path) -> None:
    chosen = FORMATS.get(path.suffix.lower(), FORMATS[".whyscope"])
    try:
        target = path.expanduser()
    except RuntimeError as error:
        raise WhyscopeError(f"Cannot write {path}: there is no such home folder.") from error
    write_whole(target, chosen.render(result, Look()))


def file_stem(result: Explanation) -> str:
    """A name that is safe on every system and in a header, such as `cat-rise`."""
    name = f"{PurePath(result.record.input).stem[:80] or 'picture'}-{result.method[:40]}"
    return re.sub(r"[^\w-]+", "_", name).lstrip("-")
