"""Rules for products, quotients and lengths.

A quadratic's gradient is linear, so its average along a line is the gradient at the midpoint. For a·b
that gives a the share Δa·(b + b⁰)/2, which is also its Shapley value.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from explainers.operators.step import Pullback, Step, scale_by


def _midpoints(step: Step) -> list[Tensor]:
    return [torch.add(*step.ends(position)).div_(2) for position in step.varying]


def quadratic(step: Step) -> Pullback:
    operator, midpoints = step.operator(), _midpoints(step)

    def pullback(multipliers: Tensor) -> Sequence[Tensor]:
        with torch.enable_grad():
            leaves = [midpoint.detach().requires_grad_() for midpoint in midpoints]
            return torch.autograd.grad(operator(*leaves), leaves, multipliers)

    return pullback


def root_of_quadratic(step: Step) -> Pullback:
    """A Euclidean length or a standard deviation: Δy = Δ(y²) / (y + y⁰), and y² is quadratic."""
    total = step.actual.output + step.reference.output
    share = torch.where(total > 0, 2 * step.operator()(*_midpoints(step)) / total, 0)
    at_midpoint = quadratic(step)
    return lambda multipliers: at_midpoint(multipliers * share)


def quotient(step: Step) -> Pullback:
    """The product rule for a = y·b, solved for Δy = (Δa − ȳ·Δb) / b̄. It stays small if one b is near 0."""
    (a, a0), (b, b0) = step.ends(0), step.ends(1)
    mean_y, mean_b = (step.actual.output + step.reference.output) / 2, (b + b0) / 2
    solved = [1 / mean_b, -mean_y / mean_b]
    # Where b changes sign b̄ may vanish, so there y is taken as the product of a and 1 / b.
    as_product = [(1 / b + 1 / b0) / 2, -(a + a0) / 2 / b / b0]
    same_sign = b.sign() == b0.sign()
    return scale_by(*(torch.where(same_sign, solved[at], as_product[at]) for at in step.varying))
