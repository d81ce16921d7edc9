"""The finding on an edited map, beside the map that it started from."""

import numpy as np

from explainers.editing.levels import as_keep, overlap
from explainers.faithfulness.declare import find_metric
from whyscope.charts import captions, figures
from whyscope.editing.meaning import veiled
from whyscope.editing.subject import origin_in_words
from whyscope.evaluation.score import Score
from whyscope.evaluation.source import small_uri
from whyscope.findings.badges import badge
from whyscope.findings.finding import Cell, Chart, Charts, Finding, Gallery, Picture, Table
from whyscope.findings.picture import HOW, PHRASES, TONES
from whyscope.findings.setting import signed
from whyscope.results import Explanation

_WHOSE = "Whatever the edit means on the page, this removes pixels and watches the model's own class."
_TIES = (
    "Pixels of equal level are removed in a random order, and such speckle lowers any score. So set each "
    "curve against its own controls, and not against the other map's."
)


def compared(result: Explanation, levels: np.ndarray, own: Score | None, original: Score | None) -> Finding:
    """Each score is by deletion, and None for a flat map."""
    assert result.edit is not None
    start, origin, metric = result.edit.start, origin_in_words(result.edit.origin), find_metric("deletion")
    assert metric.curve is not None
    pictures, charts = [], []
    rows: list[list[str | Cell]] = []
    for title, shown, score in (("Your map", levels, own), (f"The original: {origin}", start, original)):
        pictures.append(Picture(uri=small_uri(veiled(result.picture, as_keep(shown))), caption=title))
        verdict = (
            (badge(score), signed(score.random - score.value))
            if score
            else ("No verdict", "A flat map ranks nothing")
        )
        rows.append([title, *verdict, f"{as_keep(shown).mean():.0%}"])
        if score is not None:
            charts.append(Chart.of(f"{title} ({metric.direction})", figures.score_curve(score, metric.curve)))
    subject = f"Your map of “{captions.subject(result)}”"
    notes = [note for score in (own, original) if score for note in score.notes]
    return Finding(
        topic="An edited map",
        headline=f"{subject} {PHRASES[own.verdict] if own else 'is flat, and has no verdict'}",
        summary=f"It overlaps the original by {overlap(levels, start):.0%}: that is what both keep, as a "
        f"share of what either keeps.{_difference(own, original)}",
        tone=TONES[own.verdict] if own else "plain",
        blocks=(
            Gallery(pictures=tuple(pictures)),
            Table.of(
                (
                    "Map",
                    "Verdict by deletion",
                    Cell(text="Lead over its own controls", small="higher is better"),
                    "Keeps",
                ),
                rows,
            ),
            *([Charts(charts=tuple(charts))] if charts else []),
        ),
        origin=f"{captions.origin(result)}.",
        notes=tuple(dict.fromkeys((*notes, _WHOSE, HOW, _TIES) if charts else ())),
    )


def _difference(own: Score | None, original: Score | None) -> str:
    if own is None or original is None:
        return ""
    return f" Of their controls, yours {own.count_in_words}; the original {original.count_in_words}."
