"""Whether a layer's cells lie where the picture's places do.

A shape cannot tell: attention weights are square too, and some transformers reorder their tokens. So two
opposite corners of a picture are changed in turn, and each corner of the grid must answer to its own.
"""

import torch
from torch import Tensor

from explainers.engine.backends import probe_images

_ROUNDING = 1e-5
_LEAST_ODDS = 2  # cells that ignore places give about 1; the vaguest layer of a trained ViT-B gives 2.4


def corner_probes(shape: tuple[int, ...], device: torch.device) -> Tensor:
    """A picture, then the same with another top right corner, then with another bottom left one."""
    probes = probe_images(shape, device)
    pictures = probes[:1].repeat(3, 1, 1, 1)
    for picture, corner in zip(pictures[1:], _corners(*shape[1:]), strict=True):
        picture[:, *corner] = (probes[2] + probes[3])[:, *corner]
    return pictures


def is_aligned(grids: Tensor) -> bool:
    """From a layer's (3, C, h, w) output for the `corner_probes`. One that never reacts passes."""
    changes = (grids[1:] - grids[0]).norm(dim=1)
    first, second = torch.where(changes > _ROUNDING * grids[0].norm(dim=0), changes, 0)
    lean = ((first - second) / (first + second)).nan_to_num().cpu()
    near_first, near_second = (lean[corner].flatten() for corner in _corners(*lean.shape))
    right, wrong = _pairs_above(near_first, near_second), _pairs_above(near_second, near_first)
    return right > _LEAST_ODDS * wrong or not lean.any()


def _corners(height: int, width: int) -> tuple[tuple[slice, slice], ...]:
    """Off the diagonal, so that a transposed grid shows up."""
    rows, columns = max(height // 2, 1), max(width // 2, 1)
    return (slice(rows), slice(-columns, None)), (slice(-rows, None), slice(columns))


def _pairs_above(values: Tensor, others: Tensor) -> int:
    return int(torch.searchsorted(others.sort().values, values.contiguous()).sum())
