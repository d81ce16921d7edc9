"""The process's resident memory: at ten times the masks, and over many explanations."""

import itertools
from collections.abc import Iterator
from typing import Any

import whyscope as ws
from benchmarks.measure import Line, peak_memory
from whyscope.inputs.samples import SAMPLES
from whyscope.model import Model

MASKS = 400
ROUND: tuple[tuple[str, dict[str, Any]], ...] = (
    ("rise", {"masks": 48}),
    ("deeplift", {}),
    ("shap", {"evaluations": 40}),
    ("gradcam", {}),
    ("integrated_gradients", {"steps": 4}),
)


def measure(model: Model) -> Iterator[Line]:
    few, many = (_peak(model, "cat", "rise", masks=masks, tolerance=0) for masks in (MASKS, 10 * MASKS))
    yield _growth(f"Peak memory at {MASKS} and {10 * MASKS:,} masks", few, many, 0.10)

    def one_round(sample: str, seed: int) -> float:
        return max(_peak(model, sample, method, seed=seed, **options) for method, options in ROUND)

    # The first round traces and imports, which happens once.
    peaks = list(map(one_round, itertools.cycle(SAMPLES), range(11)))[1:]
    yield _growth(
        "Peak memory in the first and last 10 of 50 explanations", max(peaks[:2]), max(peaks[-2:]), 0.03
    )


def _peak(model: Model, sample: str, method: str, **options: Any) -> float:
    with peak_memory() as peak:
        ws.explain(model, SAMPLES[sample].photo().image, method, **options)
    return peak()


def _growth(what: str, before: float, after: float, allowed: float) -> Line:
    growth = after / before - 1
    return Line(
        what,
        f"{before:,.0f} and {after:,.0f} MB ({growth:+.1%})",
        f"at most {allowed:+.0%}",
        growth <= allowed,
    )
