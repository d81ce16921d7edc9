"""Labels pictures by a table's rows, or by their folders with the table's columns added."""

from collections import defaultdict

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets.boxes import read_boxes
from whyscope.inputs.datasets.cells import cleaned
from whyscope.inputs.datasets.class_folders import held_out_by_folders, label_by_folders
from whyscope.inputs.datasets.class_names import spelling_key
from whyscope.inputs.datasets.column_names import SPLIT_NAMES, named
from whyscope.inputs.datasets.data_set import Skipped
from whyscope.inputs.datasets.label_column import label_column
from whyscope.inputs.datasets.labelling import HELD_OUT_WORDS, TRAINING_WORDS, Example, Labelling
from whyscope.inputs.datasets.picture_table import PictureTable
from whyscope.inputs.datasets.wording import listed

RowsOf = dict[str, list[int]]  # each picture's rows


def label_by_table(table: PictureTable, pictures: list[str], wanted: str | None) -> Labelling:
    pictures = [picture for picture in pictures if picture not in table.all_masks]
    rows_of: RowsOf = defaultdict(list)
    for row, picture in enumerate(table.pictures):
        rows_of[picture].append(row)

    labelling = label_by_folders(pictures)
    # Judged by the pictures in the table, so that a folder of others beside them is no class.
    column = label_column(table, wanted, label_by_folders(sorted(rows_of)).has_two_classes())
    if column is None:
        labelling.notes.append(f"The folders give the labels, since no column of {table.name} is 'label'.")
        if lacking := len(labelling.examples.keys() - rows_of.keys()):
            labelling.notes.append(f"Pictures with no row in {table.name}, and so no values: {lacking:,}.")
    else:
        labelling = _label_by_column(table, column, pictures, rows_of)
    box_columns, boxes, box_notes = read_boxes(table)
    for picture, example in labelling.examples.items():
        rows = rows_of.get(picture, [])
        example.boxes = tuple(sorted({box for row in rows if (box := boxes[row])}))
        example.masks = tuple(sorted({mask for row in rows if (mask := table.masks[row])}))
    labelling.notes = [*table.notes, *labelling.notes]
    labelling.notes += ["Masks give the regions, where a picture has one."] * bool(
        table.all_masks
    ) + box_notes
    labelling.skipped += table.skipped
    labelling.columns = [name for name in table.columns if name != column and name not in box_columns]
    for name in labelling.columns:
        # Autocorrect curls some apostrophes and not others, which would split a group in two.
        values = [value.replace("’", "'") for value in cleaned(table.columns[name])]
        _add_column(labelling, name, values, rows_of)
    for name in named(labelling.columns, SPLIT_NAMES)[:1]:
        _add_split(labelling, table, name, rows_of)
    return labelling


def _label_by_column(table: PictureTable, column: str, pictures: list[str], rows_of: RowsOf) -> Labelling:
    labels = cleaned(table.columns[column])
    if not any(labels):
        raise WhyscopeError(f"The column '{column}' of {table.name} is empty. Fill in each picture's label.")
    labelling = Labelling(notes=[f"The labels are the column '{column}' of {table.name}."])
    held_out = held_out_by_folders(pictures)
    for picture in pictures:
        rows = rows_of.get(picture, [])
        labelled = [row for row in rows if labels[row]]
        if labelled:
            _require_agreement(table, labelled, labels, "labels")
            labelling.examples[picture] = Example(labels[labelled[0]], held_out.get(picture))
        elif rows:
            mark = table.columns[column][rows[0]]
            reason = f"line {table.lines[rows[0]]} of {table.name} gives no label"
            labelling.skipped.append(Skipped(picture, f"{reason} ('{mark}')" if mark else reason))
        else:
            labelling.skipped.append(Skipped(picture, f"no row in {table.name}"))
    return labelling


def _require_agreement(table: PictureTable, rows: list[int], values: list[str], what: str) -> None:
    for row in rows[1:]:
        if spelling_key(values[row]) != spelling_key(values[rows[0]]):
            raise WhyscopeError(
                f"Lines {table.lines[rows[0]]} and {table.lines[row]} of {table.name} give "
                f"{table.pictures[row]} different {what}, {listed([values[rows[0]], values[row]])}. Keep one."
            )


def _add_column(labelling: Labelling, column: str, values: list[str], rows_of: RowsOf) -> None:
    disputed = 0
    for picture, example in labelling.examples.items():
        given = {values[row] for row in rows_of.get(picture, ()) if values[row]}
        disputed += len(given) > 1
        example.cells[column] = given.pop() if len(given) == 1 else ""
    if disputed:
        labelling.notes.append(f"'{column}' is left empty where a picture's rows disagree: {disputed:,}.")


def _add_split(labelling: Labelling, table: PictureTable, column: str, rows_of: RowsOf) -> None:
    words = [word.lower() for word in cleaned(table.columns[column])]
    if unknown := sorted(set(words) - TRAINING_WORDS - HELD_OUT_WORDS - {""}):
        labelling.notes.append(
            f"'{column}' is not used as a split: it holds {listed(unknown, 3)}, not just train, val or test."
        )
        return
    for picture, example in labelling.examples.items():
        if rows := [row for row in rows_of.get(picture, ()) if words[row]]:
            _require_agreement(table, rows, words, "splits")
            example.held_out = words[rows[0]] in HELD_OUT_WORDS
    if used := sorted(HELD_OUT_WORDS.intersection(words)):
        labelling.notes.append(f"The column '{column}' gives the split, with {listed(used)} held out.")
