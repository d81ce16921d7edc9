"""A head of several linear layers that fine-tuning put in the place of an architecture's own."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Self

import torch
from torch import nn

from whyscope.loading.cards import Activation
from whyscope.loading.fitting import Shapes, is_of_head, shapes_of

ACTIVATIONS: dict[Activation, type[nn.Module]] = {
    "relu": nn.ReLU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "hardswish": nn.Hardswish,
    "leaky_relu": nn.LeakyReLU,
    "tanh": nn.Tanh,
    "none": nn.Identity,
}


@dataclass(frozen=True)
class OwnHead:
    place: str  # the module that it replaces
    layers: tuple[tuple[str, Shapes], ...]  # linear layers and batch norms, in order

    @classmethod
    def of(cls, expected: Shapes, found: Shapes) -> Self | None:
        odd = {key.rpartition(".")[0] for key in found if is_of_head(key) and found[key] != expected.get(key)}
        places = {layer.rpartition(".")[0] for layer in odd}
        if len(odd) < 2 or len(places) > 1 or not (place := places.pop()):
            return None
        layers: dict[str, dict[str, tuple[int, ...]]] = {}
        for key in (key for key in found if key.startswith(f"{place}.")):
            layer, _, name = key.removeprefix(f"{place}.").rpartition(".")
            layers.setdefault(layer, {})[name] = found[key]
        order = sorted(layers, key=int) if all(name.isdecimal() for name in layers) else list(layers)
        replaced = [
            shape for key, shape in expected.items() if key.startswith(f"{place}.") and len(shape) > 1
        ]
        head = cls(place, tuple((name, layers[name]) for name in order))
        return head if replaced and len(replaced[0]) == 2 and head._follows_on(replaced[0][1]) else None

    @property
    def outputs(self) -> int:
        return self.layers[-1][1]["weight"][0]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        with torch.device("meta"):
            return {
                f"{self.place}.{key}": shape
                for key, shape in shapes_of(self.build("none").state_dict()).items()
            }

    def build(self, activation: Activation) -> nn.Sequential:
        """In a Sequential, an activation took a number: the first one missing after each linear layer."""
        built, is_due = OrderedDict[str, nn.Module](), False
        for before, (name, shapes) in zip((None, *self.layers), self.layers, strict=False):
            is_linear, is_numbered = len(shapes["weight"]) == 2, name.isdecimal()
            if (
                before
                and is_due
                and (int(name) > int(before[0]) + 1 if is_numbered and before[0].isdecimal() else is_linear)
            ):
                built[f"before {name}"], is_due = ACTIVATIONS[activation](), False
            width = shapes["weight"][0]
            built[name] = (
                nn.Linear(shapes["weight"][1], width, "bias" in shapes)
                if is_linear
                else nn.BatchNorm1d(width)
            )
            is_due |= is_linear
        return nn.Sequential(built)

    def _follows_on(self, width: int) -> bool:
        for name, shapes in self.layers:
            weight = shapes.get("weight", ())
            is_known = len(weight) == 2 or (len(weight) == 1 and "running_mean" in shapes)
            if not (is_known and name and "." not in name and weight[-1] == width):
                return False
            width = weight[0]
        return len(weight) == 2
