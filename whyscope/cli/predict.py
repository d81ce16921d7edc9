"""`whyscope predict`."""

from typing import Annotated

import typer

from whyscope.cli import terminal
from whyscope.cli.model_flags import DeviceFlag, ModelFlag, WholeFlag, load
from whyscope.inputs.images import read_photo
from whyscope.loading.catalogue import DEFAULT_MODEL


def predict(
    picture: Annotated[str, typer.Argument(metavar="INPUT", help="A picture's file.")],
    model: ModelFlag = DEFAULT_MODEL,
    top: Annotated[int, typer.Option(min=1, help="How many classes to show.")] = 5,
    whole_picture: WholeFlag = False,
    device: DeviceFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a picture's most likely classes."""
    photo = read_photo(picture)
    loaded = load(model, device)
    prediction = (loaded.uncropped if whole_picture else loaded).predict(photo)
    classes, notes = prediction.top(top), loaded.notes + photo.notes + prediction.seen.notes(photo.image)
    key, form = ("value", "8.4g") if prediction.are_values else ("probability", "6.1%")
    if as_json:
        rows = [{"index": index, "label": label, key: score} for index, label, score in classes]
        terminal.say_json({"input": picture, "model": loaded.name, "classes": rows, "notes": notes})
        return
    for note in notes:
        terminal.note(note)
    width = len(str(len(loaded.labels) - 1))
    for index, label, score in classes:
        terminal.say(f"{score:{form}}  {index:{width}}  {label}")
