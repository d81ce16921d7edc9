"""A model from a file of weights and an architecture's name, or from torchvision's published weights."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from explainers.errors import WhyscopeError
from whyscope.loading import suggestions
from whyscope.loading.architectures import Fit, called
from whyscope.loading.built import Built, Undecided
from whyscope.loading.card_values import IMAGENET_LABELS
from whyscope.loading.cards import Activation, ModelCard
from whyscope.loading.checkpoints import Checkpoint, OldFormat, part_of, read_checkpoint
from whyscope.loading.download import DownloadProgress
from whyscope.loading.fitting import Shapes, fill, head_cautions, shapes_of
from whyscope.loading.heads import ACTIVATIONS, OwnHead
from whyscope.loading.hub_cache import sha256_of
from whyscope.loading.label_files import labels_from
from whyscope.loading.torchvision_weights import fetch, published

_OWN_CLASS = (
    "For a class of your own, name a factory in a model card, or pass the loaded module from Python, or "
    "bring it as ONNX: torch.onnx.export(model.eval(), example, 'model.onnx')."
)
RENORMALISING = ("inception_v3", "googlenet")


def from_checkpoint(card: ModelCard, path: Path) -> Built:
    checkpoint = read_checkpoint(path, card.weights_key)
    sha256, shapes = pinned(card, sha256_of(path)), shapes_of(checkpoint.weights)
    named = card.architecture or _architecture_of(checkpoint, path.name)
    arguments = card.arguments or {}
    fits = [Fit.of(one.given(**arguments), shapes, card.input_size) for one in called(named, card.library)]
    fit = min(fits, key=lambda one: len(one.misfit))
    if fit.misfit:
        _offer_parts(checkpoint, path.name)
        fit.misfit.refuse(path.name, str(fit.architecture), _remedy(shapes, fit))
    module, architecture = fit.architecture.build(), fit.architecture
    if fit.own_head is not None:
        module.set_submodule(
            fit.own_head.place, fit.own_head.build(_activation(card, fit.own_head, path.name))
        )
    fill(module, {name: checkpoint.weights[key] for name, key in fit.keys.items()})
    classes = architecture.arguments["num_classes"]
    read = ({"input_size": fit.size} if fit.size else {}) | labels_beside(checkpoint, classes)
    saved = {name: value for name, value in checkpoint.settings.items() if name != "architecture"}
    return Built(
        module,
        identity=(
            sha256,
            checkpoint.key,
            str(architecture),
            sorted(architecture.arguments.items()),
            card.head_activation,
        ),
        about=f"{architecture}, with {classes:,} output{'s' * (classes > 1)}. "
        f"{how_filled(checkpoint, len(fit.keys), fit.prefix)}",
        read=read,
        read_from=path.name,
        usual=architecture.usual_input | saved | ({"labels": IMAGENET_LABELS} if classes == 1000 else {}),
        usual_for=f"the entries of {path.name}, or else " * bool(saved)
        + f"{architecture.name}'s pretrained weights",
        channels=fit.channels,
        ends_in_logits=True,
        settled={
            "library": architecture.library,
            "architecture": architecture.name,
            "weights_sha256": sha256,
        },
        notes=(*_cautions(card, fit), *other_weights(card, checkpoint), *head_cautions(module, path.name)),
        weights_keys=(checkpoint.key, *checkpoint.others) if checkpoint.key else (),
        architectures=partial(suggestions.fitting, shapes),
    )


def from_torchvision(card: ModelCard, progress: DownloadProgress | None) -> Built:
    assert card.architecture is not None and card.torchvision_weights is not None
    (architecture,) = called(card.architecture, "torchvision")
    weights = published(architecture.name, card.torchvision_weights)
    steps, arguments = (
        weights.transforms(),
        {"transform_input": True} if architecture.name in RENORMALISING else {},
    )
    own = {"library": "torchvision", "arguments": arguments, "input_size": (steps.crop_size[0],) * 2}
    try:
        built = from_checkpoint(card.model_copy(update=own), fetch(weights.url, card.name, progress))
    except OldFormat:
        raise WhyscopeError(
            f"torchvision publishes {architecture.name} as a plain pickle, which Whyscope never opens. Try "
            f"timm's copy, timm/{architecture.name}.tv_in1k, or pass torchvision's module from Python."
        ) from None
    read = {
        **{"input_size": steps.crop_size, "mean": steps.mean, "std": steps.std, "labels": IMAGENET_LABELS},
        "crop_fraction": crop_fraction(steps.crop_size[0], steps.resize_size[0]),
        "interpolation": steps.interpolation.value,
        "output": "logits",
    }
    settled = {**built.settled, "torchvision_weights": weights.name}
    about = f"{architecture}, with its published weights {weights.name}."
    return replace(
        built, about=about, read=read, read_from="torchvision", settled=settled, architectures=tuple
    )


def crop_fraction(crop: int, resized: int) -> float:
    """Rounded down, so that dividing the crop by it never falls short of the size."""
    return math.floor(1e6 * crop / resized) / 1e6


def pinned(card: ModelCard, sha256: str) -> str:
    if card.weights_sha256 not in (None, sha256):
        raise WhyscopeError(
            f"The weights of {card.name} have changed since its card was written: their SHA-256 is {sha256}. "
            "Put the old file back, or check the model again and update weights_sha256."
        )
    return sha256


def how_filled(checkpoint: Checkpoint, used: int, prefix: str) -> str:
    under = f" under '{checkpoint.key}'" if checkpoint.key else ""
    without = f", without the prefix '{prefix}'" if prefix else ""
    ignored = len(shapes_of(checkpoint.weights)) - used
    of_loss = f" {ignored} of the loss or of averaging are not needed." if ignored > 0 else ""
    return f"The file's {used:,} tensors{under}{without and without + ','} fill every weight.{of_loss}"


def other_weights(card: ModelCard, checkpoint: Checkpoint) -> tuple[str, ...]:
    if card.weights_key is not None or not checkpoint.others:
        return ()
    others = ", ".join(repr(key[:40]) for key in checkpoint.others[:4])
    return (f"The weights under '{checkpoint.key}' are used. Set weights_key for those under {others}.",)


def labels_beside(checkpoint: Checkpoint, classes: int) -> dict[str, Any]:
    with suppress(WhyscopeError):  # whatever else a script calls "labels"
        labels = labels_from(checkpoint.labels, "")
        if classes == len(labels) or (classes, len(labels)) == (1, 2):
            return {"labels": labels}
    return {}


def _activation(card: ModelCard, head: OwnHead, name: str) -> Activation:
    if card.head_activation is None:
        raise Undecided(
            f"The head of {name} has several layers, and no weight shows what stood between them. Set "
            f"head_activation to the one in your model's {head.place}: {', '.join(ACTIVATIONS)}.",
            "head_activation",
            list(ACTIVATIONS),
        )
    return card.head_activation


def _offer_parts(checkpoint: Checkpoint, name: str) -> None:
    """A wrapper may hold the model beside its average, or beside buffers of its own."""
    shapes = shapes_of(checkpoint.weights)
    firsts = Counter(key.partition(".")[0] for key in shapes)
    parts = [
        first
        for first, _ in firsts.most_common(4)
        if len(firsts) > 1 and suggestions.fitting(part_of(shapes, first))
    ]
    if parts:
        keys = [".".join(filter(None, (checkpoint.key, part))) for part in parts]
        rest = ", ".join(first[:40] for first in list(firsts)[:8] if first != parts[0])
        raise Undecided(
            f"In {name}, all that is under '{parts[0]}.' is a whole model. Extra: {rest}. If that plays no "
            "part in its answers, or is a normalisation that you will state, set weights_key to "
            f"{' or '.join(keys)}.",
            "weights_key",
            keys,
        )


def _architecture_of(checkpoint: Checkpoint, name: str) -> str:
    """The one that the file names, if that fits. Any other is only suggested."""
    shapes = shapes_of(checkpoint.weights)
    if names := suggestions.fitting(shapes):
        if own := [one for one in names if one.partition("/")[2] == checkpoint.settings.get("architecture")]:
            return own[0]
        differ = " They can compute differently, so choose the one that was trained." if names[1:] else ""
        raise Undecided(
            f"{name} holds weights alone, so name its architecture. Its keys and shapes fit "
            f"{', '.join(names[:8])}.{differ}",
            "architecture",
            names,
        )
    _offer_parts(checkpoint, name)
    for fit in suggestions.nearest(shapes)[:1]:
        fit.misfit.refuse(name, f"the nearest architecture, {fit.architecture}", _OWN_CLASS)
    raise WhyscopeError(
        f"{name} holds weights alone, and no architecture of torchvision or timm has its keys, such as "
        f"{', '.join(key[:60] for key in list(shapes)[:2])}. If it should be one of them, name it to see "
        f"what differs. For a transformers model, give the folder that save_pretrained writes. {_OWN_CLASS}"
    )


def _remedy(shapes: Shapes, tried: Fit) -> str:
    names = suggestions.fitting(shapes)
    if str(tried.architecture) in names:
        return "Leave out input_size or the arguments, which the weights contradict."
    return f"They do fit {', '.join(names[:5])}." if names else f"Check the architecture. {_OWN_CLASS}"


def _cautions(card: ModelCard, fit: Fit) -> list[str]:
    notes, numbers = [], [int(part) for part in fit.prefix.split(".") if part.isdecimal()]
    if any(numbers):
        notes.append(
            f"The weights' prefix '{fit.prefix}' shows that a step without weights came first, which is left "
            "out. If it normalised the pictures, state its mean and std, or the scores and maps are wrong."
        )
    is_open_ended = numbers or fit.own_head or (fit.moved_head or "").rpartition(".")[2].isdecimal()
    if is_open_ended and (card.output is None or "output" in card.guessed):
        notes.append(
            "The model stood in a Sequential, or its head did, whose steps without weights are not in the "
            "file. A dropout or a last softmax changes nothing here. If it ended in a sigmoid, set output to "
            "say so."
        )
    is_torchvisions = fit.architecture.library == "torchvision"
    if (
        is_torchvisions
        and fit.architecture.name in RENORMALISING
        and "transform_input" not in (card.arguments or {})
    ):
        notes.append(
            "If training began from torchvision's pretrained weights, this model normalises its input again, "
            "which no weight shows. Set the argument transform_input to true, or else to false."
        )
    return notes
