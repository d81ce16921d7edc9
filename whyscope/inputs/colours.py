"""Brings a decoded picture of any mode and depth to 8-bit sRGB, and says what that took."""

import io

import numpy as np
from PIL import Image, ImageCms

from explainers.errors import WhyscopeError

_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_LEAST_8_BIT_PEAK = 16  # floats below it are 0 to 1 with some overshoot, not a black picture in 0 to 255
_TIFF_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0


def to_srgb(image: Image.Image, name: str) -> tuple[Image.Image, list[str]]:
    """The result may be `image` itself, which is never changed."""
    notes: list[str] = []
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _grey_to_8_bits(image, name, notes)
    image, alpha = _split_alpha(image)
    if profile:
        image = _apply_profile(image, profile, notes)
    if image.mode == "CMYK":
        notes.append("CMYK was converted to RGB without a colour profile, so colours are approximate.")
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None and alpha.getextrema() != (255, 255):
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
        notes.append("Transparent parts were laid on white.")
    return image, notes


def _grey_to_8_bits(image: Image.Image, name: str, notes: list[str]) -> Image.Image:
    values = np.asarray(image)
    lowest, highest = float(values.min()), float(values.max())
    if not np.isfinite([lowest, highest]).all():
        raise WhyscopeError(f"{name} holds values that are NaN or infinite. Replace them and save it again.")
    black, white = _display_range(values, lowest, highest)
    scaled: np.ndarray = values.astype(np.float32 if image.mode.startswith("I;16") else np.float64)
    scaled -= black
    scaled /= white - black
    scaled *= 255
    levels = np.rint(scaled, out=scaled).astype(np.uint8)
    # Pillow applies this TIFF tag at 8 bits and below only.
    if getattr(image, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO:
        levels, black, white = 255 - levels, white, black

    kind = {"F": "floating-point", "I": "integer"}.get(image.mode, "16-bit")
    notes.append(
        f"The {kind} values run from {lowest:g} to {highest:g}. "
        f"They were rescaled so that {black:g} is black and {white:g} is white."
    )
    grey = Image.fromarray(levels)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]).convert("L"))
    return grey


def _display_range(values: np.ndarray, lowest: float, highest: float) -> tuple[float, float]:
    """A fixed range wherever one fits, so that pictures from one source stay comparable."""
    if lowest < 0 or highest > 65535:
        return (lowest, highest) if lowest < highest else (min(lowest, 0), max(highest, 0))
    if values.dtype.kind == "f" and highest < _LEAST_8_BIT_PEAK:
        return 0, max(highest, 1)
    # An 8-bit picture widened to 16 bits keeps its brightness, however dark it is.
    if values.dtype.kind != "f" and not ((values % 257).any() and (values % 256).any()):
        return 0, 65535
    return 0, next(2**bits - 1 for bits in _SENSOR_DEPTHS if highest <= 2**bits - 1)


def _split_alpha(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    if not image.has_transparency_data:
        return (image.convert("RGB") if image.mode == "P" else image), None
    if image.mode in ("1", "L", "LA", "La"):
        both = image.convert("LA")
        return both.getchannel("L"), both.getchannel("A")
    both = image.convert("RGBA")
    return both.convert("RGB"), both.getchannel("A")


def _apply_profile(image: Image.Image, embedded: bytes, notes: list[str]) -> Image.Image:
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
        title = ImageCms.getProfileDescription(profile).strip()
        if title.startswith("sRGB") and "linear" not in title.lower():
            return image
        converted = ImageCms.profileToProfile(
            image, profile, ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except (ImageCms.PyCMSError, OSError, TypeError, ValueError):
        converted = None
    if converted is None:
        notes.append("The colour profile is damaged or does not fit the picture, and was ignored.")
        return image
    notes.append("Colours were converted from the picture's own colour profile to sRGB.")
    return converted
