"""How good a dictionary is (after Fel et al. 2023): its error, its sparsity and its stability."""

import numpy as np
import torch
from torch import Tensor

from explainers.concepts.dictionaries import Dictionary, learn
from explainers.engine.run import Run


def reconstruction(dictionary: Dictionary, pieces: Tensor) -> tuple[float, float]:
    """The relative ℓ2 error, and the share of codes that are zero."""
    codes = dictionary.fit_to(pieces)[0]
    error = (pieces - dictionary.decode(codes)).norm() / pieces.norm()
    return float(error), float((codes == 0).float().mean())


def likeness(first: Tensor, second: Tensor) -> float:
    """The mean cosine of two dictionaries' atoms, paired off one to one as well as can be."""
    from scipy.optimize import linear_sum_assignment

    cosines = (first @ second.T).abs().cpu().numpy()
    return float(cosines[linear_sum_assignment(cosines, maximize=True)].mean())


def stability(
    dictionary: Dictionary, pieces: Tensor, pictures: np.ndarray, seed: int, run: Run
) -> float | None:
    """The likeness of dictionaries learned from two halves of the pictures. None with too few pieces."""
    count, in_first = len(dictionary.atoms), np.isin(pictures, np.unique(pictures)[::2])
    halves = [pieces[torch.from_numpy(rows)] for rows in (in_first, ~in_first)]
    if min(map(len, halves)) < 2 * count:
        return None
    return likeness(*(learn(dictionary.kind, half, count, seed, run).atoms for half in halves))
