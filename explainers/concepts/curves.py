"""Concept deletion and insertion: is the order of importance better than a random order?"""

import math
from dataclasses import dataclass

import numpy as np
import torch

from explainers.concepts.game import ConceptGame
from explainers.faithfulness.candidates import CONTROLS


@dataclass(frozen=True)
class Curves:
    """Each is (1 + controls, concepts + 1): the class's mean probability, for the given order first."""

    deletion: np.ndarray
    insertion: np.ndarray
    pictures: int


def concept_curves(game: ConceptGame, seed: int) -> Curves:
    """The game's concepts are in their order of importance."""
    count, generator = game.concepts, np.random.default_rng(seed)
    orders = {tuple(range(count)): None}
    while len(orders) < min(1 + CONTROLS, math.factorial(count)):
        orders[tuple(generator.permutation(count).tolist())] = None
    is_among_first = np.argsort(list(orders))[:, None] < np.arange(count + 1)[:, None]
    settings = np.stack([~is_among_first, is_among_first])
    distinct, places = np.unique(settings.reshape(-1, count), axis=0, return_inverse=True)
    scores = game.within_budget(len(distinct)).scores(torch.from_numpy(distinct).float(), probability=True)
    deletion, insertion = scores.mean(0).numpy()[places].reshape(settings.shape[:3])
    return Curves(deletion, insertion, len(scores))


def areas(curves: np.ndarray) -> np.ndarray:
    return np.trapezoid(curves, dx=1 / (curves.shape[1] - 1))
