"""Tells what kind of source it was given, and opens it."""

import os
from dataclasses import replace
from pathlib import Path

from whyscope.inputs.datasets.assembly import assemble
from whyscope.inputs.datasets.class_folders import label_by_folders
from whyscope.inputs.datasets.data_set import DataSet, Progress, Skipped
from whyscope.inputs.datasets.folder import list_folder
from whyscope.inputs.datasets.listing import is_picture
from whyscope.inputs.datasets.sample_sets import SAMPLE_SETS


def open_data(
    source: str | os.PathLike[str],
    *,
    label: str | None = None,
    name: str | None = None,
    progress: Progress | None = None,
) -> DataSet:
    if isinstance(source, str) and source in SAMPLE_SETS:
        sample = SAMPLE_SETS[source].open(progress)
        return replace(sample, name=name or sample.name)
    path = Path(source)
    listing = list_folder(path).unwrapped()
    listing.skipped += [Skipped(file, "not a picture") for file in listing.files if not is_picture(file)]
    return assemble(name or path.resolve().name, listing, label_by_folders(listing.pictures()))
