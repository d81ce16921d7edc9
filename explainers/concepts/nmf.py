"""Non-negative matrix factorisation, A ≈ U·W, by hierarchical alternating least squares."""

import torch
from torch import Tensor
from torch.nn import functional

from explainers.concepts.least_squares import descend, nnls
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


def nmf(rows: Tensor, count: int, seed: int, run: Run) -> Tensor:
    """The (count, C) atoms, from an NNDSVD start."""
    return _factorised(rows, *_start(rows, count, seed), None, run)


def sparse_semi_nmf(rows: Tensor, start: Tensor, price: float, run: Run) -> Tensor:
    """Atoms of any sign (Ding, Li and Jordan 2010) and of length 1, with a price on their amounts.

    Without the price, atoms that nearly cancel fit best. Every piece then holds much of them all, and all
    concepts show the same pieces.
    """
    atoms = functional.normalize(start, dim=1)
    return _factorised(rows, nnls(rows, atoms, price).T.contiguous(), atoms, price, run)


def _factorised(rows: Tensor, codes: Tensor, atoms: Tensor, price: float | None, run: Run) -> Tensor:
    error, signed = torch.inf, price is not None
    for done in range(1, _MOST_ROUNDS + 1):
        gram, products = codes @ codes.T, codes @ rows
        for _ in range(2):  # a sweep costs far less than the products
            descend(atoms, gram, products, signed)
        if signed:
            atoms = functional.normalize(atoms, dim=1)
        gram, products = atoms @ atoms.T, atoms @ rows.T - (price or 0)
        for _ in range(2):
            descend(codes, gram, products)
        if done % _ROUNDS_A_CHECK == 0:
            run.check()
            earlier, error = error, float(torch.addmm(rows, codes.T, atoms, alpha=-1).square_().sum())
            error += 2 * (price or 0) * float(codes.sum())
            if earlier - error <= _SETTLED * _ROUNDS_A_CHECK * error:
                break
    return atoms


def _start(rows: Tensor, count: int, seed: int) -> tuple[Tensor, Tensor]:
    """Of each singular pair, the sign whose positive parts weigh more (Boutsidis and Gallopoulos 2008)."""
    left, values, right = leading_directions(rows, count, seed)
    left, right = left.T * values.sqrt()[:, None], right * values.sqrt()[:, None]

    def weight(sign: int) -> Tensor:
        return (sign * left).relu().norm(dim=1) * (sign * right).relu().norm(dim=1)

    signs = torch.where(weight(1) >= weight(-1), 1, -1)[:, None]
    return (signs * left).relu().contiguous(), (signs * right).relu()
