"""Decides whether a table or the folders label the pictures, and accounts for every other file."""

import re

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets.class_folders import label_by_folders
from whyscope.inputs.datasets.data_set import Skipped
from whyscope.inputs.datasets.label_column import usual_label_columns
from whyscope.inputs.datasets.labelling import Labelling
from whyscope.inputs.datasets.listing import Listing, is_picture
from whyscope.inputs.datasets.picture_table import NamesNoPictures, PictureTable, read_picture_table
from whyscope.inputs.datasets.table_labels import label_by_table
from whyscope.inputs.datasets.wording import listed
from whyscope.inputs.images import EXTENSIONS

MAX_TABLES = 20  # some data sets have one beside every picture

_PICTURE_ENDING = re.compile(rf"\.({'|'.join(EXTENSIONS)})\b".encode(), re.IGNORECASE)


def label_listing(listing: Listing, label: str | None, table_name: str | None = None) -> Labelling:
    pictures = listing.pictures()
    reasons = {name: "not a picture" for name in listing.files if not is_picture(name)}
    reasons |= dict.fromkeys(listing.tables(), "a table that is not used")
    table = read_picture_table(listing, table_name) if table_name else None
    if table is None:
        labelling = label_by_folders(pictures)
        needs_table = label is not None or not labelling.has_two_classes()
        table = _find_table(listing, needs_table, reasons) if pictures else None
    if table is not None:
        labelling = label_by_table(table, pictures, label)
        del reasons[table.name]
    elif label is not None and pictures:
        raise WhyscopeError(
            f"The label column '{label}' was asked for, but the data has no CSV or TSV. "
            "Name no column to use the folders as classes."
        )
    elif listing.tables():
        labelling.notes.append(f"The folders give the labels, and not {listed(listing.tables(), 3)}.")
    labelling.skipped += [Skipped(name, reason) for name, reason in reasons.items()]
    return labelling


def _find_table(listing: Listing, is_needed: bool, reasons: dict[str, str]) -> PictureTable | None:
    """Adds to `reasons` why each other table is passed over."""
    tables, failures = [], []
    for name in sorted(listing.tables(), key=lambda name: name.count("/"))[:MAX_TABLES]:
        try:
            tables.append(read_picture_table(listing, name))
        except WhyscopeError as error:
            # A faulty table of pictures must not give way to the folders, whose labels may differ.
            if not isinstance(error, NamesNoPictures) and _mentions_pictures(listing, name):
                raise
            failures.append(error)
            reasons[name] = "a table that names none of the pictures"
    if len(tables) == 1:
        return tables[0]
    if tables and (is_needed or any(map(usual_label_columns, tables))):
        raise WhyscopeError(
            f"Several tables name the pictures: {listed(table.name for table in tables)}. Give the path of "
            "the one to use, or join them into one with a 'split' column."
        )
    if failures and is_needed:
        raise failures[0]
    reasons.update({table.name: "one of several tables; give its path to use it" for table in tables})
    return None


def _mentions_pictures(listing: Listing, name: str) -> bool:
    start = listing.files[name].read(name)[:100_000]
    return _PICTURE_ENDING.search(start.replace(b"\0", b"")) is not None
