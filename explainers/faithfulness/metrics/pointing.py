"""The pointing game (Zhang et al. 2016), with no margin around the object."""

from explainers.faithfulness.candidates import Candidates
from explainers.faithfulness.declare import Scores, Trial, metric


@metric(
    "pointing",
    title="Pointing game",
    summary="Whether the map's highest value lies on the marked object.",
    paper="Zhang et al. 2016",
    lower_is_better=False,
    aspect="location",
    needs_region=True,
    advice="Controls often hit a large object too, so this says more for a data set than for one picture.",
    order=10,
)
def pointing(trial: Trial, candidates: Candidates) -> Scores:
    """Where several pixels tie for the highest value, the share of them that hit."""
    assert trial.region is not None
    peaks = candidates.importance == candidates.importance.max()
    return Scores((peaks & trial.region).sum((1, 2)).double() / peaks.sum((1, 2)))
