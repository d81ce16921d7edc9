"""What labelled pictures add to a model's card."""

from dataclasses import replace
from typing import Any

from whyscope.checking.accuracy import Accuracy
from whyscope.inputs.datasets import DataSet
from whyscope.loading.sources import Located
from whyscope.model import Model


def nameless_classes(model: Model) -> int:
    return len(model.labels) * (model.network.loaded.fields.labels is None and model.network.link != "none")


def labels_of_folders(nameless: int, data: DataSet | None) -> dict[str, Any]:
    """Card fields that give that many nameless classes the names of as many folders, as a guess."""
    if data is None or len(data.classes) != nameless:
        return {}
    return {"labels": sorted(data.classes), "guessed": ["labels"]}


def concluded(located: Located, checked: Accuracy | None) -> Located:
    """A check that passes bears the labels out. One that fails stays with the model, for every result."""
    if checked is None:
        return located
    changes: dict[str, Any] = {"caution": ""}
    if checked.remedy is not None:
        changes["caution"] = (
            f"This model failed its check, so its maps may be wrong: {checked.share:.0%} of the pictures "
            f"were right, and {checked.remedy.accuracy:.0%} with {' and '.join(checked.remedy.changes)}."
        )
    elif checked.is_like_guessing:
        changes["caution"] = (
            f"In its check this model was not shown to beat guessing: {checked.right} of {checked.pictures} "
            "pictures were right."
        )
    else:
        changes["guessed"] = tuple(mark for mark in located.card.guessed if mark != "labels")
    return replace(located, card=located.card.model_copy(update=changes))
