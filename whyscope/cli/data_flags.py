"""The flags that `evaluate` and `roar` share, and opening a data set behind a progress bar."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from whyscope.cli.progress import loading_bar

if TYPE_CHECKING:
    from whyscope.inputs.datasets import DataSet

SMALL = "small"  # as --model: a small network, trained on the data

OutFlag = Annotated[str, typer.Option(metavar="DIR", help="The folder for the report and the table.")]
LabelFlag = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The label column, where the data has a table.")
]
RankFlag = Annotated[
    str, typer.Option(metavar="NAME", help="Rank pixels by signed values, or absolute ones.")
]
SeedFlag = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same numbers.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_with_bar(source: str, label: str | None) -> "DataSet":
    with loading_bar(source) as report:
        from whyscope.inputs.datasets import open_data

        return open_data(source, label=label, progress=partial(report, ""))
