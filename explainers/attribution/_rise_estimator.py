"""A low-variance estimate of E[f] and Cov(f, mask), from which RISE's map follows.

Most of the plain average's noise is chance in the masks, whose covariance is known. So the scores are
regressed on the masks' principal components, and the slopes are multiplied by that covariance.

The regression is a ridge whose penalty fades as the sample grows, and what lies beyond the components is
averaged plainly, so the limit is the paper's map for any model.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from explainers.attribution._rise_masks import Masks

_PENALTIES = torch.logspace(-2, 2.5, 19, dtype=torch.float64)  # in units of the largest variance


@dataclass(frozen=True)
class Moments:
    mean: float
    covariance: Tensor  # (H, W)
    misses: Tensor  # each draw's leave-one-out residual, whose size sets the error

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(self.mean - other.mean, self.covariance - other.covariance, self.misses - other.misses)


class Estimator:
    """For the masks scored so far."""

    def __init__(self, masks: Masks, paired: bool) -> None:
        self._masks, self._family, self._paired = masks, masks.family, paired
        coordinates = (masks[::2] if paired else masks).coordinates()
        self._centre = torch.zeros_like(coordinates[0]) if paired else coordinates.mean(0)
        self._left, sizes, self._right = torch.linalg.svd(coordinates - self._centre, full_matrices=False)
        penalties = _PENALTIES[:, None] * self._family.variances.max()
        self._kept = sizes.square() / (sizes.square() + penalties)
        self._gains = sizes / (sizes.square() + penalties)
        self._slack = 1 - self._kept @ self._left.square().T - (0 if paired else 1 / len(masks))

    def of_scores(self, scores: Tensor) -> Moments:
        return self._moments(scores, *self._ridge(self._draws(scores)))

    def of_probabilities(self, log_odds: Tensor) -> Moments:
        """Log-odds are far more nearly linear in the masks, so their slopes are the first guess."""
        direction, unexplained = self._ridge(self._draws(log_odds))
        # Each mask's place along the direction, as the other masks predict it: its own score would overfit.
        places = self._draws(log_odds) - unexplained
        draws = self._draws(log_odds.sigmoid())
        gain = draws @ places / places.square().sum().clamp_min(1e-300)
        correction, misses = self._ridge(draws - gain * places)
        return self._moments(log_odds.sigmoid(), gain * direction + correction, misses)

    def error(self, moments: Moments) -> float:
        """The covariance's standard error, as a root mean square over the pixels.

        It errs high: it takes the draws as independent, and gives the penalty no credit.
        """
        mask_variance = float(self._family.variances.sum()) / moments.covariance.numel()
        return math.sqrt(mask_variance * float(moments.misses.square().mean()) / len(moments.misses))

    def _moments(self, scores: Tensor, slopes: Tensor, misses: Tensor) -> Moments:
        each = torch.stack([misses, -misses], 1).flatten() if self._paired else misses
        beyond = self._family.beyond_components(self._masks.centred_mean(each).cpu().double())
        inside = self._family.picture(self._family.variances * slopes)
        return Moments(float(scores.mean() - slopes @ self._centre), inside + beyond, misses)

    def _draws(self, values: Tensor) -> Tensor:
        """One number a draw. Half a pair's difference holds all that covaries with its masks."""
        return (values[0::2] - values[1::2]) / 2 if self._paired else values - values.mean()

    def _ridge(self, draws: Tensor) -> tuple[Tensor, Tensor]:
        """Slopes and leave-one-out residuals, at the penalty that makes those smallest."""
        along = self._left.T @ draws
        misses = (draws - (self._kept * along) @ self._left.T) / self._slack
        best = misses.square().sum(1).argmin()
        return (self._gains[best] * along) @ self._right, misses[best]
