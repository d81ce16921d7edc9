"""A network that trains in seconds on a CPU."""

import math

from torch import nn

_WIDTHS = (16, 32, 64)
_LARGEST_DENSE = 16 * 16  # pixels. Below this a picture has too few places for convolutions to share
_LEAST_GRID = 8


def is_dense(shape: tuple[int, int, int]) -> bool:
    return shape[1] * shape[2] <= _LARGEST_DENSE


def small_network(shape: tuple[int, int, int], classes: int) -> nn.Module:
    """Stored weights are loaded into this, so another design needs another function."""
    if is_dense(shape):
        return nn.Sequential(
            nn.Flatten(),
            nn.Linear(math.prod(shape), 96),
            nn.ReLU(),
            nn.Linear(96, 64),
            nn.ReLU(),
            nn.Linear(64, classes),
        )
    halvings = max(round(math.log2(max(shape[1:]) / _LEAST_GRID)), 1)
    widths = [_WIDTHS[min(depth, len(_WIDTHS) - 1)] for depth in range(halvings)]
    last = min(2 * widths[-1], _WIDTHS[-1])
    layers: list[nn.Module] = []
    for before, after, stride in zip([shape[0], *widths], [*widths, last], [2] * halvings + [1], strict=True):
        layers += [nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(last, classes))
