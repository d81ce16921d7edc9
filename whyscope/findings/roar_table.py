"""The findings of a retraining experiment on a table."""

from collections import defaultdict

import numpy as np

from explainers.faithfulness.roar.table import random_orders
from explainers.faithfulness.roar.table.experiment import ROWS_EXPLAINED
from explainers.wording import listed
from whyscope.charts import figures
from whyscope.evaluation.outcomes import TableCurve, TableRoar
from whyscope.findings import roar as shared
from whyscope.findings.finding import Chart, Charts, Finding, Table, Text
from whyscope.findings.roar_leaks import gives_the_answer_away
from whyscope.findings.setting import counted, finding

_LOWEST_SHOWN = -0.5  # R² has no floor, and one wild point would flatten all others
_MOST_TICKS, _MOST_IN_ORDER = 12, 12
_NEAR_MISS = 0.75


def findings(roar: TableRoar) -> list[Finding]:
    entrants = [curve for curve in roar.curves if curve.method != "random"]
    return [_verdicts(roar, entrants), *([] if roar.per_row or not entrants else [_orders(roar, entrants)])]


def _verdicts(roar: TableRoar, entrants: list[TableCurve]) -> Finding:
    metric, better = shared.METRICS[roar.metric], shared.who_beats_random(roar)
    which, good = ("lowest", "more") if roar.mode == "kar" else ("highest", "less")
    removed = "cells were removed from each row" if roar.per_row else "columns were removed from the table"
    summary = (
        f"Each method's {which}-ranked {removed}, and a model was trained on what was left. The {good} "
        f"{metric} remains, the better the method found what the outcome depends on."
    )
    remarks = [shared.leak_warning(roar)] if roar.per_row else [_about_luck(roar, entrants)]
    remarks = [*_coinciding(entrants), *remarks]
    return finding(
        roar.setting,
        with_notes=True,
        noun="rows",
        topic=shared.MODE_TITLES[roar.mode] + (", row by row" if roar.per_row else ""),
        headline=better or _none_wins(roar, entrants),
        summary=summary,
        tone="good" if better else "warning",
        blocks=(_charts(roar), shared.table(roar), *(Text(text=one) for one in (*remarks, _setup(roar)))),
    )


def _none_wins(roar: TableRoar, entrants: list[TableCurve]) -> str:
    if entrants and all(gives_the_answer_away(roar, curve) for curve in entrants):
        return "No method beats a random ranking, but their masks give the outcome away"
    if close := _near_misses(roar, entrants):
        verb = "beats" if len(close) == 1 else "beat"
        return f"{listed(close)} {verb} most random rankings, but that may be luck"
    return "No method beats a random ranking"


def _near_misses(roar: TableRoar, entrants: list[TableCurve]) -> list[str]:
    unsure = [curve for curve in entrants if curve.verdict == "inconclusive"]
    return [shared.title(curve) for curve in unsure if (curve.beaten or 0) >= _NEAR_MISS * roar.controls]


def _coinciding(entrants: list[TableCurve]) -> list[str]:
    alike = defaultdict(list)
    for curve in entrants:
        alike[curve.accuracy].append(shared.title(curve))
    return [
        f"{listed(names)} have the same curve, so only the last of them shows."
        for names in alike.values()
        if names[1:]
    ]


def _about_luck(roar: TableRoar, entrants: list[TableCurve]) -> str:
    rule = (
        f"One order of the columns can be good by luck, so each is placed among {roar.controls} random "
        f"orders. It is called better if it beats {random_orders.needed(roar.controls)} of them, which luck "
        "does one time in twenty. The grey band, and each lead's range, cover nine in ten random orders."
    )
    why = (
        " Where one or two columns hold all that can be learned, random orders often hit on them too, and "
        "even the best order cannot stand out."
    )
    return rule + why * bool(_near_misses(roar, entrants))


def _setup(roar: TableRoar) -> str:
    repeats = counted(len(roar.curves[0].accuracy[0]), "time")
    shares = listed([f"{share:.0%}" for share in roar.fractions[1:]])
    sentences = [
        f"Explained: {roar.setting.model}. Retrained: {roar.retrained}.",
        f"Each point was trained {repeats if roar.is_seeded else 'once, since training does not vary,'} and "
        f"tested on {roar.held_out:,} held-out rows.",
        "The score is AUC, since one class is much larger than the other." * (roar.metric == "auc"),
        f"Removing {shares} came to {listed(list(map(str, roar.removed[1:])))} of the columns.",
        "Equal counts are one step." * (len(set(roar.removed)) < len(roar.removed)),
        "A removed cell holds its column's median or commonest category.",
        f"Cells are ranked by {roar.rank} value." * roar.per_row,
        f"The methods' bands are 95%, over both repeats and rows. Seed {roar.seed}.",
    ]
    return " ".join(filter(None, sentences))


def _charts(roar: TableRoar) -> Charts:
    metric = shared.METRICS[roar.metric]
    drawn = [[*np.ravel(curve.intervals), *curve.without_retraining] for curve in roar.curves]
    low, high = max(min(np.min(drawn), roar.guessing), _LOWEST_SHOWN), max(np.max(drawn), roar.guessing)
    margin = 0.06 * max(high - low, 0.1)

    def chart(heading: str, retrained: bool) -> Chart:
        series = [shared.series(curve, roar.removed, retrained) for curve in roar.curves]
        across = f"{'Cells removed from each row' if roar.per_row else 'Columns removed'}, of {roar.columns}"
        figure = figures.lines(series, across, metric[0].upper() + metric[1:])
        figure.update_xaxes(
            tickformat="d", tickvals=roar.removed if len(roar.removed) <= _MOST_TICKS else None
        )
        figure.update_yaxes(range=[low - margin, high + margin], rangemode="normal")
        if roar.metric != "accuracy":
            figure.update_yaxes(tickformat=".2~f", hoverformat=".3f")
        guess = {"text": "A guess", "font": {"size": 11, "color": figures.GREY}}
        line = {"color": figures.GREY, "dash": "dot", "width": 1}
        figure.add_hline(roar.guessing, line=line, annotation=guess, annotation_position="top left")
        return Chart.of(heading, figure)

    after, without = shared.chart_headings(roar)
    return Charts(charts=(chart(after, True), chart(without, False)))


def _orders(roar: TableRoar, entrants: list[TableCurve]) -> Finding:
    orders = [(curve.order or ())[:_MOST_IN_ORDER] for curve in entrants]
    rows = [(str(place), *names) for place, names in enumerate(zip(*orders, strict=True), 1)]
    again = " After each step, the retrained model ranks what is left." * (roar.mode == "recursive")
    return finding(
        roar.setting,
        noun="rows",
        topic="Rankings",
        headline="The columns that each method ranks highest",
        summary=f"By the mean size of a column's values over up to {ROWS_EXPLAINED} training rows. Held-out "
        f"rows take no part, not even in permutation importance. Equal columns are ranked at random.{again}",
        blocks=(Table.of(("Place", *map(shared.title, entrants)), rows),),
        is_detail=True,
    )
