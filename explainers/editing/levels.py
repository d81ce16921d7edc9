"""From a method's values to levels that can be painted, and from levels to what a model is asked."""

import numpy as np
import torch
from torch import Tensor

from explainers.editing.operations import FULL
from explainers.features.grid import cell_numbers

# A few extreme pixels would otherwise leave all the rest near zero.
_FULL_AT_PERCENTILE = 99.5


def as_levels(values: np.ndarray, raised: bool) -> np.ndarray:
    """Evidence against the class counts as none. A `raised` map's zero is its least value."""
    evidence = np.maximum(values.astype(np.float64) - (values.min() if raised else 0), 0)
    if not evidence.any():
        return np.zeros(values.shape, np.uint8)
    top = np.percentile(evidence[evidence > 0], _FULL_AT_PERCENTILE, method="higher")
    return np.rint(np.minimum(evidence / top, 1) * FULL).astype(np.uint8)


def as_keep(levels: np.ndarray) -> np.ndarray:
    return levels.astype(np.float32) / np.float32(FULL)


def as_region(levels: np.ndarray) -> np.ndarray:
    return levels > FULL // 2


def cell_means(keep: Tensor, grid: tuple[int, int]) -> Tensor:
    """(N, H, W) to (N, rows, columns), over the same cells that the editor draws."""
    if grid[0] > keep.shape[1] or grid[1] > keep.shape[2]:
        keep = keep.repeat_interleave(grid[0], 1).repeat_interleave(grid[1], 2)
    numbers = cell_numbers(keep.shape[1:], *grid).ravel()
    sums = np.stack([np.bincount(numbers, one) for one in keep.flatten(1).cpu().numpy()])
    return torch.from_numpy(sums / np.bincount(numbers)).float().unflatten(1, grid)


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """What both keep, as a share of what either keeps. For maps of 0 and 255 that is their IoU."""
    either = int(np.maximum(first, second).sum(dtype=np.int64))
    return int(np.minimum(first, second).sum(dtype=np.int64)) / either if either else 1.0
