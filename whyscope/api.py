"""The public functions. The page and the commands go through the same requests."""

import math
import numbers
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from torch import nn

from explainers.declare.method import find_method
from explainers.engine.run import Run, Stopped
from explainers.errors import WhyscopeError
from whyscope.classes import TargetLike
from whyscope.inputs.images import read_photo
from whyscope.model import Model
from whyscope.request import Request
from whyscope.results import Explanation, Prediction
from whyscope.store import result_file

PictureLike = str | os.PathLike[str] | Image.Image


def load_model(
    source: str | os.PathLike[str] | nn.Module,
    *,
    device: str | None = None,
    backend: str = "auto",
    **card: Any,
) -> Model:
    """Load a catalogue name, a model card or a live module, which is copied and never changed.

    `device` is auto, cpu, cuda, cuda:N or mps. `backend="eager"` turns off ONNX Runtime and mixed
    precision. Other keywords are the card's fields, such as input_size, mean, std and labels.
    """
    return Model.load(source, device=device, backend=backend, card=card)


def predict(model: Model, x: PictureLike) -> Prediction:
    """The model's probability for each class."""
    return _loaded(model).predict(read_photo(x))


def explain(
    model: Model,
    x: PictureLike,
    method: str,
    *,
    target: TargetLike = None,
    seed: int = 0,
    batch_size: int | None = None,
    time_limit: float | None = None,
    **options: Any,
) -> Explanation:
    """Explain one class of one picture.

    `target` is a class's index or label, a pair (why the first and not the second), or None for the
    top class. After `time_limit` seconds the latest rough map is returned, with `complete` False.
    `batch_size` changes speed and memory, never the values.
    """
    request = Request.build(
        _loaded(model), read_photo(x), method, target, seed, read_pictures(method, options)
    )
    return finish(request, limited_run(batch_size, time_limit), time_limit)


def load_result(path: str | os.PathLike[str]) -> Explanation:
    """Open a `.whyscope` file. It needs neither the model nor the picture."""
    if not isinstance(path, str | os.PathLike):
        raise WhyscopeError(f"Give the path of a .whyscope file, not {type(path).__name__}.")
    return result_file.read(Path(path))


def read_pictures(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Open the paths and PIL images that were given as baselines."""

    def opened(value: Any, fills: tuple[str, ...]) -> Any:
        is_path = isinstance(value, str) and value not in fills and bool(Path(value).suffix)
        return read_photo(value) if is_path or isinstance(value, os.PathLike | Image.Image) else value

    read = dict(options)
    for spec in find_method(method).options.specs():
        if spec.name in read and spec.kind == "baseline":
            read[spec.name] = opened(read[spec.name], spec.choices)
        elif spec.name in read and spec.kind == "baselines":
            several = read[spec.name] if isinstance(read[spec.name], list | tuple) else [read[spec.name]]
            read[spec.name] = [opened(value, spec.choices) for value in several]
    return read


def limited_run(batch_size: int | None, time_limit: float | None) -> Run:
    if batch_size is not None and not (isinstance(batch_size, numbers.Integral) and batch_size >= 1):
        raise WhyscopeError(f"batch_size must be a whole number of 1 or more, not {batch_size!r}.")
    if time_limit is not None and not (isinstance(time_limit, numbers.Real) and 0 < time_limit < math.inf):
        raise WhyscopeError(f"time_limit must be a number of seconds above 0, not {time_limit!r}.")
    return Run(batch_size=None if batch_size is None else int(batch_size))


def finish(request: Request, run: Run, time_limit: float | None = None) -> Explanation:
    """The last result of a request. The time limit never comes before there is a first one."""
    started, latest = time.monotonic(), None
    try:
        for latest in request.stream(run):  # noqa: B007
            if time_limit is not None:
                run.deadline = started + run.seconds_waited + time_limit
    except Stopped:
        if latest is None:
            raise
    assert latest is not None
    return latest


def _loaded(model: object) -> Model:
    if not isinstance(model, Model):
        raise WhyscopeError(
            f"Expected a loaded model, not {type(model).__name__}. Pass it through ws.load_model first."
        )
    return model
