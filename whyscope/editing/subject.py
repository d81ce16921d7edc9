"""What is being edited: a model, a picture and a class. Results become edits here, and edits results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from explainers.declare.method import methods
from explainers.editing.levels import as_keep, as_levels
from explainers.errors import WhyscopeError
from explainers.game import Target
from whyscope.editing.edit import BLANKS, METHOD, Edit
from whyscope.inputs.preprocessing import Prepared
from whyscope.model import Model
from whyscope.request import facts_of
from whyscope.results import Explanation, Prediction, Record, digest_of


@dataclass(frozen=True, eq=False)
class Subject:
    model: Model
    prediction: Prediction
    target: Target
    name: str  # of the picture
    sample: str | None = None

    @classmethod
    def of_saved(cls, model: Model, saved: Explanation) -> Self:
        """The saved pixels are already what a model sees, so they are not resized or cropped again."""
        preprocessing, record = model.network.preprocessing, saved.record
        if saved.picture.shape != (*preprocessing.input_size, preprocessing.channels):
            raise WhyscopeError(
                f"The saved result is for {record.model}, whose input has another shape than "
                f"{model.name}'s. Choose a model that takes {saved.values.shape[1]} × "
                f"{saved.values.shape[0]} pixels."
            )
        seen = Prepared(saved.picture, preprocessing.normalise(saved.picture), saved.crop)
        prediction, own = model.predict_prepared(seen), np.ravel(saved.target).tolist()
        knows = all(model.labels[i : i + 1] == (label,) for i, label in zip(own, saved.labels, strict=True))
        target = Target(*own) if knows and min(own) >= 0 else Target(prediction.first)
        return cls(model, prediction, target, record.input, record.input_sample)

    @property
    def facts(self) -> dict[str, Any]:
        return facts_of(self.model, self.prediction.seen, self.target, self.name, self.sample)

    def key(self, origin: str, settings: Any = None) -> str:
        """Names an edit. A blank map is the same for every model and class."""
        facts = self.facts
        asked = None if origin in BLANKS else [facts["model_digest"], facts["target"], settings]
        return digest_of([facts["input_digest"], origin, asked])

    def result(self, edit: Edit, levels: np.ndarray, meaning: Mapping[str, str]) -> Explanation:
        """`meaning` holds the arguments of `what_if` that the edit was made under."""
        own: dict[str, Any] = {"method": METHOD, "method_version": 1, "options": dict(meaning), "seed": 0}
        return Explanation(
            values=as_keep(levels),
            picture=self.prediction.seen.pixels,
            labels=tuple(self.model.labels[index] for index in self.target.classes),  # type: ignore[arg-type]
            probabilities=self.prediction.chances(self.target.classes),
            output=None,
            baseline=None,
            base_value=None,
            signed=False,
            meaning=f"A person edited this map, starting from {origin_in_words(edit.origin)}.",
            ends=("removed", "kept"),
            diagnostics={},
            notes=(),
            seconds=0,
            complete=True,
            record=Record(**self.facts, **own, backend="none", precision="uint8"),
            edit=edit,
        )


def edit_of(result: Explanation) -> Edit:
    """The edit that a result holds, or else a new one that starts from its map."""
    if result.edit is not None:
        return result.edit
    raised = result.method in methods() and methods()[result.method].raised and not result.signed
    return Edit(origin=result.method, start=as_levels(result.values, raised), original=result.values)


def origin_in_words(origin: str) -> str:
    if origin in BLANKS:
        return "a blank map"
    return f"the {methods()[origin].title if origin in methods() else origin[:40]} map"
