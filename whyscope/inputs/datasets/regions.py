"""Turns boxes and mask pictures into regions at a photo's size."""

import math

import numpy as np
from PIL import Image

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets.labelling import Box
from whyscope.inputs.datasets.listing import ending
from whyscope.inputs.images import Photo

_LOSSY = ("jpg", "jpeg", "jfif")


def region_of_boxes(boxes: tuple[Box, ...], photo: Photo) -> np.ndarray:
    """Every pixel that a box touches."""
    width, height = photo.image.size
    region = np.zeros((height, width), dtype=bool)
    for left, top, right, bottom in boxes:
        if left >= width or top >= height:
            raise WhyscopeError(
                f"The box {left:g}, {top:g}, {right:g}, {bottom:g} lies outside {photo.name}, which is "
                f"{width} × {height}. If the picture was resized, scale its boxes too."
            )
        rows = slice(max(0, math.floor(top)), math.ceil(bottom))
        region[rows, max(0, math.floor(left)) : math.ceil(right)] = True
    return region


def region_of_mask(mask: Photo, photo: Photo) -> np.ndarray:
    """Whatever is not black, so that masks of 0 and 1 work like those of 0 and 255."""
    (width, height), (mask_width, mask_height) = photo.image.size, mask.image.size
    # The same shape, but for a pixel of rounding in the smaller one.
    if abs(width * mask_height - height * mask_width) > max(width, height, mask_width, mask_height):
        raise WhyscopeError(
            f"The mask {mask.name} is {mask_width} × {mask_height}, but {photo.name} is {width} × {height}. "
            "Give a mask the shape of its picture."
        )
    values = np.asarray(mask.image).max(axis=2)
    region = values > (values.max() // 2 if ending(mask.name) in _LOSSY else 0)
    is_transparent = any("transparen" in note.lower() for note in mask.notes)
    if is_transparent or (region.all() and values.min() < values.max()):
        raise WhyscopeError(
            f"The mask {mask.name} has no black background. Save it with 0 for all that is not the object."
        )
    return np.array(Image.fromarray(region).resize((width, height), Image.Resampling.NEAREST), dtype=bool)
