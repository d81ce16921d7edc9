"""Spearman's correlation, as a dot product."""

import torch
from torch import Tensor


def standard_ranks(values: Tensor) -> Tensor:
    """Centred, of length 1 and shaped like `values`. Ties share a rank, and equal values give zeros."""
    _, group, sizes = values.flatten().unique(return_inverse=True, return_counts=True)
    ranks = (sizes.cumsum(0) - sizes / 2).double()[group]
    centred = ranks - ranks.mean()
    return torch.nn.functional.normalize(centred, dim=0).view(values.shape)
