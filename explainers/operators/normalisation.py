"""Layer, group and instance norm: the Jacobian averaged along the line from the reference to the input.

The average is taken in closed form. Quadrature would miss the spike, of width √eps, where the line passes
a row of equal values, and a flat reference often starts on one.

Write a centred row on the line as p + u·e, where e is the unit direction and p is perpendicular to it,
with ⟨a, b⟩ = mean(a·b). Its deviation is s = √(h² + u²) with h² = ⟨p, p⟩ + eps, and the Jacobian takes g to
g/s − (p + u·e)·⟨p + u·e, g⟩/s³. So only the means of 1/s, 1/s³, u/s³ and u²/s³ over u are needed.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from explainers.operators.step import Pullback, Step


def layer_norm(step: Step) -> Pullback:
    size = math.prod(step.argument("normalized_shape"))
    return _normalise(step, size, step.argument("weight"), step.argument("eps"))


def group_norm(step: Step) -> Pullback:
    size = step.argument("C") // step.argument("group") * step.argument("HxW")
    return _normalise(step, size, _by_channel(step), step.argument("eps"))


def instance_norm(step: Step) -> Pullback:
    """Also batch norm that uses the statistics of a batch of one, which is how torch computes it."""
    x = step.actual.args[0]
    return _normalise(step, math.prod(x.shape[2:]), _by_channel(step), step.actual.args[-1])


def _by_channel(step: Step) -> Tensor | None:
    weight = step.argument("weight")
    return None if weight is None else weight.reshape(-1, *[1] * (step.actual.output.ndim - 2))


def _normalise(step: Step, row_size: int, weight: Tensor | None, eps: float) -> Pullback:
    x, reference = step.ends()
    jacobian = _mean_jacobian(
        _centred(reference.reshape(-1, row_size)), _centred(x.reshape(-1, row_size)), eps
    )

    def pullback(multipliers: Tensor) -> list[Tensor]:
        weighted = multipliers if weight is None else multipliers * weight
        return [_centred(jacobian(weighted.reshape(-1, row_size))).reshape(multipliers.shape)]

    return pullback


def _centred(rows: Tensor) -> Tensor:
    rows = rows.to(torch.promote_types(rows.dtype, torch.float32))
    return rows - rows.mean(-1, keepdim=True)


def _inner(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).mean(-1, keepdim=True)


def _mean_jacobian(start: Tensor, end: Tensor, eps: float) -> Callable[[Tensor], Tensor]:
    # The direction does not matter, and p keeps more digits when taken from the shorter end.
    swap = _inner(start, start) > _inner(end, end)
    start, end = torch.where(swap, end, start), torch.where(swap, start, end)
    change = end - start
    length = _inner(change, change).sqrt()
    moved = length > 0
    e = torch.where(moved, change / length, 0)
    u0 = _inner(start, e)
    u1 = u0 + length
    p = start - u0 * e
    h2 = _inner(p, p) + eps
    s0, s1 = (h2 + u0**2).sqrt(), (h2 + u1**2).sqrt()

    # sinh(asinh(u1/h) − asinh(u0/h)) / length, in whichever form subtracts no like terms.
    k = torch.where(u0 * u1 > 0, (u0 + u1) / (u1 * s0 + u0 * s1), (u1 * s0 - u0 * s1) / (h2 * length))
    k = torch.where(moved, k, 1 / s0)
    mean_1_s = torch.where(moved, torch.asinh(k * length) / length, k)
    mean_1_s3 = k / (s0 * s1)
    mean_u_s3 = (u0 + u1) / ((s0 + s1) * s0 * s1)
    mean_u2_s3 = mean_1_s - h2 * mean_1_s3

    def apply(g: Tensor) -> Tensor:
        along_p, along_e = _inner(p, g), _inner(e, g)
        return (
            g * mean_1_s
            - p * (mean_1_s3 * along_p + mean_u_s3 * along_e)
            - e * (mean_u_s3 * along_p + mean_u2_s3 * along_e)
        )

    return apply
