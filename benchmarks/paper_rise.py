"""RISE written straight from the paper. It shares no code with Whyscope's, which it judges."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

CELLS = 7
BATCH = 8

Score = Callable[[Tensor], Tensor]


def draw_masks(count: int, side: int, generator: torch.Generator) -> Tensor:
    cell = math.ceil(side / CELLS)
    grids = (torch.rand(count, 1, CELLS, CELLS, generator=generator) < 0.5).float()
    large = functional.interpolate(grids, size=(CELLS + 1) * cell, mode="bilinear", align_corners=False)
    offsets = torch.randint(cell, (count, 2), generator=generator).tolist()
    return torch.stack([large[i, :, y : y + side, x : x + side] for i, (y, x) in enumerate(offsets)])


def plain_average(score: Score, image: Tensor, count: int, seed: int, batch: int = BATCH) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    total = torch.zeros(image.shape[1:])
    for start in range(0, count, batch):
        masks = draw_masks(min(batch, count - start), image.shape[-1], generator)
        total += torch.einsum("n,nhw->hw", score(image * masks), masks[:, 0])
    return total / (count * 0.5)


def converged(score: Score, image: Tensor, count: int, seed: int) -> Tensor:
    """The same map from centred masks in complementary pairs, which only removes noise."""
    generator = torch.Generator().manual_seed(seed)
    total, score_sum = torch.zeros(image.shape[1:], dtype=torch.float64), 0.0
    for _ in range(count // BATCH):
        half = draw_masks(BATCH // 2, image.shape[-1], generator)
        masks = torch.cat([half, 1 - half])
        scores = score(image * masks)
        total += torch.einsum("n,nhw->hw", scores, masks[:, 0] - 0.5)
        score_sum += float(scores.sum())
    return (total / (count * 0.5) + score_sum / count).float()
