"""Where a map lies on the picture that is shown under it."""

from dataclasses import dataclass
from typing import Self

from PIL import Image, ImageDraw

from whyscope.charts.look import Look, as_image, faded, fitted, map_colours
from whyscope.results import Explanation

_OUTSIDE = 0.55  # how far the hidden borders are darkened


@dataclass(frozen=True)
class Placing:
    picture: Image.Image
    box: tuple[float, float, float, float]  # the map's left, top, right and bottom, as shares of the picture
    ratio: float  # width over height

    @classmethod
    def of(cls, result: Explanation, look: Look) -> Self:
        if result.whole is None or not look.on_original:
            height, width = result.values.shape
            return cls(as_image(result.picture), (0, 0, 1, 1), width / height)
        (width, height), (left, top, right, bottom) = result.whole.size, result.crop
        return cls(
            result.whole.image, (left / width, top / height, right / width, bottom / height), width / height
        )

    @property
    def is_cropped(self) -> bool:
        return self.box != (0, 0, 1, 1)

    def backdrop(self, signed: bool, look: Look, size: tuple[int, int] | None = None) -> Image.Image:
        """Grey under the map, so that every colour is the map's own, and dark outside the crop."""
        picture = self.picture if size is None else self.picture.resize(size, Image.Resampling.BICUBIC)
        shown, box = Image.blend(picture, Image.new("RGB", picture.size), _OUTSIDE), self.pixels(picture.size)
        shown.paste(faded(picture.crop(box), signed, look), box)
        return shown

    def pixels(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        left, top, right, bottom = (round(share * size[place % 2]) for place, share in enumerate(self.box))
        return left, top, max(right, left + 1), max(bottom, top + 1)


def painted(result: Explanation, look: Look, side: int) -> Image.Image:
    """The map over its picture, whose longer side is `side`."""
    placing = Placing.of(result, look)
    size = fitted((1, placing.ratio), side)
    sheet, (left, top, right, bottom) = placing.backdrop(result.signed, look, size), placing.pixels(size)
    colours = map_colours(result, look).resize((right - left, bottom - top), Image.Resampling.NEAREST)
    sheet.paste(colours, (left, top), colours)
    if placing.is_cropped:
        ImageDraw.Draw(sheet).rectangle((left, top, right - 1, bottom - 1), outline="white", width=2)
    return sheet
