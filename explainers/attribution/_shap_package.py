"""Partition and Kernel SHAP through the shap package.

The package only ever sees rows of region switches. Pictures are made from them on the model's device.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from explainers.attribution._switches import SwitchedModel, doubling_budgets
from explainers.declare.estimate import Estimate, completeness, root_mean_square, sampling_error
from explainers.engine.seeding import global_randomness
from explainers.errors import WhyscopeError
from explainers.features.image import Baseline, Regions, describe_baseline
from explainers.game import Game, Output

_FINEST_GRID = 32
_FIRST_BUDGET = 30

# How many masks shap asks for at once decides which regions it splits next, so this never follows the
# engine's batch size. Ten is the package's own default.
_PARTITION_BATCH = 10


def partition_shap(game: Game, evaluations: int, baseline: Baseline, output: Output) -> Iterator[Estimate]:
    """Owen values over recursive halves of the picture, down to a grid of 32 × 32 cells."""
    game.run.begin("Starting SHAP")
    from shap import PartitionExplainer

    rows, columns = (min(side, _FINEST_GRID) for side in game.features.shape)
    if rows * columns < 2:
        raise WhyscopeError("Partition SHAP needs an input of two pixels or more.")
    regions, masker = game.features.cells(rows, columns), _Halves(rows, columns)
    game.run.begin("Splitting regions", evaluations)
    model = SwitchedModel(game, regions, baseline, output)
    for budget in doubling_budgets(_FIRST_BUDGET, evaluations):
        with global_randomness(game.seed) as pause:
            explainer = PartitionExplainer(partial(model, pause=pause), masker)
            found = explainer(
                np.ones((1, regions.count)), max_evals=budget, batch_size=_PARTITION_BATCH, silent=True
            )
        yield _estimate(
            model, regions, found.values[0], baseline, output, algorithm="partition", samples=budget
        )


def kernel_shap(
    game: Game, evaluations: int, superpixels: int, baseline: Baseline, output: Output
) -> Iterator[Estimate]:
    """Shapley values of superpixels. They are exact once the budget covers every subset."""
    game.run.begin("Starting SHAP")
    from shap import KernelExplainer

    regions = game.features.superpixels(superpixels)
    subsets, least = 2**regions.count - 2, 4 * regions.count
    if evaluations < min(least, subsets):
        raise WhyscopeError(
            f"Kernel SHAP needs at least {min(least, subsets)} evaluations for {regions.count} superpixels, "
            f"not {evaluations}. Raise evaluations or lower superpixels."
        )
    game.run.begin("Scoring superpixels", min(evaluations, subsets))
    model = SwitchedModel(game, regions, baseline, output)
    for budget in [least, evaluations] if 2 * least <= min(evaluations, subsets) else [evaluations]:
        game.run.expected = max(game.run.expected, game.run.done + min(budget, subsets))
        with global_randomness(game.seed) as pause, warnings.catch_warnings(action="ignore"):
            explainer = KernelExplainer(partial(model, pause=pause), np.zeros((1, regions.count)))
            # The package's default penalty would zero all but ten regions.
            shares = explainer.shap_values(np.ones(regions.count), nsamples=budget, l1_reg=False, silent=True)
        errors = np.zeros(regions.count) if budget >= subsets else _standard_errors(explainer, model, shares)
        values, error = (regions.share_out(torch.from_numpy(numbers)) for numbers in (shares, errors))
        trust = sampling_error(values, root_mean_square(error), min(budget, subsets))
        yield _estimate(
            model, regions, shares, baseline, output, algorithm="kernel", superpixels=regions.count, **trust
        )


def _standard_errors(explainer: Any, model: SwitchedModel, shares: np.ndarray) -> np.ndarray:
    """The sandwich estimate for the constrained regression, with a subset and its complement as one draw."""
    used = explainer.nsamplesAdded
    switches, weights = explainer.maskMatrix[:used], explainer.kernelWeights[:used]
    residuals = model(switches) - model.base_value - switches @ shares
    design = switches - switches.mean(1, keepdims=True)  # the sum of the shares is fixed, not fitted
    influence = (design * (weights * residuals)[:, None]) @ np.linalg.pinv(
        design.T * weights @ design, rcond=1e-9
    )
    _, pair = np.unique(switches == switches[:, :1], axis=0, return_inverse=True)
    by_pair = np.zeros((pair.max() + 1, len(shares)))
    np.add.at(by_pair, pair.ravel(), influence)
    freedom = max(len(by_pair) - len(shares) + 1, 1)
    return np.sqrt((by_pair**2).sum(0) * len(by_pair) / freedom)


def _estimate(
    model: SwitchedModel,
    regions: Regions,
    shares: np.ndarray,
    baseline: Baseline,
    output: Output,
    **diagnostics: Any,
) -> Estimate:
    values = regions.share_out(torch.from_numpy(shares))
    return Estimate(
        values=values,
        meaning=f"A region's share of the change in the {output} is spread evenly over its pixels.",
        output=output,
        baseline=describe_baseline(baseline),
        base_value=model.base_value,
        diagnostics={**diagnostics, **completeness(values, model.full_value, model.base_value)},
    )


class _Halves:
    """A shap masker that passes the switches through, with a tree that halves the longer side of a grid."""

    def __init__(self, rows: int, columns: int) -> None:
        self.shape = (1, rows * columns)
        merges: list[tuple[int, int, int, int]] = []

        def build(cells: np.ndarray) -> int:
            if cells.size == 1:
                return int(cells.item())
            axis = int(cells.shape[1] > cells.shape[0])
            first, second = map(build, np.split(cells, [cells.shape[axis] // 2], axis))
            merges.append((first, second, 0, cells.size))
            return rows * columns + len(merges) - 1

        build(np.arange(rows * columns).reshape(rows, columns))
        self.clustering = np.array(merges, dtype=float)

    def __call__(self, kept: np.ndarray, whole: np.ndarray) -> np.ndarray:
        return (whole * kept)[None]
