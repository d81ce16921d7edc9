"""The findings of a retraining experiment."""

import math

import numpy as np

from explainers.faithfulness.roar.rankers import CONTROLS, title_of
from whyscope.charts import figures
from whyscope.evaluation.outcomes import Roar, RoarCurve
from whyscope.findings.badges import WORDS
from whyscope.findings.finding import Cell, Chart, Charts, Finding, Table, Text
from whyscope.findings.setting import counted, finding, listed, signed

MODE_TITLES = {"roar": "ROAR", "kar": "KAR", "recursive": "Recursive ROAR"}
_LEAK = "The shape of a mask can leak the class, which a network then reads from where pixels are gone."


def findings(roar: Roar) -> list[Finding]:
    return [_verdicts(roar)]


def leak_warning(roar: Roar) -> str:
    leaking = [title_of(curve.method) for curve in roar.curves if _leaks(roar, curve)]
    if leaking:
        effect = "flatters" if roar.mode == "kar" else "counts against"
        return f"{_LEAK} That happens here for {listed(leaking)}, and {effect} a method whatever its merits."
    measured = roar.curves[0].masks_alone is not None
    return f"{_LEAK} {'No such leak was found here.' if measured else 'That was not measured here.'}"


def _leaks(roar: Roar, curve: RoarCurve) -> bool:
    chance = 3 * math.sqrt(roar.guessing * (1 - roar.guessing) / roar.held_out)
    return curve.masks_alone is not None and curve.masks_alone > roar.guessing + max(chance, 0.05)


def _verdicts(roar: Roar) -> Finding:
    entrants = [curve for curve in roar.curves if curve.method not in CONTROLS]
    better = [title_of(curve.method) for curve in entrants if curve.verdict == "better"]
    if better:
        headline = f"{listed(better)} {'beats' if len(better) == 1 else 'beat'} a random ranking"
    else:
        leaky = entrants and all(_leaks(roar, curve) for curve in entrants)
        headline = "No method beats a random ranking" + (
            ", but their masks give the class away" if leaky else ""
        )
    which, good = ("lowest", "more") if roar.mode == "kar" else ("highest", "less")
    height, width = roar.size
    summary = (
        f"Each method's {which}-ranked pixels were removed from all pictures, and a network was trained on "
        f"what was left. The {good} accuracy remains, the better the method found what the classes depend on."
    )
    setup = (
        f"Explained: {roar.setting.model}. Retrained: {roar.retrained}, at {width} × {height} pixels, "
        f"{counted(len(roar.curves[0].accuracy[0]), 'time')} for each point, and tested on {roar.held_out:,} "
        f"held-out pictures. Bands and intervals are 95%, over both repeats and pictures. Seed {roar.seed}."
    )
    return finding(
        roar.setting,
        with_notes=True,
        topic=MODE_TITLES[roar.mode] + (", approximated" if roar.retrain == "head" else ""),
        headline=headline,
        summary=summary,
        tone="good" if better else "warning",
        blocks=(_charts(roar), _table(roar), Text(text=leak_warning(roar)), Text(text=setup)),
    )


def _charts(roar: Roar) -> Charts:
    def series(curve: RoarCurve, retrained: bool) -> figures.Series:
        scores = np.mean(curve.accuracy, 1).tolist() if retrained else curve.without_retraining
        band = curve.intervals if retrained else ()
        return figures.Series(title_of(curve.method), roar.fractions, scores, band, curve.method in CONTROLS)

    top = min(
        1.02,
        0.05
        + max(
            max(*curve.without_retraining, curve.intervals[0][1], np.max(curve.accuracy))
            for curve in roar.curves
        ),
    )
    titles = {
        True: f"After retraining ({'higher' if roar.mode == 'kar' else 'lower'} is better)",
        False: "The explained model, without retraining",
    }
    return Charts(
        charts=tuple(
            Chart.of(
                title,
                figures.lines([series(c, retrained) for c in roar.curves], "Share removed", "Accuracy", top),
            )
            for retrained, title in titles.items()
        )
    )


def _table(roar: Roar) -> Table:
    header: list[str | Cell] = [
        "Method",
        "Verdict",
        Cell(text="Lead over random", small="points of accuracy"),
        "Against edges",
    ]
    with_racu, with_leak = roar.curves[0].racu is not None, roar.curves[0].masks_alone is not None
    header += [Cell(text="RACU", small="higher is better")] * with_racu
    header += [
        Cell(text="Masks alone", small=f"at {roar.leak_fraction:.0%}; a guess gets {roar.guessing:.0%}")
    ] * with_leak
    rows = []
    for curve in roar.curves:
        low, high, lead = (signed(100 * value, ".1f") for value in (*curve.lead_interval, curve.lead))
        verdict = Cell(text=WORDS[curve.verdict], verdict=curve.verdict)
        row: list[str | Cell] = [title_of(curve.method)]
        row += ["", ""] if curve.method == "random" else [verdict, Cell(text=lead, small=f"{low} to {high}")]
        row.append("" if curve.method in CONTROLS else curve.against_edges)
        if curve.racu is not None:
            spread = f"{signed(min(curve.racu), '.0%')} to {signed(max(curve.racu), '.0%')} by repeat"
            row.append(
                ""
                if curve.method == "random"
                else Cell(text=signed(float(np.mean(curve.racu)), ".0%"), small=spread)
            )
        if curve.masks_alone is not None:
            row.append(
                Cell(text=f"{curve.masks_alone:.0%}", small="leaks the class" if _leaks(roar, curve) else "")
            )
        rows.append(row)
    return Table.of(header, rows)
