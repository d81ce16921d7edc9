"""Default RISE: how close it comes to the converged map, and how much sooner than the paper's recipe."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from statistics import mean, median

import numpy as np
import torch

from benchmarks.measure import Line, seconds, timed
from benchmarks.paper_rise import plain_average
from benchmarks.photos import converged_map, ten_photos
from whyscope.inputs.images import read_photo
from whyscope.model import Model
from whyscope.request import Request

PAPER_MASKS, TIMED_MASKS = 4000, 400


def measure(model: Model) -> Iterator[Line]:
    print("Converged maps take up to half an hour the first time, and are then cached.", file=sys.stderr)
    converged = {photo: converged_map(model, photo) for photo in ten_photos()}
    requests = [Request.build(model, read_photo(photo), "rise", None, 0, {}) for photo in converged]
    paper_recipe = _paper_recipe(requests[0])
    # In turns, so that both meet the same drift in the machine's speed.
    rounds = [
        (seconds(partial(paper_recipe, TIMED_MASKS // len(requests))), timed(each)) for each in requests
    ]
    paper, runs = (
        sum(theirs for theirs, _ in rounds) * PAPER_MASKS / TIMED_MASKS,
        [ours for _, ours in rounds],
    )

    matches = [
        float(np.corrcoef(run.result.values.ravel(), truth.ravel())[0, 1])
        for run, truth in zip(runs, converged.values(), strict=True)
    ]
    masks = [int(str(run.result.diagnostics["samples"])) for run in runs]
    for photo, match, count in zip(converged, matches, masks, strict=True):
        print(f"{photo.name}: {match:.3f} with {count} masks", file=sys.stderr)
    times, first = [run.seconds for run in runs], max(run.seconds_to_first for run in runs)

    yield Line("RISE: correlation, median", f"{median(matches):.3f}", "0.97", median(matches) >= 0.97)
    yield Line("RISE: correlation, worst photo", f"{min(matches):.3f}", "0.95", min(matches) >= 0.95)
    yield Line("RISE: masks scored", f"mean {mean(masks):.0f}, from {min(masks)} to {max(masks)}")
    speed = f"{paper / mean(times):.1f} times as fast ({mean(times):.1f} s against {paper:.0f} s)"
    yield Line("RISE: mean time against the paper's", speed, "15 times", paper / mean(times) >= 15)
    yield Line(
        "RISE: slowest and fastest photo", f"{paper / max(times):.1f} and {paper / min(times):.1f} times"
    )
    share = f"1/{paper / first:.0f} of the paper's time ({first:.2f} s)"
    yield Line("RISE: first picture, worst photo", share, "1/60", first <= paper / 60)


def _paper_recipe(request: Request) -> Callable[[int], object]:
    """Scores so many masks on the eager model, at whichever batch size suits it best here."""
    engine, image = request.model.engine, request.prediction.seen.tensor

    def score(images: torch.Tensor) -> torch.Tensor:
        with torch.no_grad():
            return engine.module(images.to(engine.device)).softmax(1)[:, request.target.index].cpu()

    def run(count: int, batch: int) -> torch.Tensor:
        return plain_average(score, image, count, 0, batch)

    best = min(
        (2, 4, 8, 10, 20, 40), key=lambda batch: min(seconds(partial(run, 40, batch)) for _ in range(2))
    )
    return partial(run, batch=best)
