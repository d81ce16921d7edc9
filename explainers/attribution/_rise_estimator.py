"""A low-variance estimate of E[f] and Cov(f, mask), from which RISE's map follows.

Most of the plain average's noise is chance in the masks, whose distribution is known. So a stand-in for
the model is fitted to the scores, its covariance with the masks is worked out without calling the model,
and only what the stand-in misses is left to the sample. The stand-in has two parts:

- a sigmoid of a linear fit to the log-odds, which follows a probability's bend;
- a linear fit to what that leaves.

Both are ridge regressions on the masks' principal components. The penalty fades as the sample grows, and
what lies beyond the components is averaged plainly, so the limit is the paper's map for any model.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from explainers.attribution._rise_masks import Masks

_PENALTIES = torch.logspace(-2, 2.5, 19, dtype=torch.float64)  # in units of the largest variance
_STEEPNESSES = torch.linspace(0, 1.5, 7, dtype=torch.float64)
_FREE_MASKS_AT_ONCE = 2048


@dataclass(frozen=True)
class Moments:
    mean: float
    covariance: Tensor  # (H, W)
    misses: Tensor  # each draw's leave-one-out residual, whose size sets the error

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(self.mean - other.mean, self.covariance - other.covariance, self.misses - other.misses)


class Estimator:
    """For the masks scored so far. `free` masks are from the same family, and the model never sees them."""

    def __init__(self, masks: Masks, free: Masks, paired: bool) -> None:
        self._masks, self._free, self._family, self._paired = masks, free, masks.family, paired
        coordinates = (masks[::2] if paired else masks).coordinates()
        self._centre = torch.zeros_like(coordinates[0]) if paired else coordinates.mean(0)
        self._left, self._sizes, self._right = torch.linalg.svd(
            coordinates - self._centre, full_matrices=False
        )
        penalties = _PENALTIES[:, None] * self._family.variances.max()
        self._kept = self._sizes.square() / (self._sizes.square() + penalties)
        self._gains = self._sizes / (self._sizes.square() + penalties)
        self._slack = 1 - self._kept @ self._left.square().T - (0 if paired else 1 / len(masks))

    def of_scores(self, scores: Tensor) -> Moments:
        slopes, misses = self._ridge(scores)
        beyond = self._family.beyond_components(self._masks.centred_mean(self._each(misses)).cpu().double())
        inside = self._family.picture(self._family.variances * slopes)
        return Moments(float(scores.mean() - slopes @ self._centre), inside + beyond, misses)

    def of_probabilities(self, log_odds: Tensor) -> Moments:
        direction, misses = self._ridge(log_odds)
        # Each mask's place along the direction, as the other masks predict it: its own score would overfit.
        places = self._each(self._draws(log_odds) - misses) + direction @ self._centre
        probabilities = log_odds.sigmoid()
        offsets = _offsets_that_match(float(probabilities.mean()), _STEEPNESSES[:, None] * places)
        leftovers = probabilities - (offsets[:, None] + _STEEPNESSES[:, None] * places).sigmoid()
        best = min(
            range(len(leftovers)), key=lambda row: float(self._ridge(leftovers[row])[1].square().sum())
        )
        rest = self.of_scores(leftovers[best])
        mean, covariance = self._of_sigmoid(float(offsets[best]), _STEEPNESSES[best] * direction)
        return Moments(mean + rest.mean, covariance + rest.covariance, rest.misses)

    def error(self, moments: Moments) -> float:
        """The covariance's standard error, as a root mean square over the pixels."""
        mask_variance = float(self._family.variances.sum()) / moments.covariance.numel()
        return math.sqrt(mask_variance * float(moments.misses.square().mean()) / len(moments.misses))

    def _draws(self, values: Tensor) -> Tensor:
        """One number an independent draw. Half a pair's difference holds all that covaries with its masks."""
        return (values[0::2] - values[1::2]) / 2 if self._paired else values - values.mean()

    def _each(self, draws: Tensor) -> Tensor:
        return torch.stack([draws, -draws], 1).flatten() if self._paired else draws

    def _ridge(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Slopes and leave-one-out residuals, at the penalty that makes those smallest."""
        draws = self._draws(values)
        along = self._left.T @ draws
        misses = (draws - (self._kept * along) @ self._left.T) / self._slack
        best = misses.square().sum(1).argmin()
        return (self._gains[best] * along) @ self._right, misses[best]

    def _of_sigmoid(self, offset: float, direction: Tensor) -> tuple[float, Tensor]:
        """Its straight part's moments are exact. Only its bend is averaged, over the free masks."""
        starts = range(0, len(self._free), _FREE_MASKS_AT_ONCE)
        places = torch.cat(
            [self._free[at : at + _FREE_MASKS_AT_ONCE].coordinates() @ direction for at in starts]
        )
        values = (offset + places).sigmoid()
        spread = float(places.var())
        slope = float(torch.stack([places, values]).cov()[0, 1]) / spread if spread > 0 else 0.0
        bend = values - slope * places
        straight = self._family.picture(slope * self._family.variances * direction)
        return float(bend.mean()), straight + self._free.centred_mean(bend - bend.mean()).cpu().double()


def _offsets_that_match(mean: float, places: Tensor) -> Tensor:
    """For each row, by bisection, the a at which sigmoid(a + place) has that mean."""
    low, high = (places.new_full((len(places),), bound) for bound in (-200, 200))
    for _ in range(40):
        middle = (low + high) / 2
        above = (middle[:, None] + places).sigmoid().mean(1) > mean
        low, high = torch.where(above, low, middle), torch.where(above, middle, high)
    return (low + high) / 2
