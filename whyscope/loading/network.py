"""The one way in for a model: a catalogue name, a card or a live module becomes a `Network`."""

import hashlib
import os
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import nn

from explainers.errors import WhyscopeError
from whyscope.inputs.preprocessing import Preprocessing
from whyscope.loading import live, pretrained, trained
from whyscope.loading.cards import ImageFields, ModelCard, read_card, validated
from whyscope.loading.catalogue import catalogue
from whyscope.loading.download import DownloadProgress, fetch
from whyscope.loading.labels import class_labels
from whyscope.loading.outputs import InputMismatch, probe


@dataclass(frozen=True)
class Network:
    name: str
    module: nn.Module  # private, on the CPU, eval mode, float32, frozen: (N, C, H, W) to (N, K) logits
    labels: tuple[str, ...]
    preprocessing: Preprocessing
    digest: str  # changes whenever the numbers could
    cacheable: bool  # False for live modules, whose code no digest covers
    layer_prefix: str  # what our wrapper, if any, puts before the model's own layer names
    notes: tuple[str, ...]


def load_network(
    source: str | os.PathLike[str] | nn.Module,
    *,
    progress: DownloadProgress | None = None,
    **card_fields: Any,
) -> Network:
    # Weights made in a caller's inference mode could never take part in a gradient.
    with torch.inference_mode(False):
        if isinstance(source, nn.Module):
            return _from_module(live.unwrapped(source), card_fields)
        if trained.is_named(source):
            return _from_trained(str(source), card_fields)
        card = find_card(source)
        if card_fields:
            card = validated(ModelCard, card.model_dump() | card_fields, f"The keywords for {card.name}")
        return _from_card(card, progress)


def find_card(source: str | os.PathLike[str]) -> ModelCard:
    """The card for a catalogue name or the path of a card."""
    cards = catalogue()
    choices = (
        f"Choose one of {', '.join(cards)}; or give the path of a model card (.toml); "
        "or, from Python, pass a torch.nn.Module."
    )
    if not isinstance(source, str | os.PathLike):
        raise WhyscopeError(f"Cannot load a model from {type(source).__name__}. {choices}")
    text = os.fspath(source)
    if text in cards:
        return cards[text]
    path = os.path.expanduser(text)  # noqa: PTH111 - Path's own raises on a name like "~a"
    if text.lower().endswith(".toml"):
        return read_card(Path(path))
    if os.path.lexists(path) or text.lower().endswith((".pt", ".pth", ".ckpt", ".safetensors", ".onnx")):
        raise WhyscopeError(
            f"Cannot load '{text}': Whyscope does not read checkpoints, ONNX files or folders. {choices}"
        )
    raise WhyscopeError(f"'{text}' is not in the catalogue. {choices}")


def _from_card(card: ModelCard, progress: DownloadProgress | None) -> Network:
    files = fetch(card, progress)
    module, own_labels = pretrained.build(card, files)
    probed = probe(_frozen(module), card.preprocessing, card.name)
    labels, notes = class_labels(
        own_labels if card.labels is None else card.labels, probed.classes, card.name
    )
    architecture = (card.library, version(card.library), files.config.read_bytes())
    return Network(
        name=card.name,
        module=probed.module,
        labels=labels,
        preprocessing=card.preprocessing,
        digest=_digest(files.weights_sha256, architecture, card.preprocessing, labels),
        cacheable=True,
        layer_prefix=probed.layer_prefix,
        notes=probed.notes + notes,
    )


def _from_trained(source: str, card_fields: dict[str, Any]) -> Network:
    if card_fields:
        raise WhyscopeError(f"A network that Whyscope trained takes no keywords, such as {min(card_fields)}.")
    module, about = trained.read(source)
    digest = _digest(_weights_sha256(module), about.preprocessing, about.labels)
    return Network(about.name, _frozen(module), about.labels, about.preprocessing, digest, True, "", ())


def _from_module(original: nn.Module, card_fields: dict[str, Any]) -> Network:
    name = type(original).__name__
    fields = validated(ImageFields, card_fields, f"The keywords for {name}")
    module = _frozen(live.private_copy(original, name))
    weights_sha256 = _weights_sha256(module)
    mismatches = []
    for preprocessing, guesses in live.possible_preprocessings(module, fields):
        try:
            probed = probe(module, preprocessing, name)
        except InputMismatch as mismatch:
            mismatches.append(mismatch)
            continue
        labels, notes = class_labels(fields.labels, probed.classes, name)
        return Network(
            name=name,
            module=probed.module,
            labels=labels,
            preprocessing=preprocessing,
            digest=_digest(weights_sha256, repr(module), preprocessing, labels),
            cacheable=False,
            layer_prefix=probed.layer_prefix,
            notes=guesses + probed.notes + notes,
        )
    raise mismatches[0]


def _frozen(module: nn.Module) -> nn.Module:
    module.float()
    module.eval()  # not chained: an overridden `train` often returns nothing
    for parameter in module.parameters():
        parameter.requires_grad_(False)
        parameter.grad = None
    return module


def _weights_sha256(module: nn.Module) -> str:
    # Beyond the state dict, numbers hide in unsaved buffers and in plain attributes.
    attributes = [
        (f"{path}.{key}", value)
        for path, layer in module.named_modules()
        for key, value in vars(layer).items()
    ]
    digest = hashlib.sha256()
    for key, value in (*module.named_parameters(), *module.named_buffers(), *attributes):
        if isinstance(value, torch.Tensor):
            dense = value.dequantize() if value.is_quantized else value.detach().to_dense()
            digest.update(repr((key, dense.dtype, dense.shape)).encode())
            digest.update(dense.flatten().contiguous().view(torch.uint8).numpy().data)
        elif isinstance(value, int | float | str):
            digest.update(repr((key, value)).encode())
    return digest.hexdigest()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
