"""Comparing methods over many inputs: who beats the controls, and who agrees with whom."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explainers.faithfulness.correlation import standard_ranks
from explainers.faithfulness.verdict import Verdict, paired_verdict

BLIND = ("centre", "edges")  # photos put their subject in the middle, and give it edges
_AGREEMENT_GRID = 14


def map_agreement(maps: Sequence[Tensor]) -> np.ndarray:
    """Spearman's correlation between each pair, on a coarse grid where grainy and smooth maps can meet."""
    grid = tuple(min(side, _AGREEMENT_GRID) for side in maps[0].shape)
    cells = functional.adaptive_avg_pool2d(torch.stack(list(maps)), grid)  # type: ignore[arg-type]
    return _correlations(cells.flatten(1))


def metric_agreement(leads: np.ndarray) -> np.ndarray:
    """Spearman's correlation between the orders in which metrics put the methods. From (metrics, methods)."""
    return _correlations(torch.from_numpy(leads))


def leads_all(lead: np.ndarray, others: Sequence[np.ndarray], seed: int) -> bool:
    """Whether a method leads its controls by more than each of the others leads its own. NaN is left out."""
    gaps = [(lead - other)[np.isfinite(lead - other)] for other in others]
    return all(paired_verdict(gap, seed)[1] == "better" for gap in gaps if len(gap))


def recommended(order: Sequence[str], standings: Mapping[str, Sequence[tuple[Verdict, bool]]]) -> str | None:
    """The first that beats every control on at least half of the metrics, and is worse than random on none.

    `standings` has, for each faithfulness metric, the verdict and whether the method `leads_all` of `BLIND`.
    """
    for method in order:
        own = standings.get(method, ())
        wins = sum(verdict == "better" and beats for verdict, beats in own)
        if own and 2 * wins >= len(own) and all(verdict != "worse" for verdict, _ in own):
            return method
    return None


def best_first(leads: np.ndarray) -> np.ndarray:
    """Methods by their mean place over the metrics, from (metrics, methods). The first metric breaks ties."""
    from scipy.stats import rankdata

    known = np.nan_to_num(leads, nan=-np.inf)
    return np.lexsort((-known[0], rankdata(-known, axis=1).mean(0)))


def _correlations(rows: Tensor) -> np.ndarray:
    ranks = torch.stack([standard_ranks(row) for row in rows])
    return (ranks @ ranks.T).clamp(-1, 1).numpy()
