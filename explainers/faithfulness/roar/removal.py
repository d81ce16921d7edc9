"""From maps to the step at which each pixel is removed. One byte a pixel holds a ranking for all shares."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from explainers.faithfulness.candidates import ranks_of


def removal_steps(importance: Tensor, fractions: Sequence[float], seed: int) -> Tensor:
    """(N, H, W) uint8, most important first. A pixel that is never removed gets one past the last step."""
    ranks = ranks_of(importance, torch.Generator().manual_seed(seed))
    counts = torch.tensor([round(fraction * ranks[0].numel()) for fraction in fractions], dtype=ranks.dtype)
    return (torch.bucketize(ranks, counts, right=True) + 1).to(torch.uint8)


def resized(maps: Tensor, shape: Sequence[int]) -> Tensor:
    return (
        maps if maps.shape[1:] == tuple(shape) else functional.adaptive_avg_pool2d(maps, (shape[0], shape[1]))
    )


def count_flat(maps: Tensor) -> int:
    return int((maps.amax((1, 2)) == maps.amin((1, 2))).sum())
