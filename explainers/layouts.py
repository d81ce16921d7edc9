"""Telling from its shape whether a layer's output lies on a grid over the picture, and along which axes."""

import math
from typing import Literal

import torch
from torch import nn

Layout = Literal["channels_first", "channels_last", "tokens"]
Grid = tuple[int, int]
Reading = tuple[Layout, int, Grid]  # the number is the channels

_MOST_LEADING_TOKENS = 8  # class, distillation and register tokens come before the patches
_CHANNELS_FIRST = (nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d, nn.AvgPool2d)


class ShapeReader:
    """Reads outputs in the order that they were made, since a later grid follows from an earlier one."""

    def __init__(self, picture: Grid, outputs: list[tuple[nn.Module, torch.Size]]) -> None:
        self._picture = picture
        self._grids = {picture}
        self._permutes = any(
            len(shape) == 4 and type(module) in (nn.Linear, nn.LayerNorm) for module, shape in outputs
        )

    def read(self, module: nn.Module, shape: torch.Size) -> Reading | None:
        reading = None
        if len(shape) == 4:
            reading = self._as_map(module, shape)
        elif len(shape) == 3:
            reading = self._as_tokens(shape)
        if reading is not None:
            self._grids.add(reading[2])
        return reading

    def _as_map(self, module: nn.Module, shape: torch.Size) -> Reading | None:
        first: Reading = ("channels_first", shape[1], (shape[2], shape[3]))
        last: Reading = ("channels_last", shape[3], (shape[1], shape[2]))
        if self._is_attention(first[2]):
            return None
        if isinstance(module, _CHANNELS_FIRST):
            return first if self._is_proportioned(first[2]) or self._is_trimmed(first[2]) else None
        fitting = [reading for reading in (first, last) if reading[2] in self._grids]
        fitting = fitting or [reading for reading in (first, last) if self._is_proportioned(reading[2])]
        if len(fitting) == 2 and self._permutes:
            return None  # either axis could be the channels, and a wrong guess would still draw a map
        return fitting[0] if fitting else None

    def _as_tokens(self, shape: torch.Size) -> Reading | None:
        halves = {(math.ceil(height / 2), math.ceil(width / 2)) for height, width in self._grids}
        for grid in sorted(self._grids | halves, reverse=True):
            if has_a_token_a_cell(grid, shape[1]):
                return "tokens", shape[2], grid
        return None

    def _is_attention(self, grid: Grid) -> bool:
        """Tokens by tokens is square too, and may well be smaller than the picture."""
        by_tokens = grid[0] == grid[1] and any(has_a_token_a_cell(known, grid[0]) for known in self._grids)
        return by_tokens and grid not in self._grids

    def _is_proportioned(self, grid: Grid) -> bool:
        """Like the picture, to within the rounding of one side."""
        (height, width), (rows, columns) = self._picture, grid
        slack = 0 if height == width else max(height, width)
        fits = rows * columns > 1 and rows <= height and columns <= width
        return fits and abs(rows * width - columns * height) <= slack

    def _is_trimmed(self, grid: Grid) -> bool:
        """A convolution without padding takes as much off both sides, which skews an oblong's proportions."""
        (height, width), (rows, columns) = self._picture, grid
        return 1 < rows <= height and 1 < columns <= width and 1 / 2 < rows * width / (columns * height) < 2


def has_a_token_a_cell(grid: Grid, tokens: int) -> bool:
    return math.prod(grid) > 1 and 0 <= tokens - math.prod(grid) <= _MOST_LEADING_TOKENS
