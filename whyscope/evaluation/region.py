"""Where the object is: boxes or a mask of the original picture, as the model sees them."""

import os
from typing import Any

import numpy as np
from PIL import Image

from explainers.errors import WhyscopeError
from whyscope.inputs.images import read_photo
from whyscope.inputs.preprocessing import Preprocessing

_FORMS = "a box (left, top, right, bottom), a list of boxes, or a mask as large as the picture"


def seen_region(given: Any, picture: Image.Image, preprocessing: Preprocessing) -> np.ndarray:
    seen = preprocessing.seen_part(_mask(given, picture))
    if not seen.any():
        raise WhyscopeError(
            "The region is empty, or lies outside the part of the picture that the model sees. "
            "Give it in the pixels of the upright original."
        )
    return seen


def _mask(given: Any, picture: Image.Image) -> np.ndarray:
    if isinstance(given, str | os.PathLike | Image.Image):
        levels = np.asarray(read_photo(given).image).max(2)
        values = levels > levels.max() / 2
    else:
        try:
            values = np.asarray(given, float)
        except (TypeError, ValueError):
            raise WhyscopeError(f"The region must be {_FORMS}.") from None
        if not np.isfinite(values).all():
            raise WhyscopeError("The region holds NaN or infinity. Give finite numbers.")
        if values.shape != picture.size[::-1] and values.ndim in (1, 2) and values.shape[-1] == 4:
            return _boxes(values.reshape(-1, 4), picture)
    if values.shape != picture.size[::-1]:
        raise WhyscopeError(
            f"The region has the shape {values.shape}, and the picture {picture.size[::-1]}. Give {_FORMS}."
        )
    return values > values.max() / 2


def _boxes(boxes: np.ndarray, picture: Image.Image) -> np.ndarray:
    mask = np.zeros(picture.size[::-1], bool)
    for box in boxes:
        left, top, right, bottom = np.rint(box).clip(0, max(picture.size)).astype(int)
        if box[2] <= box[0] or box[3] <= box[1] or (box.max() <= 1 and (box != box.round()).any()):
            raise WhyscopeError(
                f"The box ({', '.join(f'{side:g}' for side in box)}) must be left, top, right and bottom, "
                "in pixels: not fractions, and not a width and a height."
            )
        mask[top:bottom, left:right] = True
    return mask
