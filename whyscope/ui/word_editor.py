"""The Edit page for a text. Its scripts, in `words/`, talk to a desk directly."""

from typing import Any

import numpy as np
import streamlit as st
from pydantic import ValidationError

from explainers.declare.method import methods
from explainers.errors import WhyscopeError
from whyscope.charts import amounts, captions
from whyscope.charts.highlight import highlighted, word_colours, word_palette
from whyscope.charts.look import Look, shade
from whyscope.jobs import example
from whyscope.jobs.board import Order, Status
from whyscope.jobs.desks import open_word_desk
from whyscope.jobs.word_desk import MAX_TYPED, WordEdit
from whyscope.results import TextExplanation, digest_of
from whyscope.server.assets import ASSETS, asset_text
from whyscope.server.editor import WORD_DESKS_ROUTE
from whyscope.text.retyping import edited_texts
from whyscope.ui import cards, class_picker, frame, link, text_picker
from whyscope.ui.instance import OfText
from whyscope.ui.link import Choice
from whyscope.ui.opening import SAVED
from whyscope.ui.rules_picker import removals_of
from whyscope.ui.saved import open_result

_PLAIN = "plain"
_POLL_SECONDS = 0.7
_HTML, _JS = asset_text("words", "editor.html"), asset_text("editor", "loader.js")
_CSS = asset_text("editor", "editor.css") + asset_text("words", "editor.css")


def edit_words(instance: OfText, seed: int) -> list[Order]:
    """Returns what the page waits for."""
    frame.heading("What if it read only this?", "Click or drag over words to remove or change them.")
    model, prediction, saved = instance.model, instance.prediction, _saved(instance)
    offered, removals = methods(model.kind), removals_of(model.reader)
    titles = {name: method.title for name, method in offered.items()} | {_PLAIN: "No colours"}
    start = Choice("start", example.usual_methods(model, prediction)[0], link.one_of(titles))
    fill = Choice("edit.fill", "auto", link.one_of(removals))
    with st.container(horizontal=True, vertical_alignment="bottom", key="edit-choices"):
        if saved is None:
            st.selectbox("Colours from", format_func=titles.__getitem__, **start.among(titles))
        else:
            st.button("Close the saved result", on_click=SAVED.write, args=(None,))
        class_picker.pick_classes(prediction, "Class to follow", contrast="versus" in link.address())
        st.selectbox("Remove words by", format_func=removals.__getitem__, **fill.among(removals))
    target, order, status = class_picker.asked_target(prediction), None, Status[Any](saved)
    # In a container of their own, so that the editor keeps its place on the page.
    with st.container(gap="xsmall", key="edit-above"):
        start.complain()
        fill.complain()
        if saved is None and start.read() != _PLAIN:
            order, status = cards.follow_map(
                offered[start.read()],
                lambda name, options: instance.order(name, options, target=target, seed=seed),
            )
    followed = target if isinstance(target, int) else target[0]
    show = st.fragment(_show, run_every=_POLL_SECONDS if status.running else None)
    show(instance, followed, fill.read(), order, status)
    return [] if order is None else [order]


def _saved(instance: OfText) -> TextExplanation | None:
    """Its colours are used only on the very words that it was made for."""
    if (upload := SAVED.read()) is None:
        return None
    result = open_result(upload)
    passage = instance.prediction.seen.passage
    return result if isinstance(result, TextExplanation) and result.passage == passage else None


def _show(instance: OfText, target: int, fill: str, order: Order | None, status: Status) -> None:
    if order is not None and status.running and not (status := frame.follow(order)).running:
        st.rerun()  # only a whole run can stop the polling
    model, passage = instance.model, instance.prediction.seen.passage
    desk = open_word_desk(frame.viewer().owner, model, instance.prediction, target, fill)
    data = {
        "html": highlighted(passage),
        "sheet": digest_of(passage.model_dump()),
        "address": f"{WORD_DESKS_ROUTE}/{desk.id}",
        "scripts": f"{ASSETS}/words",
        "weakens": model.reader.closed is None,
        "longest": MAX_TYPED,
        "areValues": instance.prediction.are_values,
        "target": target,
        **_colours(status),
    }
    component = st.components.v2.component("word_editor", html=_HTML, css=_CSS, js=_JS)
    shown = component(data=data, key="word-editor", on_news_change=lambda: None, on_asked_change=lambda: None)
    if shown.asked:
        try:
            edit = WordEdit.model_validate(shown.asked)
            text_picker.show_text(edited_texts(passage, edit.keep, edit.typed))
        except (ValidationError, WhyscopeError):
            frame.notice("That leaves no text to explain, or too long a one. Undo a step.")
        else:
            link.go_to("explain")


def _colours(status: Status) -> dict[str, Any]:
    working = f"{status.activity}… {status.fraction:.0%}" if status.running else ""
    if (result := status.result) is None or status.error:
        return {
            "colours": None,
            "about": status.error or (working and f"The colours are on their way. {working}"),
        }
    legend = captions.legend(result, shade(result, Look()), Look())
    rough = "" if result.complete else f" It is still rough. {working}"
    return {
        "colours": word_colours(result, Look()),
        "values": [amounts.number(value) for value in result.values],
        "ranked": np.argsort(-result.values, kind="stable").tolist(),
        "ends": [legend.low_words, legend.high_words],
        "scale": ", ".join(word_palette(result.signed)),
        "about": f"{captions.title(result)}, for the text before your edits.{rough}",
    }
