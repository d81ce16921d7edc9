"""Non-negative least squares for many rows at once, and its derivative."""

import torch
from torch import Tensor

_ROUNDS, _SWEEPS = 40, 10
_ROWS_AT_ONCE = 8192


def descend(codes: Tensor, gram: Tensor, products: Tensor, signed: bool = False) -> Tensor:
    """A sweep of exact coordinate steps on ‖A − codesᵀ·W‖, in place. `codes` is (R, N), as is W·Aᵀ."""
    lengths = gram.diagonal().clamp(min=torch.finfo(gram.dtype).tiny)
    gram, products = gram / lengths[:, None], products / lengths[:, None]
    for atom, row in enumerate(codes):
        row += products[atom] - gram[atom] @ codes
        if not signed:
            row.clamp_(min=0)
    return codes


def nnls(rows: Tensor, atoms: Tensor, price: float = 0.0) -> Tensor:
    """(N, R) codes of 0 or more, for (N, C) rows and (R, C) atoms. Each unit of code costs `price`."""
    gram = atoms @ atoms.T
    return torch.cat([_solved(gram, part @ atoms.T - price) for part in rows.split(_ROWS_AT_ONCE)])


def nnls_jacobian(codes: Tensor, atoms: Tensor) -> Tensor:
    """(R, C): how one row's codes move with it, by differentiating the conditions that make them optimal.

    Atoms in use satisfy W_S·(a − W_Sᵀ·u_S) = 0, so ∂u_S/∂a = (W_S·W_Sᵀ)⁻¹·W_S. The others stay at 0.
    """
    used = codes > 0
    return torch.linalg.solve(_restricted(atoms @ atoms.T, used), atoms * used[:, None])


def _solved(gram: Tensor, products: Tensor) -> Tensor:
    """Coordinate descent finds which atoms a row uses, and a linear system then gives its exact codes."""
    codes, open_rows = torch.zeros_like(products), torch.arange(len(products), device=products.device)
    slack = 100 * torch.finfo(gram.dtype).eps * products.abs().amax(1, keepdim=True)
    for _ in range(_ROUNDS):
        own, guess = products[open_rows], codes[open_rows].T.contiguous()
        for _ in range(_SWEEPS):
            descend(guess, gram, own.T)
        used = guess.T > 0
        exact = torch.linalg.solve(_restricted(gram, used), own * used)
        is_optimal = ((exact >= 0) & (used | (own - exact @ gram <= slack[open_rows]))).all(1)
        codes[open_rows] = torch.where(is_optimal[:, None], exact, guess.T)
        if not len(open_rows := open_rows[~is_optimal]):
            break
    return codes


def _restricted(gram: Tensor, used: Tensor) -> Tensor:
    """The Gram matrix of the atoms in use, and the identity elsewhere. Equal atoms leave it solvable."""
    ridge = 2 * torch.finfo(gram.dtype).eps * gram.diagonal()
    return gram * (used[..., :, None] & used[..., None, :]) + torch.diag_embed(torch.where(used, ridge, 1))
