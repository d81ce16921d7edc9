"""Whether the concepts can be trusted, and TCAV on a concept of one's own."""

from functools import partial

import streamlit as st

from whyscope.findings import concepts as concept_findings
from whyscope.findings.setting import skipped_files
from whyscope.inputs.datasets.unlabelled import from_readers
from whyscope.inputs.images import EXTENSIONS, read_photo
from whyscope.ui import frame
from whyscope.ui.concepts.shown import Shown
from whyscope.ui.finding_view import show_finding, show_findings


def show_checks(shown: Shown) -> None:
    bank = shown.bank
    show_findings(
        [concept_findings.order(bank), concept_findings.dictionaries(bank), *skipped_files(bank.setting)]
    )
    if len(bank.qualities) == 1:
        frame.aside(
            "To see the other dictionaries beside this one, switch on “Compare the dictionaries” under "
            "Options."
        )


def show_own_concept(shown: Shown) -> None:
    frame.aside(
        f"Does something that you have in mind count for “{shown.bank.label}”? Give a folder of examples, 20 "
        "or more if you can. TCAV sets them against the data set's other classes. They are not stored."
    )
    if (lens := shown.lens()) is None:
        return
    files = st.file_uploader(
        "A folder of examples", EXTENSIONS, accept_multiple_files="directory", key="own-concept", width=520
    )
    if not files:
        return
    files, name = sorted(files, key=lambda file: file.name), files[0].name.partition("/")[0]
    readers = [partial(read_photo, file.getvalue(), file.name) for file in files]
    examples = from_readers(name, [file.name for file in files], readers)
    tested = shown.computed(
        ["own", *(file.file_id for file in files)], partial(lens.own_concept, examples, None)
    )
    if tested is not None:
        show_finding(concept_findings.own_concept(shown.bank, name, tested))
