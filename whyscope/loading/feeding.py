"""How a model is fed: as the user states, or else as its files say, or else as is usual, which is a guess."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from explainers.errors import WhyscopeError
from whyscope.inputs.normalisations import IMAGENET
from whyscope.inputs.preprocessing import Preprocessing, listed
from whyscope.loading.built import Built
from whyscope.loading.cards import ImageFields, validated

STATED, GUESSED = "stated", "guessed"
_LAST_RESORT = {"input_size": (224, 224), "mean": IMAGENET.mean, "std": IMAGENET.std}


@dataclass(frozen=True)
class Feeding:
    fields: ImageFields  # with a size, a mean and a deviation
    origins: Mapping[str, str]  # of each field that has a value: STATED, GUESSED, or where it was read
    notes: tuple[str, ...]


def preprocessing_of(fields: ImageFields) -> Preprocessing:
    """A card lists its numbers in the model's order of channels, and pictures here are always RGB."""
    assert fields.input_size and fields.mean and fields.std
    order = fields.channel_order if len(fields.mean) == 3 else "rgb"
    step = -1 if order == "bgr" else 1
    return Preprocessing(
        fields.input_size,
        fields.mean[::step],
        fields.std[::step],
        fields.crop_fraction,
        fields.interpolation,
        fields.resize_like,
        fields.squeeze,
        order,
    )


def possible_feedings(built: Built, given: ImageFields, guessed: tuple[str, ...] = ()) -> Iterator[Feeding]:
    """Colour comes first, then grey if nothing rules it out. `guessed` names what a card marks as such."""
    stated = {name: value for name, value in given.stated.items() if name in ImageFields.model_fields}
    usual = _usable(built.usual)
    if "input_size" in stated:
        usual.pop("interpolation", None)
    layers = ((GUESSED, _LAST_RESORT | usual), (built.read_from, _usable(built.read)), (STATED, stated))
    values = {name: value for _, layer in layers for name, value in layer.items()}
    origins = {name: origin for origin, layer in layers for name in layer} | {
        name: GUESSED for name in guessed if name in stated
    }
    known = [values[name] for name in ("mean", "std") if origins[name] == STATED]
    if known and len(known[0]) == 3:
        possible: tuple[int, ...] = (built.channels or 3,)
    else:
        possible = (built.channels,) if built.channels else (1, 3) if known else (3, 1)
    for channels in possible:
        if channels == 1 and any(len(set(one)) > 1 for one in known):
            raise WhyscopeError("The model takes one channel, so give mean and std one number each.")
        colours = {name: _for_channels(values[name], channels) for name in ("mean", "std")}
        fields = ImageFields.model_validate(values | colours)
        yield Feeding(
            fields, origins, _notes(fields, origins, built, usual.keys() - stated.keys(), set(guessed))
        )


def _usable(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A file's nonsense is passed over, and what then stands in for it is marked as a guess."""
    usable: dict[str, Any] = {}
    for name, value in fields.items():
        try:
            usable |= validated(ImageFields, {name: value}, "").stated
        except WhyscopeError:
            continue
    return usable


def _for_channels(values: tuple[float, ...], channels: int) -> tuple[float, ...]:
    if len(values) == channels:
        return values
    if len(set(values)) == 1:
        return values[:1] * channels
    return (round(sum(values) / len(values), 3),)


def _notes(
    fields: ImageFields, origins: Mapping[str, str], built: Built, usual: set[str], of_card: set[str]
) -> tuple[str, ...]:
    def source(name: str, otherwise: str) -> str:
        return (
            "as its card marks"
            if name in of_card
            else f"from {built.usual_for}"
            if name in usual
            else otherwise
        )

    assert fields.input_size is not None
    notes = []
    if origins["input_size"] == GUESSED:
        height, width = fields.input_size
        notes.append(
            f"The input size {width} × {height} is a guess, {source('input_size', 'the usual one')}. Set "
            "input_size."
        )
    if keys := [key for key in ("mean", "std") if origins[key] == GUESSED]:
        words = " and ".join(
            f"{key.replace('std', 'deviation')} {listed(getattr(fields, key))}" for key in keys
        )
        notes.append(
            f"The normalisation is a guess: {words}, {source(keys[0], 'from ImageNet')}. If the model was "
            f"trained with another, its scores and maps are wrong: set {' and '.join(keys)}."
        )
    return tuple(notes)
