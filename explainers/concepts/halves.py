"""A network's two halves at a cut. Between them a picture is a *state*: (tokens, channels), cells last."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from explainers import links
from explainers.concepts.cuts import Cut
from explainers.editing.skipping import skipping_to
from explainers.engine.backends import probe_images
from explainers.engine.engine import Engine
from explainers.engine.onnx_runtime import ExportCache
from explainers.engine.run import Run
from explainers.errors import DoesNotFit
from explainers.game import require_finite
from explainers.layers import main_tensor

_ROUNDING = 1e-4
_VALUES_A_BATCH = 2**21


def as_state(cut: Cut, output: Any) -> Tensor:
    tensor = main_tensor(output)
    assert tensor is not None
    if cut.layer.layout == "channels_first":
        return tensor.flatten(2).mT
    return tensor.flatten(1, -2)


class FrontModule(nn.Module):
    """A picture's state, flattened, and then its mean activation at an earlier cut."""

    def __init__(self, engine: Engine, cut: Cut, earlier: Cut | None) -> None:
        super().__init__()
        self.model, self.cut, self.earlier, self.training = engine.private_copy(), cut, earlier, False

    def forward(self, images: Tensor) -> Tensor:
        found: list[Tensor] = []

        def watch(cut: Cut, read: Callable[[Tensor], Tensor]) -> Any:
            module = self.model.get_submodule(cut.layer.path)
            return module.register_forward_hook(
                lambda _m, _i, output: found.append(read(as_state(cut, output)))
            )

        hooks = [watch(self.cut, lambda state: state.flatten(1).clone())]  # what follows may work in place
        if (earlier := self.earlier) is not None:
            hooks.append(watch(earlier, lambda state: state[:, earlier.leading :].mean(1)))
        try:
            self.model(images)
        finally:
            for hook in hooks:
                hook.remove()
        return torch.cat(found[::-1], 1)


class Front:
    """From pictures to states. It has an engine of its own, and so a compiled form."""

    def __init__(self, engine: Engine, cut: Cut, earlier: Cut | None, cache: ExportCache | None) -> None:
        self.cut, self.earlier = cut, earlier
        self.shape = (cut.leading + math.prod(cut.layer.grid), cut.layer.channels)
        outputs = math.prod(self.shape) + (earlier.layer.channels if earlier else 0)
        self.engine = engine.for_part(FrontModule(engine, cut, earlier), outputs, cache)

    def read(self, count: int, images: Callable[[slice], Tensor], run: Run) -> tuple[Tensor, Tensor]:
        """The states, and the mean activations at the earlier cut."""
        return self._apart(self.engine.forward_only(count, images, run))

    def read_one(self, image: Tensor, run: Run) -> Tensor:
        """Without waiting for a compilation."""
        return self._apart(self.engine.logits(image[None], run))[0]

    def pixel_gradients(self, image: Tensor, directions: Tensor, run: Run) -> Tensor:
        """(R, C, H, W): of the mean activation's component along each of R directions."""
        with self.engine.turn(run), torch.enable_grad():
            leaf = image[None].to(self.engine.device, copy=True).requires_grad_()
            state = self._apart(self.engine.module(leaf.clone()))[0][0]
            parts = list(directions @ self.cut.mean_of(state[self.cut.leading :]))
        gradients = []
        for part in parts:
            with self.engine.turn(run):
                gradients.append(torch.autograd.grad(part, leaf, retain_graph=True)[0])
            run.done += 1
        return require_finite(torch.cat(gradients), "in its gradient")

    def _apart(self, found: Tensor) -> tuple[Tensor, Tensor]:
        size = math.prod(self.shape)
        require_finite(found, f"at the layer {self.cut.layer.name}")
        return found[:, :size].unflatten(1, self.shape), found[:, size:]


class Head:
    """From states to logits. Build and call it within a turn."""

    def __init__(self, engine: Engine, cut: Cut) -> None:
        self.cut, self._engine = cut, engine
        model, probes = engine.private_copy(), probe_images(engine.input_shape, engine.device)[:3]
        with torch.no_grad():
            states = FrontModule(engine, cut, None)(probes.clone()).unflatten(1, (-1, cut.layer.channels))
            expected = engine.module(probes.clone())
            module = model.get_submodule(cut.layer.path)
            self._rest = skipping_to(model, module, probes[:1])
            module.register_forward_hook(self._substitute)
            self._one_by_one = False
            # Code that noted the batch's size before the cut takes one state at a time.
            self._one_by_one = not _agree(lambda: self(states), expected)
            if not _agree(lambda: self(states), expected):
                raise DoesNotFit(f"what follows its layer {cut.layer.name} cannot be run alone")
            # Where only the mean over places counts, one cell can stand for them all.
            self.pools = not cut.leading and _agree(lambda: self(states.mean(1, keepdim=True)), expected)
            self.is_linear = _agree(
                lambda: self(states.mean(0, keepdim=True)), expected.mean(0, keepdim=True)
            )
            with FlopCounterMode(display=False) as counter:
                self(self.compact(states[:1]))
        self.operations = counter.get_total_flops() + 30 * self.compact(states[:1]).numel()

    def __call__(self, states: Tensor) -> Tensor:
        if self._one_by_one and len(states) > 1:
            return torch.cat([self(state[None]) for state in states])
        layer = self.cut.layer
        self._given = states
        if layer.layout != "tokens":
            cells = states.unflatten(1, layer.grid if states.shape[1] > 1 else (1, 1))
            self._given = cells if layer.layout == "channels_last" else cells.permute(0, 3, 1, 2)
        return self._rest()

    def scores_of(self, logits: Tensor) -> Tensor:
        return links.scores_of(logits, self._engine.link)

    def compact(self, by_place: Tensor) -> Tensor:
        return by_place.mean(1, keepdim=True) if self.pools else by_place

    def logits(
        self,
        count: int,
        states: Callable[[slice], Tensor],
        run: Run,
        kept: Callable[[Tensor], Tensor] = lambda logits: logits,
    ) -> Tensor:
        size, found = max(_VALUES_A_BATCH // states(slice(0, 1)).numel(), 1), []
        for start in range(0, count, size):
            with self._engine.turn(run), torch.no_grad():
                batch = states(slice(start, min(start + size, count)))
                found.append(kept(self(batch.to(self._engine.device))))
        return require_finite(torch.cat(found), "with its activations changed")

    def gradients(self, states: Tensor, target: int, run: Run) -> Tensor:
        """Of the class's logit, shaped like the states."""

        def one_batch(rows: slice) -> Tensor:
            with torch.enable_grad():
                leaf = states[rows].to(self._engine.device, copy=True).requires_grad_()
                return torch.autograd.grad(self(leaf)[:, target].sum(), leaf)[0]

        return require_finite(self._engine.in_batches(len(states), one_batch, run), "in its gradient")

    def _substitute(self, _module: nn.Module, _inputs: Any, output: Any) -> Any:
        given = self._given.clone(memory_format=torch.contiguous_format)
        return given if isinstance(output, Tensor) else (given, *output[1:])


def head_at(engine: Engine, cut: Cut, run: Run) -> Head:
    return engine.prepared(f"Splitting the model at {cut.layer.name}", run, lambda: Head(engine, cut))


def _agree(compute: Callable[[], Tensor], expected: Tensor) -> bool:
    with suppress(Exception):  # the model's own code may raise anything
        found = compute()
        allowed = _ROUNDING * float(expected.abs().max())
        return found.shape == expected.shape and torch.allclose(found, expected, 0, allowed)
    return False
