"""Deletion beside Quantus's pixel flipping on the eager model: the same curves, and the time for them."""

import warnings
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from benchmarks.measure import Line, seconds
from explainers.engine.run import Run
from explainers.faithfulness.declare import STEPS, find_metric
from explainers.game import Target
from whyscope.evaluation.case import Case, Rules
from whyscope.inputs.samples import SAMPLES
from whyscope.model import Model

TURNS = 9
_ROUNDING = 1e-4


def measure(model: Model) -> Iterator[Line]:
    predictions = [model.predict(sample.photo()) for sample in SAMPLES.values()]
    x = np.stack([prediction.seen.tensor.numpy() for prediction in predictions])
    targets = np.array([prediction.logits.argmax() for prediction in predictions])
    maps = np.stack([_without_ties(x.shape[2:], seed) for seed in range(len(x))])

    def ours() -> np.ndarray:
        """The map's own curve, as Quantus draws no controls."""
        cases = (
            Case.of(model, prediction, Target(int(target)), values, Rules(controls=0))
            for prediction, target, values in zip(predictions, targets, maps, strict=True)
        )
        return np.array([case.judge(find_metric("deletion"), Run()).curve for case in cases])

    theirs = partial(_pixel_flipping, model, x, targets, maps)
    gap = float(np.abs(ours()[:, 1:] - theirs(1)).max())  # Quantus leaves out the untouched picture
    yield Line(
        "Deletion curves against Quantus's, largest gap", f"{gap:.1e}", "at most 1e-4", gap <= _ROUNDING
    )

    batch_sizes = (1, len(x))
    turns = [(seconds(ours), *(seconds(partial(theirs, size)) for size in batch_sizes)) for _ in range(TURNS)]
    own, *peer = (median(times) / len(x) for times in zip(*turns, strict=True))
    speed = (
        f"{min(peer) / own:.2f} times as fast ({1000 * own:.0f} ms against {1000 * min(peer):.0f} ms a curve)"
    )
    yield Line(f"Deletion against Quantus, {STEPS} steps", speed, "2 times", min(peer) / own >= 2)


def _pixel_flipping(
    model: Model, x: np.ndarray, targets: np.ndarray, maps: np.ndarray, batch_size: int
) -> Any:
    import quantus

    flipping = quantus.PixelFlipping(
        features_in_step=x[0].size // STEPS, normalise=False, perturb_baseline=0.0, disable_warnings=True
    )
    # It counts each channel of a pixel in a step, but checks the step against the pixels alone.
    flipping.custom_preprocess = lambda **_: None
    given = {"x_batch": x, "y_batch": targets, "a_batch": maps[:, None], "batch_size": batch_size}
    with warnings.catch_warnings(action="ignore"):
        return np.array(
            flipping(model.engine.module, **given, softmax=True, channel_first=True, device=model.device)
        )


def _without_ties(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """A smooth map's ranks, since the two break ties differently."""
    from scipy.ndimage import gaussian_filter

    smooth = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 20)
    return smooth.argsort(axis=None).argsort().reshape(shape).astype(np.float32)
