"""Layer, group and instance norm: y = c / s, for a centred row c and its deviation s = √(mean(c²) + eps).

The quotient rule gives Δy = (Δc − ȳ·Δs) / s̄, and Δs = mean(c̄·Δc) / s̄, where a bar is the mean of the two
runs. Both are exact. Averaging the Jacobian along the line is exact too, but a flat reference has s = √eps,
where the Jacobian spikes. That inflates the multipliers at every layer, until float32 cannot add them up.
"""

import math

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
    c, c0 = (_centred(end.reshape(-1, row_size)) for end in step.ends())
    s, s0 = ((rows.square().mean(-1, keepdim=True) + eps).sqrt() for rows in (c, c0))
    mean_s, mean_c, mean_y = (s + s0) / 2, (c + c0) / 2, (c / s + c0 / s0) / 2

    def pullback(multipliers: Tensor) -> list[Tensor]:
        g = (multipliers if weight is None else multipliers * weight).reshape(-1, row_size) / mean_s
        through_s = mean_c * ((g * mean_y).mean(-1, keepdim=True) / mean_s)
        return [_centred(g - through_s).reshape(multipliers.shape)]

    return pullback


def _centred(rows: Tensor) -> Tensor:
    rows = rows.to(torch.promote_types(rows.dtype, torch.float32))
    return rows - rows.mean(-1, keepdim=True)
