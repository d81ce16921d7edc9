"""One row on a page: its cells, and what is known to be true of it."""

import math
from collections.abc import Sequence
from html import escape

import numpy as np
import streamlit as st

from whyscope.charts.amounts import quantity
from whyscope.findings.setting import counted
from whyscope.table.model import TableModel
from whyscope.table.naming import class_name
from whyscope.ui import frame
from whyscope.ui.instance import OfRow

_NOTES_IN_VIEW = 6
_COLUMNS_IN_VIEW = 14
_HELD_OUT = {
    True: "It was held out: the model has not learned from it.",
    False: "The model learned from this row.",
    None: "Whether the model learned from it is not known.",
}


def show_cells(names: Sequence[str], cells: Sequence[str], title: str, gaps: Sequence[bool] = ()) -> None:
    pairs = "".join(
        f'<div><dt title="{escape(name)}">{escape(name)}</dt>'
        f'<dd title="{escape(cell)}"{" data-gap" * bool(is_gap)}>{escape(cell)}</dd></div>'
        for name, cell, is_gap in zip(names, cells, gaps or [False] * len(names), strict=True)
    )
    st.html(f'<p class="ws-label">{escape(title)}</p><dl class="ws-cells" tabindex="0">{pairs}</dl>')


def show_row(instance: OfRow) -> None:
    row = instance.row
    title = f"Row {instance.place + 1:,} of {instance.model.data.name}: {counted(len(row.names), 'column')}"
    show_cells(row.names, row.shown(), title, np.isnan(row.codes[0]).tolist())


def show_truth(instance: OfRow) -> None:
    data, prediction = instance.model.data, instance.prediction
    held_out = None if data.held_out is None else bool(data.held_out[instance.place])
    if data.truth is None or math.isnan(truth := data.truth[instance.place]):
        outcome = "Its true outcome is not known."
    elif prediction.are_values:
        error = prediction.scores[0] - truth
        off = f"{quantity(abs(error))} too {'high' if error > 0 else 'low'}" if error else "exact"
        outcome = f"The true value is <b>{quantity(truth)}</b>, so the model is {off}."
    else:
        verdict, words = ("better", "Right") if truth == prediction.first else ("worse", "A mistake")
        outcome = (
            f'<span class="ws-verdict ws-{verdict}">{words}</span> '
            f"The true outcome is <b>{escape(class_name(instance.model, int(truth)))}</b>."
        )
    st.html(
        f'<div class="ws-truth"><p class="ws-remark">{outcome}</p>'
        f'<p class="ws-aside ws-quiet">{_HELD_OUT[held_out]}</p></div>'
    )


def show_about(model: TableModel) -> None:
    """Its notes, which every card would otherwise repeat."""
    about = (
        f"The model is {model.network.built_as}. A removed column takes the cells of "
        f"{len(model.background):,} background rows in turn."
    )
    credit = [f"The table: {model.data.credit}"] * bool(model.data.credit)
    show_notes([about, *credit, *model.notes])


def show_notes(notes: Sequence[str]) -> None:
    frame.aside(*notes[:_NOTES_IN_VIEW])
    if rest := notes[_NOTES_IN_VIEW:]:
        with st.expander(f"{len(rest):,} more", type="compact"):
            frame.aside(*rest)


def struck_columns(names: Sequence[str], gone: Sequence[bool]) -> str:
    """Of more than fit in view, the struck ones come first, or the others if they are fewer."""
    columns = list(zip(names, gone, strict=True))
    if len(columns) > _COLUMNS_IN_VIEW:
        columns.sort(key=lambda column: column[1], reverse=bool(2 * sum(gone) <= len(gone)))
    chips = (f"<bdi{' data-gone' * is_gone}>{escape(name)}</bdi>" for name, is_gone in columns)
    return f'<p class="ws-columns">{"".join(chips)}</p>'
