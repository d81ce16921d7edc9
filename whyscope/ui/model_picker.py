"""Choosing the model and its device, and waiting for it to load."""

import functools
from dataclasses import dataclass

import streamlit as st

from explainers.engine.devices import available_devices
from whyscope.jobs.job import Job
from whyscope.jobs.models import loading
from whyscope.loading import trained
from whyscope.loading.catalogue import DEFAULT_MODEL, catalogue
from whyscope.loading.download import is_downloaded
from whyscope.model import Model, default_device
from whyscope.ui import frame, link
from whyscope.ui.link import Choice

cards = functools.cache(catalogue)


@dataclass(frozen=True)
class Offered:
    name: str
    title: str
    description: str


def offered(name: str) -> Offered:
    if trained.is_named(name):
        return Offered(
            name, "The small network", "Whyscope trained it on a data set, whose classes alone it knows."
        )
    card = cards()[name]
    download = "" if is_downloaded(card) else f" Its download is {card.download_megabytes} MB."
    return Offered(name, card.title, card.description + download)


def pick_model(keeps_saved: bool) -> Offered:
    def new_model() -> None:
        if not keeps_saved:
            link.forget("saved")
        link.forget(*(name for name in link.address() if name.endswith((".layer", ".channel"))))
        if trained.is_named(before) or trained.is_named(choice.read()):
            link.forget("class", "versus")

    # Only these names: a link must not make the server open a path.
    choice = Choice(
        "model", DEFAULT_MODEL, lambda text: text if trained.is_named(text) else link.one_of(cards())(text)
    )
    if trained.is_named(before := choice.read()):
        st.session_state["trained-model"] = before
    names = [*cards(), *filter(None, [st.session_state.get("trained-model")])]
    st.selectbox("Model", format_func=lambda name: offered(name).title, **choice.among(names, new_model))
    choice.complain()
    frame.aside(offered(choice.read()).description)
    return offered(choice.read())


def pick_device() -> str:
    choice = Choice("device", "auto", link.one_of(["auto", *available_devices()]))
    st.selectbox(
        "Device",
        format_func=lambda name: (
            f"Automatic ({default_device().upper()})" if name == "auto" else name.upper()
        ),
        help="Where the model runs. Automatic takes a GPU if there is one.",
        **choice.among(["auto", *available_devices()]),
    )
    choice.complain()
    return default_device() if choice.read() == "auto" else choice.read()


def loaded(card: Offered, device: str) -> Model | None:
    """The model; or None, with its progress or its failure on the page."""
    job = loading(card.name, device)
    if job.wait(0.3) and job.latest is not None:
        return job.latest
    if job.error:
        frame.heading(f"{card.title} could not be loaded", "Your picture and your choices are kept.")
        frame.notice(job.error)
        if st.button("Try again", type="primary"):
            loading(card.name, device, retry=True)
            st.rerun()
    else:
        frame.heading(
            f"Getting {card.title} ready", "A model is downloaded once. After that it works offline."
        )
        show_progress(job)
    return None


@st.fragment(run_every=0.4)
def show_progress(job: Job) -> None:
    if not job.running:
        st.rerun()
    st.progress(job.run.fraction, f"{job.run.activity}…", width=520)
