"""Under the canvas: proposals, the verdict on the edited map, and downloads."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from whyscope.charts.look import Look
from whyscope.editing.desk import Desk
from whyscope.editing.proposals import Goal
from whyscope.editing.subject import Subject
from whyscope.formats import FORMATS, mask_png
from whyscope.jobs.board import Order, Status
from whyscope.jobs.edit_orders import ComparisonOrder, ProposalOrder
from whyscope.results import Explanation, file_stem
from whyscope.store.database import new_id
from whyscope.ui import frame
from whyscope.ui.finding_view import show_finding

_POLL_SECONDS = 0.5
_PROPOSALS: dict[Goal, tuple[str, str]] = {
    "keep": (
        "Find the least that keeps this class",
        "Searches for a small region that leaves it on top, with at least half of its probability.",
    ),
    "change": (
        "Find the least that changes it",
        "Searches for a small region whose removal changes the answer.",
    ),
}
_DOWNLOADS = {
    ".whyscope": ("The whole edit", FORMATS[".whyscope"].render, FORMATS[".whyscope"].mime),
    ".png": ("The mask", mask_png, "image/png"),
    ".npy": ("The mask", FORMATS[".npy"].render, FORMATS[".npy"].mime),
}


class Requests:
    """What this tab has asked about one desk. Each request holds for the map as it then was."""

    def __init__(self, desk: Desk, subject: Subject, arguments: Mapping[str, str], seed: int) -> None:
        self._desk, self._subject, self._arguments, self._seed = desk, subject, arguments, seed
        for name, about in (("proposal", desk.id), ("comparison", self._about_verdict)):
            if st.session_state.get(f"{name}-about") != about:
                st.session_state[f"{name}-about"], st.session_state[name] = about, None
        self.orders: list[Order] = [*filter(None, map(st.session_state.get, ("proposal", "comparison")))]
        # Read before the canvas is drawn, which then fetches a finished proposal.
        self._statuses = {order: _follow(order) for order in self.orders}

    @property
    def _about_verdict(self) -> Any:
        return self._desk.sheet.key, self._subject.model.network.digest, self._subject.target, self._seed

    def show(self) -> None:
        proposal, comparison = st.session_state["proposal"], st.session_state["comparison"]
        with st.container(horizontal=True, gap="xsmall", key="edit-requests"):
            for goal, (label, about) in _PROPOSALS.items():
                st.button(
                    label,
                    f"propose-{goal}",
                    about,
                    on_click=self._propose,
                    args=(goal,),
                    disabled=self._desk.job is None or self._subject.prediction.are_values,
                )
            about = "Is it better than a random map? The original's verdict stands beside it."
            st.button("Judge my map", "judge-edit", about, on_click=self._judge)
            with st.popover("Download", key="downloads-edit"), st.container(width=260, gap="xsmall"):
                self._downloads()
        with st.container(key="proposal"):
            if proposal is not None and (found := self._outcome("proposal", proposal)):
                _announce(proposal, found[0])
                if found[1] == len(self._desk.sheet.entries):
                    frame.notice(found[0], "plain")
        with st.container(key="comparison"):
            if comparison is not None and (finding := self._outcome("comparison", comparison)):
                if (comparison.levels != self._desk.sheet.now()[1]).any():
                    frame.notice("The map has changed since this verdict. Judge it again.", "plain")
                show_finding(finding)
                _announce(comparison, f"{finding.headline}. The details are below the canvas.")

    def _outcome(self, name: str, order: Order) -> Any:
        status = self._statuses[order]
        if status.running:
            _progress(name, order)
        elif status.error:
            frame.notice(status.error)
        return None if status.running else status.result

    def _result(self) -> Explanation:
        return self._subject.result(*self._desk.sheet.now(), self._arguments)

    def _propose(self, goal: Goal) -> None:
        st.session_state["proposal"] = ProposalOrder((self._desk.sheet.owner, new_id()), self._desk, goal)

    def _judge(self) -> None:
        edit, levels = self._desk.sheet.now()
        key, result = (self._desk.sheet.owner, new_id()), self._subject.result(edit, levels, self._arguments)
        st.session_state["comparison"] = ComparisonOrder(key, self._subject, result, levels, self._seed)

    def _downloads(self) -> None:
        stem = file_stem(self._result())
        for ending, (title, render, mime) in _DOWNLOADS.items():
            st.download_button(
                f"{title} ({ending})",
                partial(lambda render: render(self._result(), Look()), render),  # as the map is at the click
                file_name=stem + ("" if ending == ".whyscope" else "-mask") + ending,
                mime=mime,
                key=f"download-edit{ending}",
                on_click="ignore",
                width="stretch",
            )
        frame.aside("To go on with a whole edit later, open it under Picture, Saved.")


def _announce(order: Order, words: str) -> None:
    """Once, since the place under the canvas is often out of sight."""
    announced = st.session_state.setdefault("announced", set())
    if order.key not in announced:
        announced.add(order.key)
        st.toast(frame.literal(words), duration="long")


def _follow(order: Order) -> Status:
    """A finished one is remembered here, or the board might forget it and run it again."""
    finished = st.session_state.setdefault("finished-requests", {})
    if order.key not in finished:
        if (status := frame.follow(order)).running:
            return status
        finished[order.key] = status
        for old in list(finished)[:-20]:
            del finished[old]
    finished[order.key] = finished.pop(order.key)
    return finished[order.key]


@st.fragment(run_every=_POLL_SECONDS)
def _progress(name: str, order: Order) -> None:
    if st.session_state[name] is not order or not (status := _follow(order)).running:
        st.rerun()
    with st.container(
        horizontal=True, vertical_alignment="center", wrap=False, width=520, key=f"working-{name}"
    ):
        st.progress(status.fraction, f"{status.activity}…")
        st.button(
            "Cancel", f"cancel-{name}", on_click=st.session_state.update, args=({name: None},), size="small"
        )
