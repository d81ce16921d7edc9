"""Completeness and ConceptSHAP (Yeh et al. 2020): how well the class can be told from the concepts alone.

The paper fits a network from concept scores back to activations, in front of the frozen head. This fits a
ridge classifier of the class against the rest in place of both, anew for each set of concepts. That is an
approximation, and it can only understate the best accuracy.
"""

import itertools
import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explainers.engine.run import Run

_THRESHOLD = 0.2
_FOLDS = 5
_EXACT_UP_TO, _ORDERS = 10, 50
_RIDGE = 0.01


class Completeness:
    def __init__(self, cosines: Tensor, is_class: Tensor, model_says: Tensor, run: Run) -> None:
        """`cosines` is (pictures, places, concepts), between activations and atoms. The others are bools."""
        self._scores, self._is_class, self._run = cosines * (cosines > _THRESHOLD), is_class, run
        self._weights = torch.where(is_class, 0.5 / is_class.sum(), 0.5 / (~is_class).sum()).double()
        self._folds = torch.where(is_class, is_class.cumsum(0), (~is_class).cumsum(0)) % _FOLDS
        self.model_lead = self._lead(model_says)
        self._known: dict[frozenset[int], float] = {frozenset(): 0.0}

    def __call__(self, concepts: frozenset[int]) -> float:
        """(accuracy from these concepts − chance) / (the model's − chance), on held-out pictures."""
        if concepts not in self._known:
            self._run.check()
            self._known[concepts] = self._lead(self._held_out_answers(sorted(concepts))) / self.model_lead
        return self._known[concepts]

    def shapley(self, seed: int) -> np.ndarray:
        """Exact for up to ten concepts. Sampled orders keep the total, but not that duplicates tie."""
        count = self._scores.shape[2]
        values = np.zeros(count)
        if count > _EXACT_UP_TO:
            generator = np.random.default_rng(seed)
            for order in (generator.permutation(count).tolist() for _ in range(_ORDERS)):
                values[order] += (
                    np.diff([self(frozenset(order[:size])) for size in range(count + 1)]) / _ORDERS
                )
            return values
        for size in range(count):
            for known in map(frozenset, itertools.combinations(range(count), size)):
                for new in set(range(count)) - known:
                    values[new] += (self(known | {new}) - self(known)) / (count * math.comb(count - 1, size))
        return values

    def _lead(self, answers: Tensor) -> float:
        """Both sides count half, so chance is ½."""
        return float(self._weights @ (answers == self._is_class).double()) - 0.5

    def _held_out_answers(self, concepts: list[int]) -> Tensor:
        scores = functional.normalize(self._scores[..., concepts], dim=2)
        rows = torch.cat([scores.mean(1), scores.amax(1)], 1).double()
        rows = functional.pad((rows - rows.mean(0)) / rows.std(0).clamp(min=1e-6), (0, 1), value=1.0)
        fitted_on = (self._folds != torch.arange(_FOLDS)[:, None]) * self._weights
        weighted = rows.T * fitted_on[:, None]
        planes = torch.linalg.solve(
            weighted @ rows + _RIDGE * torch.eye(rows.shape[1]), weighted @ (2 * self._is_class.double() - 1)
        )
        return (rows * planes[self._folds]).sum(1) > 1e-9
