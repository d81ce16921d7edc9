"""A table whose rows are matched to pictures, and to their masks."""

from collections import Counter
from dataclasses import dataclass

from explainers.errors import WhyscopeError
from whyscope.inputs.datasets import column_names
from whyscope.inputs.datasets.data_set import Skipped
from whyscope.inputs.datasets.listing import Listing, is_picture
from whyscope.inputs.datasets.matching import Matcher
from whyscope.inputs.datasets.wording import listed
from whyscope.inputs.tables import Row, Table, read_table

_SAMPLE_ROWS = 500


class NamesNoPictures(WhyscopeError):
    """The table may be about something else."""


@dataclass(frozen=True)
class PictureTable:
    """Holds only the rows that name a picture."""

    name: str
    lines: list[int]
    pictures: list[str]
    masks: list[str | None]
    columns: dict[str, list[str]]  # without those of the pictures and masks
    unnamed: set[str]
    all_masks: set[str]
    skipped: list[Skipped]
    notes: list[str]


def read_picture_table(listing: Listing, name: str) -> PictureTable:
    table = read_table(listing.files[name].read(name), name, column_names.header_score)
    matcher = Matcher(listing, name, listing.pictures())
    notes = list(table.notes)
    if any(map(is_picture, table.header)):
        rows = (Row(table.header_line, table.header), *table.rows)
        table = Table(name, ("",) * len(table.header), 0, rows, ())
        notes.append(f"{name} has no header, so its columns are called 'column 1', 'column 2' and so on.")
    if not table.rows:
        raise NamesNoPictures(f"{name} has a header and no rows. Add a row for each picture.")
    columns = _by_name(table)
    lines = [row.line for row in table.rows]

    masks, skipped = _take_masks(columns, matcher, name, lines)
    all_masks = {mask for mask in masks if mask}
    if all_masks:  # so that `12` means images/12.jpg, and not also masks/12.png
        matcher = Matcher(listing, name, [file for file in listing.pictures() if file not in all_masks])
    values = columns.pop(_file_column(columns, matcher, name))
    matched = {}
    for row, value in enumerate(values):
        if picture := matcher.find(value):
            matched[row] = picture
        else:
            place = f"line {lines[row]} of {name}"
            skipped.append(Skipped(value or place, f"{place} {matcher.why_not_found(value)}"))
    return PictureTable(
        name,
        [lines[row] for row in matched],
        list(matched.values()),
        [masks[row] for row in matched],
        {column: [cells[row] for row in matched] for column, cells in columns.items()},
        set(columns) - set(table.header),
        all_masks,
        skipped,
        notes,
    )


def _by_name(table: Table) -> dict[str, list[str]]:
    names = [" ".join(name.split()) or f"column {place}" for place, name in enumerate(table.header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise WhyscopeError(f"{table.name} has several columns called {listed(repeated)}. Rename them.")
    return {name: [row.cells[place] for row in table.rows] for place, name in enumerate(names)}


def _take_masks(
    columns: dict[str, list[str]], matcher: Matcher, name: str, lines: list[int]
) -> tuple[list[str | None], list[Skipped]]:
    for column in column_names.named(columns, column_names.MASK_NAMES):
        if any(map(is_picture, columns[column])):  # else it may say who wears one
            values = columns.pop(column)
            masks = [matcher.find(value) for value in values]
            return masks, [
                Skipped(value, f"the mask on line {line} of {name} {matcher.why_not_found(value)}")
                for line, value, mask in zip(lines, values, masks, strict=True)
                if is_picture(value) and not mask
            ]
    return [None] * len(lines), []


def _file_column(columns: dict[str, list[str]], matcher: Matcher, name: str) -> str:
    count = max(map(len, columns.values()), default=0)
    for step in dict.fromkeys((count // _SAMPLE_ROWS + 1, 1)):  # a sample is enough, unless it finds nothing
        found = {column: list(map(matcher.find, cells[::step])) for column, cells in columns.items()}
        ranks = {column: _rank(column, columns[column][::step], found[column]) for column in columns}
        best = max(ranks.values(), default=(0,))
        if any(best):
            first, *rivals = (column for column in columns if ranks[column] == best)
            if any(found[rival] != found[first] for rival in rivals):
                raise WhyscopeError(
                    f"The columns {listed([first, *rivals])} of {name} all name pictures. "
                    "Call the one to use 'file'."
                )
            return first
    example = next((value for cells in columns.values() for value in cells if is_picture(value)), None)
    hint = f" For example, '{example}' {matcher.why_not_found(example)}." if example else ""
    raise NamesNoPictures(
        f"No column of {name} ({listed(columns)}) names a picture that is there.{hint} "
        "Give each picture's path from the table's folder."
    )


def _rank(column: str, values: list[str], found: list[str | None]) -> tuple[int, ...]:
    """Row numbers and labels can match `1.jpg` by chance, so a file's ending or a usual name counts first."""
    hits = {picture: value for value, picture in zip(values, found, strict=True) if picture}
    if not hits:
        return (0,)
    has_ending = any(map(is_picture, hits.values()))
    key = column_names.name_key(column)
    has_usual_name = key in column_names.FILE_NAMES
    if not (has_ending or has_usual_name or 2 * len(hits) > len(values)):
        return (0,)
    return has_ending, has_usual_name, len(hits), key == "file"
