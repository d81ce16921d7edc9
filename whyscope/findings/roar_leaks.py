"""The two signs that a removal itself tells the retrained model the answer."""

import math

import numpy as np

from whyscope.evaluation.outcomes import AnyRoar, Curve, TableCurve, TableRoar

_LEAST = 0.05


def masks_leak(roar: AnyRoar, curve: Curve) -> bool:
    """Whether a model that saw only where features are gone did better than a guess."""
    if isinstance(curve, TableCurve):
        return curve.leaks
    chance = 3 * math.sqrt(roar.guessing * (1 - roar.guessing) / roar.held_out)
    return curve.masks_alone is not None and curve.masks_alone > roar.guessing + max(chance, _LEAST)


def climbs_back(roar: AnyRoar, curve: Curve) -> bool:
    """Each step removes more of the same input, so only the choice of what stays can add information.

    KAR may rightly gain as distractions go, and a model that is not retrained may fall below a guess and
    return. One repeat's intervals leave out how much training varies.
    """
    is_alike_for_all = isinstance(roar, TableRoar) and not roar.per_row
    if roar.mode in ("kar", "masked") or is_alike_for_all or len(curve.accuracy[0]) < 2:
        return False
    lows, highs = np.transpose(curve.intervals)
    return bool((lows > np.minimum.accumulate(highs).clip(min=roar.guessing) + _LEAST).any())


def gives_the_answer_away(roar: AnyRoar, curve: Curve) -> bool:
    return masks_leak(roar, curve) or climbs_back(roar, curve)
