"""A small copy of the original picture, on which a map is shown."""

import io
from dataclasses import dataclass, field
from typing import Any, Self

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from whyscope.inputs.images import SMALL_SIDE, Photo
from whyscope.inputs.preprocessing import Prepared


@dataclass(frozen=True)
class Whole:
    jpeg: bytes = field(repr=False)  # at most SMALL_SIDE pixels long, and with no metadata
    size: tuple[int, int]  # the original's width and height

    @classmethod
    def of(cls, photo: Photo, seen: Prepared) -> "Whole | None":
        """None where the model's own input shows as much."""
        (width, height), (rows, columns, _) = photo.image.size, seen.pixels.shape
        is_all = seen.crop == (0, 0, width, height) and width * rows == height * columns
        return None if is_all and width <= columns else cls(photo.small_jpeg, (width, height))

    @classmethod
    def stored(cls, jpeg: bytes, size: Any) -> Self:
        """Raises OSError, SyntaxError, ValueError or TypeError."""
        width, height = size
        with JpegImageFile(
            io.BytesIO(jpeg)
        ) as image:  # not `open`, which raises its own error on a huge size
            is_sized = all(type(side) is int and 0 < side < 10**6 for side in size)
            if not is_sized or max(image.size) > SMALL_SIDE or max(size) > 200 * min(size):
                raise ValueError("its size is wrong")
            image.load()
        return cls(jpeg, (width, height))

    @property
    def image(self) -> Image.Image:
        return Image.open(io.BytesIO(self.jpeg), formats=["JPEG"]).convert("RGB")

    def holds(self, box: tuple[int, int, int, int]) -> bool:
        left, top, right, bottom = box
        return 0 <= left < right <= self.size[0] and 0 <= top < bottom <= self.size[1]
