"""RISE's masks: random grids, enlarged bilinearly and cropped at a random shift.

Enlarging and cropping are linear along each side, so a mask is A[shift] · grid · B[shift]ᵀ. That gives
sums of masks, and their exact covariance, from the small grids alone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

# With five more components a side than cells, under 0.1% of the masks' variance is left out.
_SPARE_COMPONENTS = 5
_MOST_COMPONENTS = 20
_DRAWN_AT_ONCE = 1024


class _Side:
    def __init__(self, length: int, cells: int, device: torch.device) -> None:
        cell = math.ceil(length / cells)
        units = torch.eye(cells, dtype=torch.float64)[None]
        enlarged = functional.interpolate(units, size=(cells + 1) * cell, mode="linear")[0].T
        self._exact = torch.stack([enlarged[shift : shift + length] for shift in range(cell)])
        self.windows = self._exact.float().to(device)  # (shifts, length, cells)

    @cached_property
    def components(self) -> tuple[Tensor, Tensor, Tensor]:
        """Directions (length, m), their variances (m,), and each shift's cells in them (shifts, m, cells)."""
        shifts, _, cells = self._exact.shape
        stacked = self._exact.transpose(0, 1).flatten(1) / math.sqrt(shifts)
        directions, sizes, _ = torch.linalg.svd(stacked, full_matrices=False)
        kept = min(cells + _SPARE_COMPONENTS, _MOST_COMPONENTS, int((sizes > 1e-6 * sizes[0]).sum()))
        return directions[:, :kept], sizes[:kept].square(), directions[:, :kept].T @ self._exact


@dataclass(frozen=True)
class Masks:
    grids: Tensor  # (N, cells, cells) of 0 and 1
    shifts: Tensor  # (N, 2)
    family: "MaskFamily"

    def __len__(self) -> int:
        return len(self.grids)

    def __getitem__(self, rows: slice) -> Self:
        return replace(self, grids=self.grids[rows], shifts=self.shifts[rows])

    def to(self, device: torch.device) -> Self:
        return replace(self, grids=self.grids.to(device), shifts=self.shifts.to(device))

    def render(self) -> Tensor:
        """(N, H, W). The masks must be on the family's device."""
        down, across = (
            self.family.down.windows[self.shifts[:, 0]],
            self.family.across.windows[self.shifts[:, 1]],
        )
        return down @ self.grids.float() @ across.transpose(1, 2)

    def centred_mean(self, weights: Tensor) -> Tensor:
        """The mean of weight · (mask − p), summed on the family's device without making a single mask."""
        down, across = self.family.down.windows, self.family.across.windows
        masks, weights = self.to(down.device), (weights / len(self)).to(down)
        by_shift = down.new_zeros(len(down) * len(across), *self.grids.shape[1:])
        centred = (masks.grids - self.family.keep) * weights[:, None, None]
        by_shift.index_add_(0, masks.shifts[:, 0] * len(across) + masks.shifts[:, 1], centred)
        return torch.einsum("ahi,abij,bwj->hw", down, by_shift.unflatten(0, (len(down), -1)), across)

    def coordinates(self) -> Tensor:
        """(N, components) on the CPU: each centred mask along the family's principal components."""
        down, across = self.family.down.components[2], self.family.across.components[2]
        centred = self.grids.double() - self.family.keep
        return (down[self.shifts[:, 0]] @ centred @ across[self.shifts[:, 1]].transpose(1, 2)).flatten(1)


class MaskFamily:
    def __init__(self, shape: tuple[int, int], cells: int, keep: float, device: torch.device) -> None:
        self.cells, self.keep = cells, keep
        self.down, self.across = (_Side(length, cells, device) for length in shape)

    def draw(self, count: int, generator: torch.Generator) -> Masks:
        """Independent masks, as in the paper. Like all draws they are made on the CPU."""
        return self._from_uniform(
            count, lambda rows: torch.rand(rows, self.cells**2 + 2, generator=generator)
        )

    def draw_evenly(self, count: int, seed: int, *, paired: bool) -> Masks:
        """From a scrambled Sobol sequence: each mask is distributed as the paper's, but they overlap less.

        With `paired`, each odd mask is the complement of the one before, which needs p = ½.
        """
        sequence = torch.quasirandom.SobolEngine(self.cells**2 + 2, scramble=True, seed=seed)
        masks = self._from_uniform(
            count // (1 + paired), lambda rows: sequence.draw(rows, dtype=torch.float64)
        )
        if not paired:
            return masks
        grids = torch.stack([masks.grids, 1 - masks.grids], 1).flatten(0, 1)
        return Masks(grids, masks.shifts.repeat_interleave(2, 0), self)

    def _from_uniform(self, count: int, uniform: Callable[[int], Tensor]) -> Masks:
        choices = torch.tensor([len(self.down.windows), len(self.across.windows)])
        grids, shifts = [], []
        for start in range(0, count, _DRAWN_AT_ONCE):
            drawn = uniform(min(_DRAWN_AT_ONCE, count - start))
            grids.append((drawn[:, 2:] < self.keep).to(torch.uint8).view(-1, self.cells, self.cells))
            shifts.append((drawn[:, :2].double() * choices).long().minimum(choices - 1))
        return Masks(torch.cat(grids), torch.cat(shifts), self)

    @cached_property
    def variances(self) -> Tensor:
        """Of the coordinates, which are uncorrelated."""
        return self.keep * (1 - self.keep) * torch.kron(self.down.components[1], self.across.components[1])

    def picture(self, coordinates: Tensor) -> Tensor:
        down, across = self.down.components[0], self.across.components[0]
        return down @ coordinates.view(down.shape[1], -1) @ across.T

    def beyond_components(self, picture: Tensor) -> Tensor:
        return picture - self.picture(
            (self.down.components[0].T @ picture @ self.across.components[0]).flatten()
        )
