"""An edit as weights inside the network. The picture itself stays whole.

The last spatial features are multiplied by the map, scaled to a mean of 1, which turns average pooling into a
weighted average. A class token has gathered from all patches long before its last layer, so there the weights
go into every attention instead.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from explainers.editing.attention import PatchAttention
from explainers.editing.levels import cell_means
from explainers.editing.skipping import skipping_to
from explainers.engine.engine import Engine
from explainers.engine.run import Run
from explainers.layers import find_layer, grid_layers, tap

_ROUNDING = 1e-5


class Weighting:
    """For one picture. Turns in the queue keep two threads from using it at once."""

    def __init__(self, engine: Engine, x: Tensor, run: Run) -> None:
        self._engine, self._x = engine, x[None]
        find_layer(engine, run, "auto")  # raises if there is none
        self.layer = grid_layers(engine, run)[-1]
        self._weights = torch.ones(self.layer.grid, device=x.device)
        with engine.turn(run), torch.no_grad():
            self.in_attention = self.layer.layout == "tokens" and self._attention_follows()
            self._forward = self._attending() if self.in_attention else self._rest()

    def weights(self, keep: Tensor) -> Tensor:
        """(N, H, W) to (N, rows, columns), from 0 to 1."""
        return cell_means(keep, self.layer.grid)

    def logits(self, keep: Tensor, run: Run) -> Tensor:
        found = []
        for weights in self.weights(keep).to(self._x.device):
            with self._engine.turn(run), torch.no_grad():
                self._weights = weights
                found.append(self._forward())
            run.done += 1
        return torch.cat(found)

    def _attention_follows(self) -> bool:
        model, window = tap(self._engine, self.layer)
        with PatchAttention(self._weights) as attention:
            window.register_forward_hook(lambda *_: setattr(attention, "met", 0))
            model(self._x.clone())
        return attention.met > 0

    def _attending(self) -> Callable[[], Tensor]:
        model = self._engine.private_copy()

        def forward() -> Tensor:
            with PatchAttention(self._weights):
                return model(self._x.clone())

        return forward

    def _rest(self) -> Callable[[], Tensor]:
        """The whole network runs where skipping would change its answer, as a side effect might."""
        whole, skipping = self._weighted_copy(), self._weighted_copy()
        with suppress(Exception):  # the model's own code may raise anything
            rest = skipping_to(skipping, skipping.get_submodule(self.layer.path), self._x)
            self._weights = torch.linspace(0, 1, self._weights.numel()).to(self._x).view(self.layer.grid)
            expected = whole(self._x.clone())
            if torch.allclose(rest(), expected, 0, _ROUNDING * float(expected.abs().max())):
                return rest
        return lambda: whole(self._x.clone())

    def _weighted_copy(self) -> nn.Module:
        def weigh(_module: nn.Module, _inputs: Any, cells: Tensor) -> Tensor:
            return cells * (self._weights / self._weights.mean().clamp(min=1e-12))

        model, window = tap(self._engine, self.layer)
        window.register_forward_hook(weigh)
        return model
