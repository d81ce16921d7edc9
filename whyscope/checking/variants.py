"""The other common ways in which a model might expect to be fed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explainers.engine.run import Run
from explainers.input_statistics import strangeness
from whyscope.inputs.normalisations import NORMALISATIONS, name_of
from whyscope.loading.feeding import preprocessing_of
from whyscope.model import Model

# ResNets measure 0.05 to 0.25 with their own normalisation, and 0.8 or more with another.
_FAMILIAR, _STRANGE = 0.35, 0.65


@dataclass(frozen=True)
class Variant:
    normalisation: str | None = None  # None: the model's own
    swapped: bool = False  # its order of channels

    def changes(self, model: Model) -> tuple[list[str], dict[str, Any]]:
        """In words, and as a card's fields."""
        steps, own = model.network.preprocessing, model.network.loaded.fields
        order = "bgr" if (steps.channel_order == "bgr") != self.swapped else "rgb"
        words = []
        fields: dict[str, Any] = {"mean": own.mean, "std": own.std} if self.swapped else {}
        if self.normalisation:
            words.append(f"the normalisation “{NORMALISATIONS[self.normalisation].title}”")
            fields |= NORMALISATIONS[self.normalisation].for_model(steps.channels, order)
        if self.swapped:
            words.append(f"the channel order {order.upper()}")
            fields["channel_order"] = order
        return words, fields

    def inputs(self, model: Model, pixels: np.ndarray) -> Tensor:
        """What makes the loaded model answer just as it would with its card changed so."""
        changed = preprocessing_of(model.network.loaded.fields.model_copy(update=self.changes(model)[1]))
        inputs = torch.stack([changed.normalise(one) for one in pixels])
        return inputs.flip(1) if self.swapped else inputs


def common_variants(model: Model) -> list[Variant]:
    """Each normalisation in its usual order of channels (Caffe's has blue first), and the order alone."""
    steps = model.network.preprocessing
    own, is_colour = name_of(steps.mean, steps.std), steps.channels == 3
    # CLIP's and ImageNet's are too alike to tell apart by accuracy.
    twin = "imagenet" if own == "clip" or "clip" in model.network.loaded.about.lower() else "clip"
    usual = [
        Variant(name, is_colour and (name == "caffe") != (steps.channel_order == "bgr"))
        for name in NORMALISATIONS
        if name not in (own, twin)
    ]
    return usual + [Variant(None, True)] * is_colour


def remembered(model: Model, pixels: np.ndarray, run: Run) -> Variant | None:
    """The normalisation that its first batch norm was trained with, if clearly not the present one."""

    def measure(variant: Variant) -> float:
        return strangeness(model.engine, variant.inputs(model, pixels), run) or 0.0

    if measure(Variant()) < _STRANGE:
        return None
    found = {one: measure(one) for one in (Variant(other.normalisation) for other in common_variants(model))}
    best = min(found, key=found.__getitem__)
    return best if found[best] < _FAMILIAR else None
