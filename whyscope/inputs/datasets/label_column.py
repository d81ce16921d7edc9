"""Decides which of a table's columns holds the labels."""

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets.column_names import LABEL_NAMES, SPLIT_NAMES, box_column_sets, name_key, named
from whyscope.inputs.datasets.picture_table import PictureTable
from whyscope.inputs.datasets.wording import listed
from whyscope.inputs.tables import clean_text


def label_column(table: PictureTable, wanted: str | None, has_class_folders: bool) -> str | None:
    """None if the folders give the labels."""
    if wanted is not None:
        return _asked_for(table, wanted)
    candidates = usual_label_columns(table)
    if not candidates:
        if has_class_folders:
            return None
        taken = set(named(table.columns, SPLIT_NAMES)).union(*box_column_sets(table.columns))
        others = [column for column in table.columns if column not in taken]
        # A column without a name, beside named ones, is a row number.
        candidates = [column for column in others if column not in table.unnamed] or others
    if not candidates:
        raise WhyscopeError(f"{table.name} has no column of labels. Add one called 'label'.")
    if len(candidates) > 1:
        raise WhyscopeError(
            f"Cannot tell which column of {table.name} holds the labels: there are "
            f"{listed(table.columns, most=40)}. Name the label column, or call it 'label'."
        )
    return candidates[0]


def usual_label_columns(table: PictureTable) -> list[str]:
    return next(filter(None, (named(table.columns, names) for names in LABEL_NAMES)), [])


def _asked_for(table: PictureTable, wanted: str) -> str:
    if wanted in table.columns:
        return wanted
    alike = named(table.columns, [name_key(clean_text(wanted))])
    if len(alike) != 1:
        choice = f"Choose from {listed(table.columns, most=40)}." if table.columns else "Add one."
        raise WhyscopeError(f"{table.name} has no label column '{wanted}'. {choice}")
    return alike[0]
