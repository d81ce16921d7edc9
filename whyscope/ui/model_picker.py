"""Choosing the model and its device, and waiting for it to load."""

import functools

import streamlit as st

from explainers.engine.devices import available_devices
from whyscope.jobs.job import Job
from whyscope.jobs.models import loading
from whyscope.loading.catalogue import DEFAULT_MODEL, ModelCard, catalogue
from whyscope.loading.download import is_downloaded
from whyscope.model import Model, default_device
from whyscope.ui import frame, link
from whyscope.ui.link import Choice

_cards = functools.cache(catalogue)


def pick_model() -> ModelCard:
    def new_model() -> None:
        link.forget("saved", *(name for name in link.address() if name.endswith((".layer", ".channel"))))

    # Only the catalogue's names: a link must not make the server open a path.
    choice = Choice("model", DEFAULT_MODEL, link.one_of(_cards()))
    st.selectbox("Model", format_func=lambda name: _cards()[name].title, **choice.among(_cards(), new_model))
    choice.complain()
    card = _cards()[choice.read()]
    download = "" if is_downloaded(card) else f" Its download is {card.download_megabytes} MB."
    frame.aside(card.description + download)
    return card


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


def loaded(card: ModelCard, device: str) -> Model | None:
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
        _progress(job)
    return None


@st.fragment(run_every=0.4)
def _progress(job: Job[Model]) -> None:
    if not job.running:
        st.rerun()
    st.progress(job.run.fraction, f"{job.run.activity}…", width=520)
