"""Pictures as a link names them: a sample's name, or `upload:` and an upload's id."""

import functools
import weakref
from collections.abc import Mapping
from typing import Any

from explainers.declare.method import find_method
from explainers.errors import WhyscopeError
from whyscope.inputs.images import Photo, read_photo
from whyscope.inputs.samples import SAMPLES
from whyscope.jobs.board import Order
from whyscope.model import Model
from whyscope.request import Request
from whyscope.results import Prediction
from whyscope.store.database import EVERYONE
from whyscope.store.uploads import keep_upload, open_upload

UPLOAD = "upload:"
_PREDICTIONS_A_MODEL = 32

_predictions: "weakref.WeakKeyDictionary[Model, dict[str, Prediction]]" = weakref.WeakKeyDictionary()


def keep_picture(owner: str, name: str, data: bytes) -> str:
    """Refuses what cannot be read, so that a link never names it."""
    read_photo(data, name)
    return UPLOAD + keep_upload(owner, name, data)


@functools.lru_cache(maxsize=4)
def open_picture(picture: str) -> Photo:
    if picture in SAMPLES:
        return SAMPLES[picture].photo()
    if not picture.startswith(UPLOAD):
        raise WhyscopeError(f"There is no sample {picture[:60]!r}. The samples are: {', '.join(SAMPLES)}.")
    upload = open_upload(picture.removeprefix(UPLOAD))
    return read_photo(upload.data, upload.name)


def predicted(model: Model, picture: str) -> Prediction:
    known = _predictions.setdefault(model, {})
    if (prediction := known.get(picture)) is None:
        prediction = known[picture] = model.predict(open_picture(picture))
        for old in list(known)[:-_PREDICTIONS_A_MODEL]:
            known.pop(old, None)
    return prediction


def order_for(
    owner: str, model: Model, picture: str, method: str, target: Any, seed: int, options: Mapping[str, Any]
) -> Order:
    """An option can name an upload, and never a path: a link must not read the server's files."""
    uploads = [] if picture in SAMPLES else [picture]

    def opened(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(opened, value))
        if isinstance(value, str) and value.startswith(UPLOAD):
            uploads.append(value)
            return open_picture(value)
        return value

    pictorial = {
        spec.name for spec in find_method(method).options.specs() if spec.kind.startswith("baseline")
    }
    request = Request.build(
        model,
        open_picture(picture),
        method,
        target,
        seed,
        {name: opened(value) if name in pictorial else value for name, value in options.items()},
        sample=picture if picture in SAMPLES else None,
        prediction=predicted(model, picture),
    )
    return Order(owner if uploads else EVERYONE, request)
