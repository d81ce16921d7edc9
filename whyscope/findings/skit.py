"""SKIT's bets in words, with the wealth curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from explainers.wording import listed
from whyscope.charts.amounts import number
from whyscope.charts.figures import GREY, colour_of, framed, tint
from whyscope.charts.table.labels import inert, quoted
from whyscope.concepts.bank import Patch
from whyscope.findings.finding import Block, Cell, Chart, Charts, Finding, Gallery, Picture, Table
from whyscope.findings.setting import counted, signed

_MOST_NAMED, _MOST_DRAWN, _MOST_IN_A_SENTENCE = 10, 50, 5
_LEAST_SHOWN = 0.05  # wealth
_STEPS_MARKED = (1, 3, 10, 30, 100, 300, 1000)
_TOPICS = {"global": "SKIT", "conditional": "c-SKIT", "local": "x-SKIT"}
_CLAIMS = {
    "global": "be linked to the logit of “{}”",
    "conditional": "tell more of the logit of “{}” than the others already do",
    "local": "make a difference to this picture's logit of “{}”",
}
_BETS = {
    "global": "the logit and the concept's amount are linked. A concept can pass by merely appearing with "
    "one that the model uses",
    "conditional": "the logit is linked to the concept's amount even with the others fixed. Concepts that "
    "repeat each other can all stay undecided",
    "local": "pictures with about as much of the concept as this one get other logits than the rest. Lacking "
    "a concept can make a difference too",
}
_CORRELATIONS = {
    "global": "of its amount with the logit",
    "conditional": "with the others fixed",
    "local": "of being like this picture",
}
_WHAT_VARIES = {
    "global": "more of it",
    "conditional": "more of it, with the others fixed,",
    "local": "this picture's amount of it, be that much or none,",
}
_DIRECTIONS = {"for": "for", "against": "against", "unclear": "with no clear direction"}
_UNDECIDED = "Undecided means that these pictures gave too little evidence. Such a concept may still matter."
_APPROXIMATE = (
    "This test is approximate: near pictures stand in for equal ones, where the paper samples from a density "
    "estimate. With few pictures or many concepts, false discoveries can pass the bound."
)


@dataclass(frozen=True, kw_only=True)
class Tested:
    test: str
    level: float
    label: str
    held: Sequence[str]
    table: pd.DataFrame
    wealth: np.ndarray  # (rows of the table, steps)
    faces: Sequence[Sequence[Patch]]  # by row, for concepts that have no telling names
    explained: Picture | None
    origin: str
    notes: tuple[str, ...]


def skit_finding(tested: Tested) -> Finding:
    table = tested.table.sort_values(["steps", "wealth"], ascending=[True, False])
    rows, count = list(table.itertuples()), int(table["rejected"].sum())
    claim = _CLAIMS[tested.test].format(tested.label)
    headline = f"No concept is shown to {claim}"
    groups = {words: table["concept"][table["direction"] == way] for way, words in _DIRECTIONS.items()}
    groups = {words: names for words, names in groups.items() if len(names)}
    directions = ""
    if count:
        headline = (
            f"{count} of {counted(len(rows), 'concept')} {'is' if count == 1 else 'are'} shown to {claim}: "
            f"{listed([f'{len(names)} {words}' for words, names in groups.items()])}"
        )
        directions = "".join(
            f"{words.capitalize()}: {listed(list(map(quoted, names)), _MOST_IN_A_SENTENCE)}. "
            for words, names in groups.items()
        )
        directions += (
            "The test shows a link, and not its direction. That comes from a correlation, which is not "
            f"tested: a concept is for the class if {_WHAT_VARIES[tested.test]} goes with a higher logit. "
        )
    held = f" Held at this picture's amounts: {listed(tested.held)}." if tested.held else ""
    summary = (
        f"{directions}Each test starts with 1, and bets that {_BETS[tested.test]}. The sooner it is rich, "
        f"the clearer the link. Of those shown, {100 * tested.level:g}% at most are expected to be "
        f"false.{held} {_UNDECIDED}"
    )
    notes = [_APPROXIMATE] * (tested.test != "global")
    notes += [f"The chart has the first {_MOST_DRAWN} concepts of the table."] * (len(rows) > _MOST_DRAWN)
    is_local = tested.test == "local"
    header = [
        "Concept",
        *[Cell(text="This picture", small="has more of it than")] * is_local,
        "Link",
        Cell(text="Direction", small="of having that amount") if is_local else "Direction",
        "Wealth",
        Cell(text="Correlation", small=_CORRELATIONS[tested.test]),
    ]
    pictures = [tested.explained] if tested.explained else []
    for row in rows if tested.faces else ():
        said = ", ".join(filter(None, [_outcome(row), _DIRECTIONS.get(row.direction)]))
        pictures += [
            Picture(uri=face.uri, caption=row.concept, small=said) for face in tested.faces[row.Index]
        ]
    blocks: list[Block] = [Charts(charts=(Chart.of("Wealth of each bet", _curves(tested, rows)),))]
    title = "A patch of each concept" * bool(tested.faces)
    blocks += [Gallery(title=title, pictures=tuple(pictures))] if pictures else []
    return Finding(
        topic=_TOPICS[tested.test],
        headline=headline,
        summary=summary,
        blocks=(*blocks, Table.of(header, list(map(_row, rows)))),
        origin=tested.origin,
        notes=(*notes, *tested.notes),
    )


def _outcome(row: Any) -> str:
    """No badge, since a green tick would read as "for the class"."""
    return f"Shown at step {row.steps:,}" if row.rejected else "Undecided"


def _row(row: Any) -> list[str | Cell]:
    correlation = "none" if math.isnan(row.correlation) else signed(row.correlation)
    own = [f"{row.share_below:.0%} of pictures"] if hasattr(row, "share_below") else []
    return [row.concept, *own, _outcome(row), row.direction.capitalize(), number(row.wealth), correlation]


def _curves(tested: Tested, rows: Sequence[Any]) -> go.Figure:
    """Each ends where its null is rejected."""
    traces = []
    for place, row in enumerate(rows[:_MOST_DRAWN]):
        wealth = [float(f"{one:.4g}") for one in tested.wealth[row.Index, : row.steps]]
        is_named = place < _MOST_NAMED
        colour, name = colour_of(place) if is_named else tint(GREY, 0.5), inert(row.concept, 24)
        shared = {
            "name": name,
            "legendgroup": str(place),
            "hovertemplate": f"{name}: %{{y:.3~g}}<extra></extra>",
        }
        line = {"color": colour, "width": 2.2 if row.rejected else 1.3}
        traces.append(
            go.Scatter(x0=1, dx=1, y=wealth, mode="lines", line=line, showlegend=is_named, **shared)
        )
        if row.rejected:
            end = {"x": [row.steps], "y": wealth[-1:], "marker": {"color": colour, "size": 9}}
            traces.append(go.Scatter(**end, mode="markers", showlegend=False, **shared))
    first, last = len(rows) / tested.level, 1 / tested.level
    longest = max(max(row.steps for row in rows), 12)
    across = {"title": "Step", "type": "log", "tickvals": _STEPS_MARKED}
    across |= {"range": [0, math.log10(1.1 * longest)]}
    up = {"title": "Wealth", "type": "log", "dtick": 1, "range": np.log10([_LEAST_SHOWN, 3 * first]).tolist()}
    figure = framed(traces, 400, across, up)
    bars = {last: f"{number(last)} for the last"} | {
        first: f"{number(first)} is needed for the first to pass"
    }
    for wealth_needed, words in bars.items():
        figure.add_hline(wealth_needed, line={"color": GREY, "dash": "dash", "width": 1})
        anchor = {
            "xref": "paper",
            "x": 0,
            "y": math.log10(wealth_needed),
            "xanchor": "left",
            "yanchor": "bottom",
        }
        figure.add_annotation(text=words, showarrow=False, font={"color": GREY, "size": 12}, **anchor)
    return figure
