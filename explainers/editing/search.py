"""The least of a picture that keeps a class, or whose removal changes it.

Trying every set of regions is out of reach, so the search is greedy. No single region of its answer can be
spared, but a smaller answer may exist elsewhere.
"""

import math
from collections.abc import Callable

import numpy as np

# (N, regions) bools of what is kept, to the class's lead over its strongest rival. Above 0, it is the answer.
Leads = Callable[[np.ndarray], np.ndarray]

_DROPPED_A_ROUND = 0.25


def least_to_keep(leads: Leads, regions: int) -> np.ndarray | None:
    """What is kept, or None if the class wins with no set that was tried.

    It sheds the regions that are missed least, down to one, and prunes the smallest set that held.
    """
    chosen, best = np.ones(regions, bool), None
    while True:
        if leads(chosen[None])[0] > 0:
            best = chosen.copy()
        members = np.flatnonzero(chosen)
        if len(members) == 1:
            return None if best is None else _pruned(leads, best)
        spared = (-leads(_each_flipped(chosen, members))).argsort(kind="stable")
        chosen[members[spared[: math.ceil(_DROPPED_A_ROUND * (len(members) - 1))]]] = False


def least_to_change(leads: Leads, regions: int) -> np.ndarray | None:
    """What is kept, or None if the class wins with every set that was tried."""
    removed = _grown(lambda sets: -leads(~sets), regions)
    return None if removed is None else ~_pruned(lambda sets: -leads(~sets), removed)


def expected_passes(regions: int) -> int:
    return round(regions * (1 / _DROPPED_A_ROUND + 1.5))


def _grown(score: Leads, regions: int) -> np.ndarray | None:
    """Adds the regions that help most, a few more each round, until the set holds."""
    chosen = np.zeros(regions, bool)
    while score(chosen[None])[0] <= 0:
        others = np.flatnonzero(~chosen)
        if not len(others):
            return None
        helpful = (-score(_each_flipped(chosen, others))).argsort(kind="stable")
        chosen[others[helpful[: 1 + chosen.sum() // 2]]] = True
    return chosen


def _pruned(score: Leads, chosen: np.ndarray) -> np.ndarray:
    while len(members := np.flatnonzero(chosen)):
        smaller = _each_flipped(chosen, members)
        scores = score(smaller)
        if scores.max() <= 0:
            break
        chosen = smaller[scores.argmax()]
    return chosen


def _each_flipped(chosen: np.ndarray, among: np.ndarray) -> np.ndarray:
    return chosen ^ np.eye(len(chosen), dtype=bool)[among]
