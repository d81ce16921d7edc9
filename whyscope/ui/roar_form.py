"""Setting up a retraining experiment, and saying how long it would take."""

from typing import Any

import streamlit as st

from explainers.faithfulness.roar.rankers import TRUTHS
from whyscope.charts.captions import roughly
from whyscope.evaluation.roar import RoarRequest
from whyscope.evaluation.roar_settings import FRACTIONS, METHODS, REPEATS, RoarSettings
from whyscope.findings.roar import MODE_TITLES
from whyscope.findings.setting import counted
from whyscope.jobs.board import BOARD
from whyscope.jobs.orders import EstimateOrder
from whyscope.jobs.task import Task
from whyscope.ui import frame, link, model_picker
from whyscope.ui.data_picker import Chosen
from whyscope.ui.data_tabs import pick_methods, real_methods
from whyscope.ui.link import Choice
from whyscope.ui.rules_picker import pick_rank

_MODES = {
    "roar": "Removes what a method ranks highest. A good method makes accuracy fall.",
    "kar": "Keeps what a method ranks highest. A good method makes accuracy hold.",
    "recursive": "Ranks again after each retraining, to find evidence that is repeated. It is slower.",
}
_RETRAINERS = {
    "small": ("A small network", "From scratch. Each training takes seconds on a CPU."),
    "own": ("The model's own architecture", "From scratch, as in the paper. It needs a GPU."),
    "head": (
        "A new head (approximation)",
        "On the model's frozen features, which never adapt to the removal.",
    ),
}
_PERCENTS = [str(percent) for percent in range(10, 100, 10)]
_SIZES = ["auto", "32", "64", "96", "128"]

_MODE = Choice("roar.mode", "roar", link.one_of(_MODES))
_REMOVED = Choice(
    "roar.removed", [f"{100 * share:.0f}" for share in FRACTIONS], link.several(link.one_of(_PERCENTS), 9)
)
_REPEATS = Choice("roar.repeats", REPEATS, link.number(int, 2, 30))
_SIZE = Choice("roar.size", "auto", link.one_of(_SIZES))


def pick_experiment(chosen: Chosen) -> Task | None:
    offered = [*real_methods(), "centre", *(TRUTHS if chosen.data.has_regions else ())]
    with st.container(border=True):
        compared = pick_methods("roar.methods", METHODS, offered)
        with st.grid(2, min_column_width=300, gap=("small", "medium")):
            with st.container(gap="xxsmall"):
                st.segmented_control(
                    "Test",
                    _MODES,
                    format_func=MODE_TITLES.__getitem__,
                    required=True,
                    **_MODE.bound("default"),
                )
                frame.aside(_MODES[_MODE.read()])
            retrain = _pick_retrainer(chosen)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.pills(
                "Shares removed",
                _PERCENTS,
                selection_mode="multi",
                wrap=True,
                format_func="{}%".format,
                width="stretch",
                **_REMOVED.bound("default"),
            )
            st.number_input("Repeats", 2, 30, width=120, help="Trainings for each point.", **_REPEATS.bound())
            more = _pick_more(retrain)
    for choice in (_MODE, _REMOVED, _REPEATS, _SIZE):
        choice.complain()
    if not compared or not _REMOVED.read():
        frame.notice("Choose at least one method and one share.", "plain")
        return None
    fractions = [int(percent) / 100 for percent in _REMOVED.read()]
    return chosen.task(
        "roar",
        methods=compared,
        mode=_MODE.read(),
        retrain=retrain,
        fractions=fractions,
        repeats=_REPEATS.read(),
        seed=chosen.seed,
        **more,
    )


def show_estimate(chosen: Chosen, task: Task) -> bool:
    """False if the experiment cannot start, with the reason on the page."""
    model = None
    if (
        chosen.model is not None
        and (model := model_picker.loaded(model_picker.offered(chosen.model), chosen.device)) is None
    ):
        return False
    viewer, settings = frame.viewer(), RoarSettings.checked(**task.settings)
    order = EstimateOrder((viewer.owner, task.key), RoarRequest(chosen.data, model, settings, chosen.device))
    BOARD.keep_only(viewer, [order])
    status = BOARD.follow(viewer, order, 0.05)
    if status.error:
        frame.notice(status.error)
        BOARD.again(viewer, order)
        return False
    design = settings.design
    trainings = counted(design.repeats * (1 + len(design.rankers) * len(design.fractions)), "network")
    st.fragment(_estimate, run_every=0.6 if status.running else None)(order, trainings, status.running)
    return True


def _estimate(order: EstimateOrder, trainings: str, polling: bool) -> None:
    status = BOARD.follow(frame.viewer(), order)
    if polling and not status.running:
        st.rerun()
    time = (
        "Timing a trial…"
        if status.result is None
        else f"On this computer that takes {roughly(status.result)}."
    )
    frame.notice(f"This trains {trainings}. {time}", "plain")


def _pick_retrainer(chosen: Chosen) -> str:
    offered = list(_RETRAINERS) if chosen.model else ["small"]
    choice = Choice("roar.retrain", "small", link.one_of(offered))
    with st.container(gap="xxsmall"):
        st.selectbox("Retrain", format_func=lambda name: _RETRAINERS[name][0], **choice.among(offered))
        others = "" if chosen.model else " Choose a model in the sidebar for two more ways."
        frame.aside(_RETRAINERS[choice.read()][1] + others)
    return choice.read()


def _pick_more(retrain: str) -> dict[str, Any]:
    with st.popover("Settings", key="roar-more"), st.container(width=340):
        rank = pick_rank()
        if retrain != "small":
            return {"rank": rank}
        in_words = {size: f"{size} × {size}" for size in _SIZES} | {
            "auto": "The pictures' own, up to 64 × 64"
        }
        st.selectbox(
            "The small network's input size", format_func=in_words.__getitem__, **_SIZE.among(_SIZES)
        )
    return {"rank": rank, "size": None if _SIZE.read() == "auto" else int(_SIZE.read())}
