"""The Rescale rule (Shrikumar, Greenside and Kundaje, 2017): the multiplier of y = f(x) is Δy / Δx."""

import torch
from torch import Tensor

from explainers.operators.graphs import aten, family, operators
from explainers.operators.step import Pullback, Step, scale_by

_PIECEWISE_LINEAR = operators(
    "relu leaky_relu _prelu_kernel hardtanh clamp clamp_min clamp_max abs softshrink"
)
_CURVED = operators("sigmoid tanh gelu silu mish elu celu softplus hardswish hardsigmoid erf atan")

ACTIVATIONS = _PIECEWISE_LINEAR | _CURVED
ELEMENTWISE = ACTIVATIONS | operators("exp expm1 log log1p log2 log10 sqrt rsqrt reciprocal pow sin cos")


def rescale(step: Step) -> Pullback:
    x, reference = step.ends(step.varying[0])
    return scale_by(slope(step, reference, x, step.reference.output, step.actual.output))


def slope(step: Step, start: Tensor, end: Tensor, at_start: Tensor, at_end: Tensor) -> Tensor:
    """The slope of the step's function between two points, given its values there."""
    if family(step.node) is aten.relu:
        # Equal to Δy / Δx in every case, with no subtraction to lose digits in.
        return (at_start + at_end).div_(start.abs().add_(end.abs())).nan_to_num_(nan=0.0)

    with torch.enable_grad():
        midpoint = ((start + end) / 2).expand_as(at_end).requires_grad_()
        (gradient,) = torch.autograd.grad(step.operator()(midpoint).sum(), midpoint)

    # A tiny Δy is mostly rounding error. So the gradient stands in wherever it explains Δy to within that
    # error, which no fixed threshold on Δx can tell. Curved activations round at the scale of 1 even near 0.
    run, rise = end - start, at_end - at_start
    magnitude = at_start.abs() + at_end.abs() + (1 if family(step.node) in _CURVED else 0)
    explained = (gradient * run - rise).abs() <= 2 * torch.finfo(rise.dtype).eps * magnitude
    return torch.where(explained | (run == 0), gradient.nan_to_num(0, 0, 0), rise / run)
