"""Concepts' maps over a picture."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from whyscope.charts.look import as_image, coloured, fitted
from whyscope.charts.overlay import data_uri

_SIDE = 200
_BLUR = 0.015  # of the picture's side


def overlays(pixels: np.ndarray, maps: np.ndarray, grainy: bool) -> list[str]:
    """Amounts share a scale, so a faint concept looks faint. Gradients are blurred, and each has its own."""
    if grainy:
        maps = gaussian_filter(maps, _BLUR * max(pixels.shape), axes=(1, 2))
    shares = maps.clip(0) / np.maximum(maps.max((1, 2) if grainy else None, keepdims=True), 1e-30)
    size = fitted(pixels.shape, _SIDE)
    grey = as_image(pixels).convert("L").convert("RGB")
    return [data_uri(Image.blend(grey, coloured(one), 0.65).resize(size), "jpeg") for one in shares]
