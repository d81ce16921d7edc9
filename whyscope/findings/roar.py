"""The findings of a retraining experiment."""

from collections.abc import Sequence

import numpy as np

from explainers.faithfulness.roar.rankers import CONTROLS, title_of
from explainers.wording import listed
from whyscope.charts import figures
from whyscope.evaluation.outcomes import (
    AnyRoar,
    Curve,
    Roar,
    RoarCurve,
    TableCurve,
    TableRoar,
    TextCurve,
    TextRoar,
)
from whyscope.findings.badges import WORDS
from whyscope.findings.finding import Cell, Chart, Charts, Finding, Table, Text
from whyscope.findings.roar_leaks import climbs_back, gives_the_answer_away, masks_leak
from whyscope.findings.setting import counted, finding, signed

MODE_TITLES = {"roar": "ROAR", "kar": "KAR", "recursive": "Recursive ROAR", "masked": "Masked fine-tuning"}
METRICS = {"accuracy": "accuracy", "auc": "AUC", "r2": "R²"}
_LEAK_OF_CELLS = "Which cells are gone can leak the outcome, and a retrained model then reads it from that."
_NO_LEAK_OF_COLUMNS = "The same columns were removed from every row, so what is gone cannot leak the outcome."
_LEAK = "The shape of a mask can leak the class, which a network then reads from where {}s are gone."


def findings(roar: Roar | TextRoar) -> list[Finding]:
    return [_verdicts(roar)]


def title(curve: Curve) -> str:
    if isinstance(curve, TableCurve):
        return title_of(curve.method, "table")
    return title_of(curve.method, "text" if isinstance(curve, TextCurve) else "image")


def leak_warning(roar: AnyRoar) -> str:
    if isinstance(roar, TableRoar) and not roar.per_row:
        return _NO_LEAK_OF_COLUMNS
    of_features = _LEAK.format("pixel" if isinstance(roar, Roar) else "word")
    leak = _LEAK_OF_CELLS if isinstance(roar, TableRoar) else of_features
    effect = f"{'flatters' if roar.mode == 'kar' else 'counts against'} a method whatever its merits"
    if leaking := [title(curve) for curve in roar.curves if masks_leak(roar, curve)]:
        found = f"That happens here for {listed(leaking)}, and {effect}."
    elif roar.curves[0].masks_alone is None:
        found = "That was not measured here."
    else:
        found = "No such leak was found here."
    if climbing := [
        title(one) for one in roar.curves if climbs_back(roar, one) and not masks_leak(roar, one)
    ]:
        found += (
            f" But for {listed(climbing)} the curve climbs back as more is removed, so the choice of what "
            f"stays gives the answer away. That {effect}."
        )
    return f"{leak} {found}"


def who_beats_random(roar: AnyRoar) -> str | None:
    better = [title(one) for one in roar.curves if one.method not in CONTROLS and one.verdict == "better"]
    return f"{listed(better)} {'beats' if len(better) == 1 else 'beat'} a random ranking" if better else None


def _verdicts(roar: Roar | TextRoar) -> Finding:
    entrants = [curve for curve in roar.curves if curve.method not in CONTROLS]
    leaky = entrants and all(gives_the_answer_away(roar, curve) for curve in entrants)
    better = who_beats_random(roar)
    headline = better or "No method beats a random ranking" + (
        ", but their masks give the class away" if leaky else ""
    )
    which, good = ("lowest", "more") if roar.mode == "kar" else ("highest", "less")
    if isinstance(roar, Roar):
        noun, removed, how = (
            "pictures",
            "pixels were removed from",
            f"at {roar.size[1]} × {roar.size[0]} pixels",
        )
    else:
        noun, removed, how = "texts", "words were masked in", f"with words ranked by {roar.rank} value"
    summary = (
        f"Each method's {which}-ranked {removed} all {noun}, and a network was trained on what was left. "
        f"The {good} accuracy remains, the better the method found what the classes depend on."
    )
    setup = (
        f"Explained: {roar.setting.model}. Retrained: {roar.retrained}, {how}, "
        f"{counted(len(roar.curves[0].accuracy[0]), 'time')} for each point, and tested on {roar.held_out:,} "
        f"held-out {noun}. Bands and intervals are 95%, over both repeats and {noun}. Seed {roar.seed}."
    )
    curves = charts(roar, *chart_headings(roar))
    is_approximate = isinstance(roar, Roar) and roar.retrain == "head"
    return finding(
        roar.setting,
        with_notes=True,
        noun=noun,
        topic=MODE_TITLES[roar.mode] + (", approximated" if is_approximate else ""),
        headline=headline,
        summary=summary,
        tone="good" if better else "warning",
        blocks=(curves, table(roar), Text(text=leak_warning(roar)), Text(text=setup)),
    )


def chart_headings(roar: AnyRoar) -> tuple[str, str]:
    after = f"After retraining ({'higher' if roar.mode == 'kar' else 'lower'} is better)"
    return after, "The explained model, without retraining" + ", ranked once" * (roar.mode == "recursive")


def series(curve: Curve, across: Sequence[float], retrained: bool) -> figures.Series:
    scores = np.mean(curve.accuracy, 1).tolist() if retrained else curve.without_retraining
    band = curve.intervals if retrained else ()
    return figures.Series(title(curve), across, scores, band, curve.method in CONTROLS)


def charts(roar: Roar | TextRoar, after: str, without: str) -> Charts:
    def all_series(retrained: bool) -> list[figures.Series]:
        return [series(curve, roar.fractions, retrained) for curve in roar.curves]

    top = min(
        1.02,
        0.05
        + max(
            max(*curve.without_retraining, curve.intervals[0][1], np.max(curve.accuracy))
            for curve in roar.curves
        ),
    )
    return Charts(
        charts=tuple(
            Chart.of(
                heading,
                figures.lines(all_series(retrained), "Share removed", "Accuracy", top),
            )
            for retrained, heading in ((True, after), (False, without))
        )
    )


def table(roar: AnyRoar) -> Table:
    columns = [_columns(roar, curve) for curve in roar.curves]
    rows = [[cell for _, cell in row] for row in columns]
    is_table = isinstance(roar, TableRoar)  # whose control may have nothing to show
    return Table.of(
        [header for header, _ in columns[0]], [row for row in rows if any(row[1:]) or not is_table]
    )


def _columns(roar: AnyRoar, curve: Curve) -> list[tuple[str | Cell, str | Cell]]:
    """Each column's header, and this curve's cell."""
    metric = roar.metric if isinstance(roar, TableRoar) else "accuracy"
    scale, form, unit, share = (
        (100, ".1f", "points of accuracy", ".0%")
        if metric == "accuracy"
        else (1, ".3f", METRICS[metric], ".2f")
    )
    low, high, lead = (signed(scale * value, form) for value in (*curve.lead_interval, curve.lead))
    remark = "its curve climbs back" * climbs_back(roar, curve)
    if isinstance(roar, TableRoar) and isinstance(curve, TableCurve) and curve.beaten is not None:
        remark = f"beats {curve.beaten} of {roar.controls}"
    against_random: list[tuple[str | Cell, str | Cell]] = [
        ("Verdict", Cell(text=WORDS[curve.verdict], verdict=curve.verdict, small=remark)),
        (
            Cell(text="Lead over random", small=unit),
            Cell(text=lead, small=f"{low} to {high}"),
        ),
    ]
    if isinstance(curve, RoarCurve):
        against_random.append(("Against edges", "" if curve.method in CONTROLS else curve.against_edges))
    if curve.racu is not None:
        bounds = curve.racu_interval if isinstance(curve, TextCurve | TableCurve) else None
        spread = " to ".join(signed(end, ".0%") for end in bounds or (min(curve.racu), max(curve.racu)))
        racu = Cell(
            text=signed(float(np.mean(curve.racu)), ".0%"), small=spread + " by repeat" * (not bounds)
        )
        against_random.append((Cell(text="RACU", small="higher is better"), racu))
    found: list[tuple[str | Cell, str | Cell]] = [("Method", title(curve))]
    found += [(header, "" if curve.method == "random" else cell) for header, cell in against_random]
    if curve.masks_alone is not None:
        header = Cell(
            text="Masks alone", small=f"at {roar.leak_fraction:.0%}; a guess gets {roar.guessing:{share}}"
        )
        leaks = f"leaks the {'outcome' if isinstance(roar, TableRoar) else 'class'}" * masks_leak(roar, curve)
        found.append((header, Cell(text=f"{curve.masks_alone:{share}}", small=leaks)))
    if isinstance(curve, TextCurve) and curve.check is not None:
        failed = [f"{roar.fractions[step]:.0%}" for step in curve.check.failed]
        answer = Cell(text="No", small=f"at {listed(failed)}", verdict="worse") if failed else "Yes"
        found.append(("In distribution", answer))
    return found
