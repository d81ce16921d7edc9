"""From a model's logits to its scores: competing classes, independent labels, or plain quantities."""

from typing import Literal

import torch
from torch import Tensor

Link = Literal["softmax", "sigmoid", "none"]


def scores_of(logits: Tensor, link: Link) -> Tensor:
    """Classes lie along the last axis."""
    return logits.softmax(-1) if link == "softmax" else logits.sigmoid() if link == "sigmoid" else logits


def log_odds(logits: Tensor, index: int, link: Link) -> Tensor:
    """(N,), for one class of (N, K) logits."""
    if link != "softmax":
        return logits[:, index]
    return logits[:, index] - torch.cat([logits[:, :index], logits[:, index + 1 :]], 1).logsumexp(1)
