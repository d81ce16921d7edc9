"""Each concept as a strip of its best patches, with its importance, its name and its sub-concepts."""

from html import escape

import streamlit as st

from whyscope.charts.figures import colour_of
from whyscope.concepts.bank import MAX_NAME, Bank, Patch
from whyscope.concepts.settings import IMPORTANCES
from whyscope.findings import concepts as concept_findings
from whyscope.findings import html
from whyscope.findings.setting import signed
from whyscope.store import concept_names
from whyscope.ui import frame, link
from whyscope.ui.concepts.shown import Shown
from whyscope.ui.finding_view import show_heading
from whyscope.ui.link import Choice

_NONE = -1


def strip_html(patches: tuple[Patch, ...]) -> str:
    images = "".join(
        f'<img src="{one.uri}" alt="{escape(one.name)}" title="{escape(one.name)}">' for one in patches
    )
    return f'<div class="ws-strip">{images}</div>'


def show_strips(shown: Shown) -> None:
    bank, overview = shown.bank, concept_findings.overview(shown.bank)
    opened = Choice("concepts.open", _NONE, link.number(int, 0, len(bank.concepts) - 1))
    with st.container(border=True):
        show_heading(overview)
        frame.aside(*overview.notes)
        for place, concept in enumerate(bank.concepts):
            is_open = opened.read() == place
            with st.container(horizontal=True, vertical_alignment="top", key=f"concept-{place}"):
                with st.container(width=250, gap="xxsmall"):
                    _name_field(shown, place)
                    st.html(_importance_html(bank, place))
                with st.container(gap="xxsmall"):
                    st.html(strip_html(concept.patches))
                    if concept.sub_concepts:
                        label = "Close its sub-concepts" if is_open else "Open its sub-concepts"
                        after = (_NONE if is_open else place,)
                        st.button(
                            label,
                            f"sub-{place}",
                            on_click=opened.write,
                            args=after,
                            type="tertiary",
                            size="small",
                        )
                    if is_open:
                        _sub_concepts(bank, place)
        if not any(concept.sub_concepts for concept in bank.concepts):
            frame.aside("Sub-concepts need crops or segments, 100 or more of them, and an earlier layer.")
        st.html(html.small_print(overview.model_copy(update={"notes": ()})))


def _name_field(shown: Shown, place: int) -> None:
    owner, key = frame.viewer().owner, f"name-{place}-{shown.key[:8]}"
    st.text_input(
        f"The name of concept {place + 1}",
        shown.bank.concepts[place].name,
        max_chars=MAX_NAME,
        key=key,
        placeholder=f"Concept {place + 1}: name it",
        label_visibility="collapsed",
        on_change=lambda: concept_names.name(owner, shown.key, place, st.session_state[key]),
    )


def _importance_html(bank: Bank, place: int) -> str:
    concept, top = bank.concepts[place], max(abs(one.importance) for one in bank.concepts) or 1
    style = f"--share: {max(concept.importance, 0) / top:.1%}; --colour: {colour_of(place)}"
    value = escape(concept_findings.importance_in_words(bank, place))
    words = f"{IMPORTANCES[bank.settings.importance]} <b>{value}</b>"
    return (
        f'<p class="ws-importance" style="{style}">{words}</p>'
        f'<p class="ws-aside ws-quiet">Adds {signed(concept.adds)} to the logit. '
        f"Without it, {concept.recognised_without:.0%} are recognised.</p>"
    )


def _sub_concepts(bank: Bank, place: int) -> None:
    strips = "".join(map(strip_html, bank.concepts[place].sub_concepts))
    about = (
        f"Its strongest pieces, told apart at the earlier layer {escape(bank.earlier_layer or '')}. Each row "
        "is one."
    )
    st.html(f'<div class="ws-sub-concepts"><p class="ws-aside ws-quiet">{about}</p>{strips}</div>')
