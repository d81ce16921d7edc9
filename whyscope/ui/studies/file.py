"""The study as a file: opening one, and taking one away to run."""

import shlex

import streamlit as st

from explainers.wording import listed
from whyscope.jobs import served
from whyscope.ui import frame, link
from whyscope.ui.studies import draft as drafts
from whyscope.ui.studies.draft import Draft
from whyscope.ui.studies.example_words import left_over
from whyscope.ui.studies.materials import Materials
from whyscope.ui.uploading import receive

_EARLIER = "earlier-draft"


def offer_opening(draft: Draft) -> None:
    def replaced() -> None:
        st.session_state[_EARLIER] = draft.text
        link.forget(*(name for name in link.address() if name.startswith(("power.", "study.condition"))))

    def take(name: str, data: bytes) -> None:
        drafts.open_file(draft.owner, name, data)
        replaced()

    def start_again() -> None:
        drafts.start_again(draft.owner)
        replaced()

    def go_back() -> None:
        drafts.restore(draft.owner, st.session_state[_EARLIER])
        replaced()

    with st.sidebar:
        frame.aside("Your draft is saved as you go, and only you see it.")
        receive(st.file_uploader, "Open a study file", "study-file", take, type="toml", max_upload_size=1)
        st.button("Start again from the example", "start-again", on_click=start_again, width="stretch")
        if _EARLIER in st.session_state:
            st.button("Back to the draft before", "draft-before", on_click=go_back, width="stretch")


def offer_download(draft: Draft) -> None:
    assert draft.study is not None
    study, materials = draft.study, Materials.of(draft)
    name, model = f"{study.id.lstrip('-') or 'study'}.toml", study.stimuli.model or ""
    # A card's code runs only if the command names that card too.
    is_trusted_card = served.is_named(materials.model or "") and model.lower().endswith(".toml")
    run = f"whyscope study run {name}" + f" --model {shlex.quote(model)}" * is_trusted_card
    commands = {
        "Compute the stimuli and serve the study. Try its pilot link first.": run,
        "Write the answers as CSV files, with a codebook.": f"whyscope study export {name}",
        "Compare the conditions.": f"whyscope study analyse {name}",
    }
    if texts := left_over(draft.values):
        frame.notice(
            f"Your study differs from the example, but still has its words in {listed(texts)}. Check that "
            "they are true of yours.",
            "plain",
        )
    left, right = st.columns([2, 3], gap="small")
    right.code(draft.file, "toml", height=520)
    with left, st.card("Take it to a terminal", height="content"):
        st.download_button(
            "Download the study file",
            draft.file,
            name,
            "application/toml",
            "download-study",
            type="primary",
            on_click="ignore",
        )
        for about, command in commands.items():
            with st.container(gap="xxsmall"):
                frame.aside(about)
                st.code(command, None, wrap_lines=True)
        if study.recruitment.platform == "prolific":
            frame.aside("On Prolific, give the study's public address, and record ids by URL parameters.")
        frame.aside("A study has a server of its own, on which participants see none of these pages.")
        for tie in materials.ties():
            frame.notice(tie, "plain")
