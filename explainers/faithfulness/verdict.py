"""From scores to a word: better than random, worse, or inconclusive."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from explainers.faithfulness.candidates import CONTROLS

Verdict = Literal["better", "inconclusive", "worse"]

FEWEST_INPUTS = 10  # with fewer, resampling gives intervals that are far too narrow
_ROUNDING = 1e-5  # equal inputs in different batches score this differently, as a share of the score
_LEAST_LEAD = 0.005  # enough inputs make any gap certain, also one that shows as 0.00
_RESAMPLES = 2000
_DRAWS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Standing:
    beaten: int
    beaten_by: int
    verdict: Verdict


def leads(value: np.ndarray | float, controls: np.ndarray, lower_is_better: bool) -> np.ndarray:
    """How much better the value is than each control, and 0 where that is only rounding."""
    lead = (controls - value) if lower_is_better else (value - controls)
    return np.where(np.abs(lead) > _ROUNDING * np.maximum(np.abs(value), np.abs(controls)), lead, 0.0)


def standing(value: float, controls: np.ndarray, lower_is_better: bool) -> Standing:
    """A map without meaning is as likely to take each of the 20 places, so 1 in 20 is called better."""
    lead = leads(value, controls, lower_is_better)
    beaten, beaten_by = int((lead > 0).sum()), int((lead < 0).sum())
    verdict: Verdict = (
        "better" if beaten == CONTROLS else "worse" if beaten_by == CONTROLS else "inconclusive"
    )
    return Standing(beaten, beaten_by, verdict)


def resampled_interval(values: np.ndarray, seed: int) -> tuple[float, float]:
    """The 95% interval of a mean over inputs.

    Plain percentiles are too narrow for few inputs, so they are widened as Student's t widens the normal's.
    """
    from scipy import stats

    count = len(values)
    if count < 2:
        return float(values.mean()), float(values.mean())
    generator = np.random.default_rng(seed)
    rows = max(_DRAWS_AT_ONCE // count, 1)
    means = np.concatenate(
        [
            values[generator.integers(count, size=(min(rows, _RESAMPLES - start), count))].mean(1)
            for start in range(0, _RESAMPLES, rows)
        ]
    )
    tail = stats.norm.cdf(stats.t.ppf(0.025, count - 1) * np.sqrt(count / (count - 1)))
    low, high = np.quantile(means, [tail, 1 - tail])
    return float(low), float(high)


def verdict_of(lead: tuple[float, float]) -> Verdict:
    return "better" if lead[0] > 0 else "worse" if lead[1] < 0 else "inconclusive"


def paired_verdict(lead: np.ndarray, seed: int) -> tuple[tuple[float, float], Verdict]:
    """From each input's lead over its own control."""
    interval = resampled_interval(lead, seed)
    is_telling = len(lead) >= FEWEST_INPUTS and abs(lead.mean()) >= _LEAST_LEAD
    return interval, verdict_of(interval) if is_telling else "inconclusive"
