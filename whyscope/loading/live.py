"""Takes a private copy of a user's module, and fills in what they did not say about its input."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

import torch
from torch import Tensor, nn

from explainers.errors import WhyscopeError
from whyscope.inputs.preprocessing import Interpolation, Preprocessing, listed
from whyscope.loading.cards import ImageFields, validated

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
_USUAL_SIZE = (224, 224)


def unwrapped(module: nn.Module) -> nn.Module:
    """The model inside wrappers that only change how it is run."""
    while True:
        if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
            module = module.module
        elif isinstance(original := getattr(module, "_orig_mod", None), nn.Module):  # torch.compile
            module = original
        else:
            return module


def private_copy(module: nn.Module, name: str) -> nn.Module:
    tensors = [*module.parameters(), *module.buffers()]
    if any(nn.parameter.is_lazy(tensor) or tensor.is_meta for tensor in tensors):
        raise WhyscopeError(
            f"{name} has layers without weights (lazy, or on 'meta'). Load its weights first."
        )
    _refuse_ties_to_original(module, name)
    # deepcopy refuses tensors that are part of a graph, such as weight_norm's or a kept activation.
    detached: dict[int, Any] = {
        id(value): value.detach().clone()
        for layer in module.modules()
        for value in (*vars(layer).values(), *layer.buffers(recurse=False))
        if isinstance(value, Tensor) and not value.is_leaf
    }
    try:
        private = copy.deepcopy(module, detached).to("cpu")
    except Exception as error:
        raise WhyscopeError(
            f"{name} cannot be copied ({type(error).__name__}: {error}), and Whyscope works on a copy only. "
            "Remove the attribute that copy.deepcopy(model) fails on, such as a lock or an open file."
        ) from error
    for layer in private.modules():
        for key, value in vars(layer).items():
            if isinstance(value, Tensor):  # neither parameter nor buffer, so `to` passes it by
                dtype = torch.float32 if value.is_floating_point() else value.dtype
                vars(layer)[key] = value.detach().to("cpu", dtype)
    return private


def _refuse_ties_to_original(module: nn.Module, name: str) -> None:
    """Functions are not copied, so one that closes over the model would run, and change, the original."""
    layers = {id(layer) for layer in module.modules()}
    for layer in module.modules():
        for key, value in vars(layer).items():
            function = getattr(value, "__func__", value)
            if not inspect.isfunction(function):
                continue
            with suppress(ValueError):  # a cell that is still empty
                seen = inspect.getclosurevars(function)
                for captured in (*seen.nonlocals.values(), *seen.globals.values()):
                    if id(getattr(captured, "__self__", captured)) in layers:
                        raise WhyscopeError(
                            f"{name} cannot be copied: its attribute '{key}' is a function tied to the "
                            "original model. Make it a method of the model's class."
                        )


def possible_preprocessings(
    module: nn.Module, fields: ImageFields
) -> Iterator[tuple[Preprocessing, tuple[str, ...]]]:
    """Each with notes on what was guessed. Colour comes first, then grey if no keyword rules it out."""
    own = _timm_fields(module)
    size = fields.input_size or own.input_size or _USUAL_SIZE
    interpolation = fields.interpolation
    size_notes = []
    if fields.input_size is None:
        origin = "taken from the model's timm configuration" if own.input_size else "assumed"
        size_notes.append(f"The input size {size[1]} × {size[0]} was {origin}. Pass input_size to change it.")
        if "interpolation" not in fields.model_fields_set:
            interpolation = own.interpolation

    given = fields.mean or fields.std
    for channels in (3,) if given and len(given) == 3 else (1, 3) if given else (3, 1):
        values, guessed = {}, []
        for key, word in (("mean", "mean"), ("std", "deviation")):
            values[key] = _for_channels(getattr(fields, key) or getattr(own, key) or _IMAGENET[key], channels)
            if getattr(fields, key) is None:
                guessed.append((key, f"{word} {listed(values[key])}"))
        notes = list(size_notes)
        if guessed:
            keys, words = (" and ".join(column) for column in zip(*guessed, strict=True))
            origin = "the model's timm configuration" if own.mean else "ImageNet"
            notes.append(
                f"The normalisation is a guess: {words}, from {origin}. If the model was trained with "
                f"another, its scores and maps are wrong: pass {keys}."
            )
        yield (
            Preprocessing(
                size, values["mean"], values["std"], fields.crop_fraction, interpolation, fields.resize_like
            ),
            tuple(notes),
        )


def _for_channels(values: tuple[float, ...], channels: int) -> tuple[float, ...]:
    if len(values) == channels:
        return values
    return values * channels if len(values) == 1 else (round(sum(values) / len(values), 3),)


def _timm_fields(module: nn.Module) -> ImageFields:
    config = getattr(module, "pretrained_cfg", None)
    if not isinstance(config, Mapping):
        return ImageFields()
    values = {key: config[key] for key in ("mean", "std") if key in config}
    if config.get("input_size"):
        values["input_size"] = config["input_size"][-2:]
    if config.get("interpolation") in get_args(Interpolation):
        values["interpolation"] = config["interpolation"]
    try:
        return validated(ImageFields, values, "The timm configuration")
    except WhyscopeError:
        return ImageFields()
