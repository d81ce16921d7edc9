"""Which curves count as climbing back."""

import pytest

from tests.store.test_database import FIXTURES
from whyscope.evaluation.outcomes import decode
from whyscope.findings import findings_of
from whyscope.findings.roar_leaks import climbs_back

STORED = decode((FIXTURES / "outcomes-v1" / "text_roar.json").read_bytes())


def experiment(scores, mode="roar", repeats=2, reach=0.03):
    """Of two classes, at 0, 25, 50 and 100% removed."""
    own = {
        "accuracy": tuple((score,) * repeats for score in scores),
        "intervals": tuple((score - reach, score + reach) for score in scores),
        "verdict": "worse",
    }
    curve = STORED.curves[0].model_copy(update=own)
    return STORED.model_copy(update={"mode": mode, "curves": (curve, STORED.curves[1])}), curve


@pytest.mark.parametrize(
    ("scores", "more", "climbs"),
    [
        ((1, 0.5, 0.9, 0.5), {}, True),
        ((1, 0.5, 0.9, 0.5), {"mode": "recursive"}, True),
        ((1, 0.9, 0.7, 0.5), {}, False),
        ((1, 0.6, 0.7, 0.5), {}, False),  # by under five points between the intervals
        ((1, 0.5, 0.9, 0.5), {"reach": 0.2}, False),
        ((1, 0.1, 0.3, 0.5), {}, False),  # back to a guess, and no further
        ((1, 0.5, 0.9, 0.5), {"repeats": 1}, False),
        ((1, 0.5, 0.9, 0.5), {"mode": "kar"}, False),
        ((1, 0.5, 0.9, 0.5), {"mode": "masked"}, False),
    ],
)
def test_only_a_clear_rise_above_a_guess_counts(scores, more, climbs):
    assert climbs_back(*experiment(scores, **more)) is climbs


def test_the_headline_blames_the_leak():
    (finding,) = findings_of(experiment((1, 0.5, 0.9, 0.5))[0])
    assert finding.headline == "No method beats a random ranking, but their masks give the class away"
