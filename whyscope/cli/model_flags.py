"""The flags that choose a model, and loading it behind a progress bar."""

from typing import TYPE_CHECKING, Annotated

import typer

from whyscope.cli.progress import loading_bar

if TYPE_CHECKING:
    from whyscope.model import Model

ModelFlag = Annotated[
    str, typer.Option("--model", metavar="MODEL", help="A catalogue name, or the path of a model card.")
]
DeviceFlag = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="DEVICE",
        help="auto, cpu, cuda, cuda:N or mps. Without it, WHYSCOPE_DEVICE or else the fastest.",
    ),
]


def load(source: str, device: str | None) -> "Model":
    with loading_bar(source) as report:
        from whyscope.model import Model

        return Model.load(source, device=device, progress=report)
