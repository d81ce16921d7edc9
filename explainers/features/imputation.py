"""ROAD's fill (Rong et al. 2022): each removed pixel is the weighted mean of its eight neighbours."""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor

_SIDE, _DIAGONAL = 1 / 6, 1 / 12
_NOISE = 0.01


def imputation_noise(shape: torch.Size, generator: torch.Generator) -> Tensor:
    """ROAD adds this to the filled pixels, whose smoothness would otherwise mark them out."""
    return _NOISE * torch.randn(shape, generator=generator)


def impute(x: Tensor, removed: Tensor) -> Tensor:
    """`x` is (C, H, W), and `removed` (H, W) bool. At least one pixel must stay."""
    from scipy.sparse.linalg import splu

    holes = np.flatnonzero(removed.cpu().numpy())
    if not len(holes):
        return x
    pixels = x.flatten(1).T.cpu().double().numpy().copy()
    pixels[holes] = 0
    equations = _laplacian(*removed.shape)[holes]
    # The system is symmetric and positive definite, so it needs no pivoting.
    factors = splu(
        equations[:, holes].tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    pixels[holes] = factors.solve(-(equations @ pixels))
    return torch.from_numpy(pixels.T).reshape(x.shape).to(x).contiguous()


@functools.lru_cache(maxsize=4)
def _laplacian(height: int, width: int) -> Any:
    """A row says: the pixel, times its neighbours' total weight, equals their weighted sum."""
    from scipy import sparse

    def beside(size: int) -> Any:
        return sparse.eye_array(size, k=1) + sparse.eye_array(size, k=-1) if size > 1 else 0 * same(1)

    same = sparse.eye_array
    sides = sparse.kron(beside(height), same(width)) + sparse.kron(same(height), beside(width))
    weights = _SIDE * sides + _DIAGONAL * sparse.kron(beside(height), beside(width))
    laplacian = sparse.csr_array(sparse.diags_array(weights.sum(1)) - weights)
    laplacian.eliminate_zeros()
    return laplacian
