"""Partition SHAP against the shap package, and DeepLIFT against Captum, both on the eager model."""

import warnings
from collections.abc import Iterator
from statistics import median

import numpy as np
import torch

from benchmarks.measure import Line, seconds, timed
from whyscope.inputs.samples import SAMPLES
from whyscope.model import Model
from whyscope.request import Request

EVALUATIONS = 500


def partition_shap(model: Model) -> Iterator[Line]:
    import shap

    request = Request.build(model, SAMPLES["coffee"].photo(), "shap", None, 0, {"evaluations": EVALUATIONS})
    image = request.prediction.seen.tensor.permute(1, 2, 0).numpy()[None]

    def logit(images: np.ndarray) -> np.ndarray:
        batch = (
            torch.from_numpy(images).permute(0, 3, 1, 2).to(model.engine.device, torch.float32).contiguous()
        )
        with torch.no_grad():
            return model.engine.module(batch)[:, request.target.index].cpu().numpy()

    peer = shap.PartitionExplainer(logit, shap.maskers.Image(0, image.shape[1:]))
    # Both compile their inner loops on first use, which is not timed.
    peer(image, max_evals=20, silent=True)
    timed(Request.build(model, SAMPLES["coffee"].photo(), "shap", None, 0, {"evaluations": 20}))

    def theirs_once() -> float:
        return seconds(lambda: peer(image, max_evals=EVALUATIONS, silent=True))

    theirs, ours = map(median, zip(*[(theirs_once(), timed(request).seconds) for _ in range(3)], strict=True))
    speed = f"{theirs / ours:.2f} times as fast ({ours:.1f} s against {theirs:.1f} s)"
    yield Line(
        f"Partition SHAP against shap, {EVALUATIONS} evaluations", speed, "2 times", theirs / ours >= 2
    )


def deeplift(model: Model) -> Iterator[Line]:
    from captum.attr import DeepLift

    request = Request.build(model, SAMPLES["coffee"].photo(), "deeplift", None, 0, {})
    image, peer = (
        request.prediction.seen.tensor[None].to(model.engine.device),
        DeepLift(model.engine.private_copy()),
    )

    def captum() -> None:
        with warnings.catch_warnings(action="ignore"):
            peer.attribute(image.clone().requires_grad_(), target=request.target.index).cpu()

    rounds = [(seconds(captum), timed(request).seconds) for _ in range(22)][1:]  # the first one traces
    theirs, ours = map(median, zip(*rounds, strict=True))
    ratio = f"{ours / theirs:.2f} times its time ({1000 * ours:.0f} ms against {1000 * theirs:.0f} ms)"
    yield Line("DeepLIFT against Captum", ratio, "at most 1.5", ours / theirs <= 1.5)
