"""LIME (Ribeiro, Singh and Guestrin 2016): a weighted ridge regression of the score on superpixel switches.

It uses the kernel of the authors' image code, and keeps every superpixel where the paper selects a few.
Captum's own default, a lasso on raw pixel distances, zeroes nearly all values.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from explainers.attribution._switches import SwitchedModel, doubling_budgets
from explainers.declare.estimate import Estimate, root_mean_square, sampling_error
from explainers.declare.method import Cost, Needs, method
from explainers.declare.options import Options, baseline_option, option, output_option
from explainers.features.image import Baseline, describe_baseline
from explainers.game import Game, Output

_KERNEL_WIDTH = 0.25
_FIRST_BUDGET = 30


class LimeOptions(Options):
    samples: int = option(1000, "Random subsets of superpixels to score.", low=60, high=50_000)
    superpixels: int = option(50, "About how many regions the picture is cut into.", low=2, high=500)
    baseline: Baseline = baseline_option()
    output: Output = output_option("probability")


@method(
    "lime",
    title="LIME",
    summary="Fits a linear model to the scores of pictures with random superpixels removed.",
    paper="Ribeiro, Singh and Guestrin 2016",
    signed=True,
    cost=Cost.HUNDREDS_OF_PASSES,
    needs=Needs.SCORES,
)
def lime(game: Game, options: LimeOptions) -> Iterator[Estimate]:
    regions = game.features.superpixels(options.superpixels)
    game.run.begin("Scoring superpixels", options.samples)
    model = SwitchedModel(game, regions, options.baseline, options.output)
    switches = (torch.rand(options.samples, regions.count, generator=game.generator()) < 0.5).float()
    for budget in doubling_budgets(_FIRST_BUDGET, options.samples):
        drawn = switches[:budget]
        weights = _fit(model, drawn)
        values = regions.paint(weights)
        disagreement = regions.paint(_fit(model, drawn[0::2]) - _fit(model, drawn[1::2]))
        yield Estimate(
            values=values,
            meaning=f"Each value is what the pixel's superpixel adds to the {options.output}, in the fit.",
            output=options.output,
            baseline=describe_baseline(options.baseline),
            base_value=model.base_value,
            diagnostics={
                "superpixels": regions.count,
                "fit": _explained_variance(model, drawn, weights),
                **sampling_error(values, root_mean_square(disagreement) / 2, budget),
            },
        )


def _closeness(switches: Tensor) -> Tensor:
    """The kernel on the cosine distance to the whole picture, which is 1 − √(share kept)."""
    distance = 1 - switches.float().mean(-1).sqrt()
    return torch.exp(-0.5 * (distance / _KERNEL_WIDTH) ** 2)


def _fit(model: SwitchedModel, switches: Tensor) -> Tensor:
    from captum._utils.models.linear_model import SkLearnRidge
    from captum.attr import Lime

    rows = iter(switches.long()[:, None])
    explainer = Lime(
        lambda kept: torch.from_numpy(model(kept.numpy())),
        interpretable_model=SkLearnRidge(alpha=1.0),
        similarity_func=lambda _whole, _changed, kept, **_: _closeness(kept),
        perturb_func=lambda _whole, **_: next(rows),
    )
    whole = torch.ones(1, switches.shape[1])
    return explainer.attribute(whole, baselines=0, n_samples=len(switches), perturbations_per_eval=256)[0]


def _explained_variance(model: SwitchedModel, switches: Tensor, weights: Tensor) -> float:
    scores, closeness = model(switches.numpy()), _closeness(switches).numpy()
    missed, whole = (
        float(np.cov(series, aweights=closeness))
        for series in (scores - (switches @ weights).numpy(), scores)
    )
    return 1 - missed / whole if whole > 0 and math.isfinite(missed) else 1.0
