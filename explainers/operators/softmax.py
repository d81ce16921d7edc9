"""Softmax and its logarithms: the Jacobian averaged along the line, by Gauss–Legendre quadrature.

If a row's changes span a range r, its softmax has no pole within π/r of the line. The error of n nodes
then falls as exp(−2n·asinh(2π/r)), so each row gets the count that its own range calls for.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from explainers.errors import WhyscopeError
from explainers.operators.step import Pullback, Step

_TOLERANCE = 1e-6
_NODE_COUNTS = (4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1024, 2048)
_WIDEST_RANGES = [2 * math.pi / math.sinh(-math.log(_TOLERANCE) / (2 * count)) for count in _NODE_COUNTS]
_VALUES_AT_ONCE = {"cpu": 2**19}  # fits a processor's cache
_VALUES_AT_ONCE_ELSEWHERE = 2**24

# From probabilities (rows, nodes, size), node weights (rows, 1, nodes) and multipliers (rows, 1, size).
_Average = Callable[[Tensor, Tensor, Tensor], Tensor]


def softmax(step: Step) -> Pullback:
    def average(p: Tensor, weights: Tensor, g: Tensor) -> Tensor:
        plain, weighted = (torch.cat([weights, weights * (g @ p.mT)], 1) @ p).split(1, 1)
        return g * plain - weighted

    return _integrate(step, average)


def log_softmax(step: Step) -> Pullback:
    return _integrate(step, lambda p, weights, g: g - (weights @ p) * g.sum(-1, keepdim=True))


@functools.cache
def _gauss_legendre(count: int) -> np.ndarray:
    """Nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return np.stack([(nodes + 1) / 2, weights / 2])


def _integrate(step: Step, average: _Average) -> Pullback:
    dim = step.argument("dim")
    x, reference = step.ends()
    dtype = torch.promote_types(x.dtype, torch.float32)
    shape = x.movedim(dim, -1).shape

    def as_rows(tensor: Tensor) -> Tensor:
        return tensor.movedim(dim, -1).reshape(-1, 1, shape[-1]).to(dtype)

    start = as_rows(reference)
    change = (as_rows(x) - start).nan_to_num_(nan=0.0)  # a masked score is −∞ at both ends

    def pullback(multipliers: Tensor) -> list[Tensor]:
        g = as_rows(multipliers)
        result = torch.zeros_like(g)
        at_once = _VALUES_AT_ONCE.get(g.device.type, _VALUES_AT_ONCE_ELSEWHERE)
        for count, members in _rows_by_node_count(change, g):
            nodes, weights = torch.as_tensor(_gauss_legendre(count), dtype=dtype).to(g.device)
            for rows in members.split(max(1, at_once // (count * shape[-1]))):
                p = torch.addcmul(start[rows], nodes[:, None], change[rows]).softmax(-1)
                p = p.nan_to_num_(nan=0.0)  # attention gives a wholly masked row no weight
                result[rows] = average(p, weights.expand(len(rows), 1, count), g[rows])
        return [result.reshape(shape).movedim(-1, dim)]

    return pullback


def _rows_by_node_count(change: Tensor, multipliers: Tensor) -> list[tuple[int, Tensor]]:
    """Leaves out the rows that have no multipliers, such as all but the class token's in a last layer."""
    if change.is_meta:
        return [(_NODE_COUNTS[0], torch.arange(len(change), device=change.device))]
    ranges = (change.amax(-1) - change.amin(-1)).flatten()
    levels = torch.bucketize(ranges, ranges.new_tensor(_WIDEST_RANGES))
    levels = torch.where((multipliers != 0).any(-1).flatten(), levels, -1)
    if levels.max() == len(_NODE_COUNTS):
        raise WhyscopeError(
            f"DeepLIFT cannot follow this model's softmax, whose scores move by {float(ranges.max()):.3g} "
            "between the reference and the input. Check how the input is scaled, or use a nearer reference."
        )
    return [
        (_NODE_COUNTS[level], (levels == level).nonzero().flatten())
        for level in levels.unique().tolist()
        if level >= 0
    ]
