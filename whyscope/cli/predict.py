"""`whyscope predict`."""

from typing import Annotated

import typer

from whyscope.cli import terminal
from whyscope.cli.model_flags import DeviceFlag, ModelFlag, load
from whyscope.inputs.images import read_photo
from whyscope.loading.catalogue import DEFAULT_MODEL


def predict(
    picture: Annotated[str, typer.Argument(metavar="INPUT", help="A picture's file.")],
    model: ModelFlag = DEFAULT_MODEL,
    top: Annotated[int, typer.Option(min=1, help="How many classes to show.")] = 5,
    device: DeviceFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a picture's most likely classes."""
    photo = read_photo(picture)
    loaded = load(model, device)
    classes, notes = loaded.predict(photo).top(top), loaded.notes + photo.notes
    if as_json:
        rows = [{"index": index, "label": label, "probability": score} for index, label, score in classes]
        terminal.say_json({"input": picture, "model": loaded.name, "classes": rows, "notes": notes})
        return
    for note in notes:
        terminal.note(note)
    width = len(str(len(loaded.labels) - 1))
    for index, label, score in classes:
        terminal.say(f"{score:6.1%}  {index:{width}}  {label}")
