"""A picture as features: its pixels, groups of them, and what replaces them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explainers.features.grid import cell_numbers

Fill = Literal["mean", "black", "white", "blur"]
Baseline = Fill | Tensor

FILL_NAMES: dict[str, str] = {
    "mean": "the mean colour",
    "black": "black",
    "white": "white",
    "blur": "a blurred copy",
}

# Wide enough to lose an object's shape; a light blur leaves the class readable, and so removes nothing.
_BLUR_SHARE_OF_SIDE = 0.08


def describe_baseline(baseline: Baseline) -> str:
    return FILL_NAMES[baseline] if isinstance(baseline, str) else "your own picture"


@dataclass(frozen=True)
class Regions:
    """A split of the features into `count` groups that are kept or removed whole."""

    index: Tensor
    count: int

    @property
    def sizes(self) -> Tensor:
        """The pixels in each region, on the CPU."""
        return torch.bincount(self.index.flatten().cpu(), minlength=self.count)

    def paint(self, values: Tensor) -> Tensor:
        """(..., count) to (..., H, W): each pixel takes its region's value."""
        painted = values.to(self.index.device, torch.float32).index_select(-1, self.index.flatten())
        return painted.unflatten(-1, self.index.shape)

    def share_out(self, values: Tensor) -> Tensor:
        """Like `paint`, but the pixels of a region add up to its value."""
        return self.paint(values / self.sizes)


@dataclass(frozen=True)
class ImageFeatures:
    """`x` is the normalised (C, H, W) input; `mean` and `std` made it from values in 0..1."""

    x: Tensor
    mean: tuple[float, ...]
    std: tuple[float, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return self.x.shape[1], self.x.shape[2]

    def colours(self) -> Tensor:
        return self.x * self._per_channel(self.std) + self._per_channel(self.mean)

    def as_pixels(self, x: Tensor) -> np.ndarray:
        """An input like this one, as (H, W, C) uint8."""
        colours = replace(self, x=x).colours()
        return (colours.clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy()

    def reference(self, baseline: Baseline) -> Tensor:
        """The input with everything removed."""
        if isinstance(baseline, Tensor):
            return baseline.to(self.x)
        if baseline == "mean":
            return torch.zeros_like(self.x)
        if baseline == "blur":
            sigma = _BLUR_SHARE_OF_SIDE * max(self.shape)
            return self.blurred(sigma, math.ceil(3 * sigma))
        level = 0.0 if baseline == "black" else 1.0
        colour = (level - self._per_channel(self.mean)) / self._per_channel(self.std)
        return colour.expand_as(self.x).contiguous()

    def keeping(self, keep: Tensor, reference: Tensor) -> Tensor:
        """(N, H, W) shares in 0..1 to a batch of inputs. All channels of a pixel go together."""
        return torch.lerp(reference, self.x, keep[:, None])

    def pool(self, values: Tensor) -> Tensor:
        """(..., C, H, W) values on the input to one for each feature."""
        return values.sum(-3)

    def superpixels(self, wanted: int, blur: float = 1.0) -> Regions:
        from skimage.segmentation import slic

        colours = self.colours().clamp(0, 1).permute(1, 2, 0).cpu().double().numpy()
        # SLIC measures colour in Lab units (0..100) but grey in 0..1.
        compactness = 20 if colours.shape[2] == 3 else 0.2
        labels = slic(colours, n_segments=wanted, compactness=compactness, sigma=blur, start_label=0)
        found, index = torch.from_numpy(labels).unique(return_inverse=True)
        return Regions(index.to(self.x.device), len(found))

    def cells(self, rows: int, columns: int) -> Regions:
        return Regions(
            torch.from_numpy(cell_numbers(self.shape, rows, columns)).to(self.x.device), rows * columns
        )

    def blurred(self, sigma: float, reach: int) -> Tensor:
        kernel = torch.exp(-0.5 * (torch.arange(-reach, reach + 1).to(self.x) / sigma) ** 2)
        kernel = kernel / kernel.sum()
        padded = functional.pad(self.x[:, None], (reach,) * 4, mode="replicate")
        across = functional.conv2d(padded, kernel.view(1, 1, 1, -1))
        return functional.conv2d(across, kernel.view(1, 1, -1, 1))[:, 0]

    def _per_channel(self, numbers: tuple[float, ...]) -> Tensor:
        return self.x.new_tensor(numbers)[:, None, None]
