"""Non-negative matrix factorisation, A ≈ U·W, by hierarchical alternating least squares from an NNDSVD start.

Semi-NMF (Ding, Li and Jordan 2010) lets W have any sign, for activations that do.
"""

import torch
from torch import Tensor

from explainers.concepts.least_squares import descend
from explainers.engine.run import Run

_MOST_ROUNDS, _ROUNDS_A_CHECK = 400, 10
_SETTLED = 2e-5  # of the squared error, gained between two checks


def leading_directions(rows: Tensor, count: int, seed: int) -> tuple[Tensor, Tensor, Tensor]:
    """A randomised SVD: U (N, count), the singular values, and Vᵀ (count, C)."""
    generator = torch.Generator().manual_seed(seed)
    basis = torch.randn(rows.shape[1], min(count + 10, *rows.shape), generator=generator).to(rows)
    for _ in range(5):
        basis = torch.linalg.qr(rows.T @ torch.linalg.qr(rows @ basis).Q).Q
    left, values, right = torch.linalg.svd(rows @ basis, full_matrices=False)
    return left[:, :count], values[:count], right[:count] @ basis.T


def nmf(rows: Tensor, count: int, seed: int, run: Run, signed: bool = False) -> Tensor:
    """The (count, C) atoms."""
    codes, atoms = _start(rows, count, seed, signed)
    error = torch.inf
    for done in range(1, _MOST_ROUNDS + 1):
        gram, products = codes @ codes.T, codes @ rows
        for _ in range(2):  # a sweep costs far less than the products
            descend(atoms, gram, products, signed)
        gram, products = atoms @ atoms.T, atoms @ rows.T
        for _ in range(2):
            descend(codes, gram, products)
        if done % _ROUNDS_A_CHECK == 0:
            run.check()
            earlier, error = error, float(torch.addmm(rows, codes.T, atoms, alpha=-1).square_().sum())
            if earlier - error <= _SETTLED * _ROUNDS_A_CHECK * error:
                break
    return atoms


def _start(rows: Tensor, count: int, seed: int, signed: bool) -> tuple[Tensor, Tensor]:
    """Of each singular pair, the sign whose positive parts weigh more (Boutsidis and Gallopoulos 2008)."""
    left, values, right = leading_directions(rows, count, seed)
    left, right = left.T * values.sqrt()[:, None], right * values.sqrt()[:, None]

    def weight(sign: int) -> Tensor:
        return (sign * left).relu().norm(dim=1) * (1 if signed else (sign * right).relu().norm(dim=1))

    signs = torch.where(weight(1) >= weight(-1), 1, -1)[:, None]
    return (signs * left).relu().contiguous(), signs * right if signed else (signs * right).relu()
