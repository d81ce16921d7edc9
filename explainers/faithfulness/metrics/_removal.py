"""Scoring an input with its top-ranked pixels removed, or with only those kept."""

from collections.abc import Sequence

import torch
from torch import Tensor

from explainers.faithfulness.candidates import Candidates
from explainers.faithfulness.declare import Trial


def pixel_counts(shares: Sequence[float], pixels: int) -> Tensor:
    return (torch.tensor(shares, dtype=torch.float64) * pixels).round().long()


def kept(ranks: Tensor, count: Tensor | int, only_top: bool) -> Tensor:
    return (ranks < count if only_top else ranks >= count).float()


def input_at(trial: Trial, ranks: Tensor, share: float, only_top: bool) -> Tensor:
    keep = kept(ranks, round(share * ranks.numel()), only_top).to(trial.game.engine.device)
    return trial.game.features.keeping(keep[None], trial.reference)[0]


def probabilities(trial: Trial, candidates: Candidates, counts: Tensor, only_top: bool) -> Tensor:
    """(candidates, counts). With no pixel or every pixel, all candidates agree, so that is scored once."""
    device, pixels = trial.game.engine.device, candidates.ranks[0].numel()
    owners = torch.arange(len(candidates))[:, None] * ((counts > 0) & (counts < pixels))
    distinct, place = (owners * (pixels + 1) + counts).unique(return_inverse=True)
    ranks, owner, count = (t.to(device) for t in (candidates.ranks, distinct // (pixels + 1), distinct))
    count = (count % (pixels + 1)).int()[:, None, None]
    trial.game.run.expected = len(distinct)
    scores = trial.scores(
        len(distinct), lambda rows: kept(ranks[owner[rows]], count[rows], only_top), "probability"
    )
    return scores[place]
