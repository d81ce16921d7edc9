"""The one way in for a model: whatever its source, it becomes a `Network`."""

import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, get_args

import torch
from torch import nn

from explainers.engine.seeding import global_randomness
from explainers.errors import WhyscopeError
from explainers.links import Link
from whyscope.inputs.preprocessing import Preprocessing
from whyscope.loading import functions, live, own, trained
from whyscope.loading.adapter import KINDS
from whyscope.loading.built import Built
from whyscope.loading.card_values import IMAGENET_LABELS
from whyscope.loading.cards import Guess, ImageFields, ModelCard, OutputKind, validated
from whyscope.loading.download import DownloadProgress
from whyscope.loading.feeding import GUESSED, Feeding, possible_feedings, preprocessing_of
from whyscope.loading.label_files import read_labels
from whyscope.loading.labels import UNNAMED, class_labels
from whyscope.loading.outputs import InputMismatch, Probed, probe
from whyscope.loading.sources import Located, locate

Source = str | os.PathLike[str] | nn.Module | Callable[..., Any]
DETECTED = "detected"


@dataclass(frozen=True)
class Loaded:
    """How a network came to be, for a check of it."""

    about: str
    fields: ImageFields  # all that is in effect
    origins: Mapping[str, str]
    located: Located | None = None  # with a card that states all of it
    output_keys: tuple[str, ...] = ()
    weights_keys: tuple[str, ...] = ()
    architectures: Callable[[], tuple[str, ...]] = tuple


@dataclass(frozen=True)
class Network:
    name: str
    module: nn.Module  # private, on the CPU, eval mode, frozen: (N, C, H, W) RGB to (N, K) logits
    labels: tuple[str, ...]
    preprocessing: Preprocessing
    identity: tuple[Any, ...]
    cacheable: bool  # False where the user's code runs, which no digest covers
    loaded: Loaded = field(repr=False)
    layer_prefix: str = ""  # what our wrapper, if any, puts before the model's own layer names
    notes: tuple[str, ...] = ()
    output: OutputKind = "logits"
    saturates: bool = False  # whether its logits are worked back from probabilities

    @cached_property
    def digest(self) -> str:
        """Changes whenever the numbers could."""
        steps, parts = self.preprocessing, (*self.identity, self.preprocessing, self.labels)
        unusual = (steps.squeeze, steps.channel_order, self.output, self.loaded.fields.output_key)
        is_usual = unusual[:3] == (False, "rgb", "logits") and len(self.loaded.output_keys) < 2
        return hashlib.sha256(repr(parts if is_usual else (*parts, unusual)).encode()).hexdigest()

    @property
    def link(self) -> Link:
        return KINDS[self.output].link

    @property
    def foreign(self) -> Any:
        """The ONNX file or the function inside, which runs on the CPU only; or None."""
        inner = self.module.get_submodule(self.layer_prefix.rstrip("."))
        return inner if hasattr(inner, "runs_as") else None

    def uncropped(self) -> Self:
        return replace(self, preprocessing=replace(self.preprocessing, crop_fraction=None))


def load_network(
    source: Source,
    fields: Mapping[str, Any] | None = None,
    *,
    run_factory: bool = False,
    progress: DownloadProgress | None = None,
) -> Network:
    fields = dict(fields or {})
    if isinstance(labels := fields.get("labels"), os.PathLike) or (
        isinstance(labels, str) and labels != IMAGENET_LABELS
    ):
        fields["labels"] = read_labels(labels)
    # Weights made in a caller's inference mode could never take part in a gradient.
    with torch.inference_mode(False):
        if isinstance(source, type):
            raise WhyscopeError(
                f"{source.__name__} is a class. Pass an instance of it, with its weights loaded."
            )
        if callable(source):
            return _from_live(source, fields)
        if trained.is_named(source):
            return _from_trained(str(source), fields)
        located = (own.located(source) if own.is_named(source) else locate(source)).changed(fields)
        return _network(located.card.name, located.build(run_factory, progress), located.card, located)


def _from_live(source: Callable[..., Any], fields: dict[str, Any]) -> Network:
    if isinstance(source, nn.Module):
        name, build = type(live.unwrapped(source)).__name__, partial(live.from_module, source)
    else:
        name, build = functions.name_of(source), partial(functions.from_function, source)
    given = validated(ImageFields, fields, f"The keywords for {name}")
    return _network(name, build(), given, None)


def _from_trained(source: str, fields: dict[str, Any]) -> Network:
    if fields:
        raise WhyscopeError(f"A network that Whyscope trained takes no keywords, such as {min(fields)}.")
    module, about = trained.read(source)
    own_fields = {
        "input_size": about.input_size,
        "mean": about.mean,
        "std": about.std,
        "labels": about.labels,
    }
    origins = dict.fromkeys((*own_fields, "output"), "its training")
    loaded = Loaded(
        "A small network that Whyscope trained.", ImageFields.model_construct(None, **own_fields), origins
    )
    identity = (live.weights_sha256(module),)
    return Network(about.name, frozen(module), about.labels, about.preprocessing, identity, True, loaded)


def _network(name: str, built: Built, given: ImageFields, located: Located | None) -> Network:
    guessed = located.card.guessed if located else ()
    feeding, probed = _first_that_runs(name, built, given, guessed)
    fields = feeding.fields.model_copy(update={"output": probed.kind, "output_key": probed.key})
    labels = class_labels(fields.labels, probed.outputs, probed.kind, name)
    origins = {"output": DETECTED if probed.is_evident else GUESSED, **feeding.origins}
    if "architecture" in guessed:
        origins["architecture"] = GUESSED
    if located is not None:
        marks = tuple(one for one in get_args(Guess) if origins.get(one) == GUESSED)
        stated = located.card.stated | fields.stated | dict(built.settled) | {"guessed": marks}
        located = replace(located, card=ModelCard.model_validate(stated))
    return Network(
        name=name,
        module=probed.module,
        labels=labels,
        preprocessing=preprocessing_of(fields),
        identity=built.identity,
        cacheable=built.cacheable,
        loaded=Loaded(
            built.about, fields, origins, located, probed.keys, built.weights_keys, built.architectures
        ),
        layer_prefix=probed.layer_prefix,
        notes=(
            *filter(None, [located.card.caution] if located else []),
            *built.notes,
            *feeding.notes,
            *probed.notes,
            *_grey_by_choice(built, feeding, name),
            *guesses(fields, origins, probed, located),
        ),
        output=probed.kind,
        saturates=probed.saturates,
    )


def _first_that_runs(
    name: str, built: Built, given: ImageFields, guessed: tuple[str, ...]
) -> tuple[Feeding, Probed]:
    halves = {weights.dtype for weights in built.module.parameters()} & {torch.float16, torch.bfloat16}
    module, mismatches = frozen(built.module), []
    for dtype in (torch.float32, *halves):  # a model that halves its own input cannot run in float32
        module.to(dtype)
        for feeding in possible_feedings(built, given, guessed):
            try:
                return feeding, probe(
                    module, preprocessing_of(feeding.fields), feeding.fields, name, built.ends_in_logits
                )
            except InputMismatch as mismatch:
                mismatches.append(mismatch)
    raise mismatches[0]


def _grey_by_choice(built: Built, feeding: Feeding, name: str) -> list[str]:
    """One number for the mean may have been meant for all three channels."""
    fields = feeding.fields
    if built.channels or len(fields.mean or ()) != 1 or fields.input_size is None:
        return []
    with suppress(Exception), torch.no_grad(), global_randomness(0):  # a model for grey pictures raises
        built.module(torch.zeros(1, 3, *fields.input_size))
        return [
            f"{name} takes colour too, but gets grey pictures. For colour, give mean and std three numbers "
            "each."
        ]
    return []


def guesses(
    fields: ImageFields, origins: Mapping[str, str], probed: Probed, located: Located | None
) -> list[str]:
    notes = []
    if origins.get("architecture") == GUESSED and located is not None:
        notes.append(
            f"The architecture {located.card.architecture} is a guess: others have the same weights, and may "
            "compute differently. Set architecture."
        )
    if origins["output"] == GUESSED and probed.outputs == 1:
        reading, other = (
            ("a quantity", "one_logit")
            if probed.kind == "regression"
            else ("the logit of two classes", "regression")
        )
        notes.append(
            f"The model's one output is read as {reading}, which is a guess. If it is not, set output to "
            f"{other}."
        )
    if fields.labels is None:
        notes.append(UNNAMED)
    elif origins["labels"] == GUESSED:
        what = (
            "That the labels are ImageNet's"
            if fields.labels == IMAGENET_LABELS
            else "The order of the labels"
        )
        notes.append(f"{what} is a guess. Set labels.")
    return notes


def frozen(module: nn.Module) -> nn.Module:
    module.float()
    module.eval()  # not chained: an overridden `train` often returns nothing
    for parameter in module.parameters():
        if not parameter.is_leaf:  # as in a copy of a TorchScript module
            parameter.detach_()
        parameter.requires_grad_(False)
        parameter.grad = None
    return module
