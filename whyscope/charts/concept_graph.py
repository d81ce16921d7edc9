"""The strategic cluster graph, as a Plotly figure."""

from html import escape

import numpy as np
import plotly.graph_objects as go

from whyscope.charts.figures import GREY, colour_of, framed
from whyscope.concepts.bank import Bank


def figure(bank: Bank) -> go.Figure:
    """Each mark's custom data is its place among the bank's cases."""
    leaders, traces = np.array([case.adds for case in bank.cases]).argmax(1), []
    is_wrong = np.array([case.is_right is False for case in bank.cases])
    for concept in np.unique(leaders).tolist():
        name = escape(bank.name_of(concept), quote=False)
        for wrong in (False, True):
            rows = np.flatnonzero((leaders == concept) & (is_wrong == wrong)).tolist()
            cases = [bank.cases[row] for row in rows]
            marker = {
                "color": colour_of(concept),
                "size": 13 if wrong else 9,
                "symbol": "x" if wrong else "circle",
            }
            traces.append(
                go.Scatter(
                    x=[case.place[0] for case in cases],
                    y=[case.place[1] for case in cases],
                    customdata=[[row] for row in rows],
                    hovertext=[
                        f"{escape(case.name, quote=False)}<br>called {escape(case.answer, quote=False)}"
                        for case in cases
                    ],
                    hoverinfo="text",
                    mode="markers",
                    marker=marker
                    | {"line": {"color": "#e0524d" if wrong else GREY, "width": 1.5 if wrong else 0}},
                    unselected={"marker": {"opacity": 0.85}},
                    selected={"marker": {"size": 22}},
                    name=name,
                    legendgroup=str(concept),
                    showlegend=not wrong or bool(is_wrong[leaders == concept].all()),
                )
            )
    return framed(traces, 380, {"visible": False}, {"visible": False})
