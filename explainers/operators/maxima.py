"""Deep SHAP's rule for maxima (Lundberg and Lee, 2017).

A maximum that rose is credited to the input's winner, and one that fell to the reference's winner. That
element moved at least as far as the maximum did, so its multiplier Δy / Δx lies between 0 and 1.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from explainers.operators.graphs import family, operators
from explainers.operators.step import Pullback, Step, scale_by

POOLED_DIMENSIONS = {
    pool: count
    for count in (2, 3)
    for pool in operators(f"max_pool{count}d_with_indices adaptive_max_pool{count}d")
}
_MINIMA = operators("min amin minimum")


def _rose(step: Step) -> Tensor:
    """A minimum is the maximum of the negated values, so for it a fall counts as a rise."""
    y, y0 = step.actual.output, step.reference.output
    return y <= y0 if family(step.node) in _MINIMA else y >= y0


def _share(step: Step, winner_change: Tensor) -> Tensor:
    change = (step.actual.output - step.reference.output).reshape(winner_change.shape)
    return torch.where(winner_change == 0, 1, change / winner_change)


def max_pool(step: Step) -> Pullback:
    x, reference = step.ends()
    first = -POOLED_DIMENSIONS[family(step.node)]
    winners = torch.where(_rose(step), step.actual.result[1], step.reference.result[1]).flatten(first)
    change = (x - reference).flatten(first)
    share = _share(step, change.gather(-1, winners))
    shape, flat_shape = x.shape, change.shape

    def pullback(multipliers: Tensor) -> Sequence[Tensor]:
        credit = multipliers.flatten(first) * share
        return [credit.new_zeros(flat_shape).scatter_add_(-1, winners, credit).reshape(shape)]

    return pullback


def extreme_of_dimensions(step: Step) -> Pullback:
    x, reference = step.ends()
    chosen = step.actual.args[1] if len(step.actual.args) > 1 else []
    reduced = [chosen] if isinstance(chosen, int) else list(chosen or range(x.ndim))
    last = list(range(-len(reduced), 0))
    x, reference = x.movedim(reduced, last), reference.movedim(reduced, last)
    rows, reference_rows = x.flatten(last[0]), reference.flatten(last[0])

    find = torch.argmin if family(step.node) in _MINIMA else torch.argmax
    winners, reference_winners = find(rows, -1, keepdim=True), find(reference_rows, -1, keepdim=True)
    winners = torch.where(_rose(step).reshape(winners.shape), winners, reference_winners)
    share = _share(step, (rows - reference_rows).gather(-1, winners))
    shape, flat_shape = x.shape, rows.shape

    def pullback(multipliers: Tensor) -> Sequence[Tensor]:
        credit = multipliers.reshape(share.shape) * share
        return [
            credit.new_zeros(flat_shape).scatter_(-1, winners, credit).reshape(shape).movedim(last, reduced)
        ]

    return pullback


def extreme_of_pair(step: Step) -> Pullback:
    (a, a0), (b, b0) = step.ends(0), step.ends(1)
    sign = -1 if family(step.node) in _MINIMA else 1
    lead, reference_lead, rose = sign * (a - b), sign * (a0 - b0), _rose(step)
    deciding, other = torch.where(rose, lead, reference_lead), torch.where(rose, reference_lead, lead)
    # A tie goes to the other run's winner, so that the order of the arguments does not decide it.
    first_wins = torch.where(deciding == 0, other, deciding) >= 0
    share = _share(step, torch.where(first_wins, a - a0, b - b0))
    slopes = [share * first_wins, share * ~first_wins]
    return scale_by(*(slopes[position] for position in step.varying))
