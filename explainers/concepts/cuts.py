"""The layers that cut a network in two: all that the output knows of the picture passes through them."""

import difflib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from explainers.engine.backends import probe_images
from explainers.engine.engine import Engine
from explainers.engine.run import Run
from explainers.errors import DoesNotFit, WhyscopeError
from explainers.layers import GridLayer, grid_layers, main_tensor

_HUGE = 3  # times the median token's length


@dataclass(frozen=True)
class Cut:
    layer: GridLayer
    signed: bool  # it has negative activations
    leading: int  # tokens before the patches, such as a class token

    def is_ordinary(self, cells: Tensor) -> Tensor:
        """(..., cells, 1). A transformer keeps global notes in a few huge tokens, which show nothing."""
        lengths = cells.norm(dim=-1, keepdim=True)
        most = _HUGE * lengths.median(-2, keepdim=True).values if self.layer.layout == "tokens" else torch.inf
        return lengths <= most

    def mean_of(self, cells: Tensor) -> Tensor:
        """Over the ordinary cells."""
        if self.layer.layout != "tokens":
            return cells.mean(-2)
        counts = self.is_ordinary(cells)
        return (cells * counts).sum(-2) / counts.sum(-2)


def cuts(engine: Engine, run: Run) -> list[Cut]:
    """From the first to the last."""
    layers = grid_layers(engine, run)
    found = engine.prepared("Finding where the model splits", run, partial(_survey, engine, layers))
    if not found:
        raise DoesNotFit(
            "it has no layer that lies on a grid over the picture and that everything passes through"
        )
    return found


def named_cut(found: list[Cut], name: str) -> Cut:
    names = [cut.layer.name for cut in found]
    if name in names:
        return found[names.index(name)]
    offered = difflib.get_close_matches(name, names, n=5) or names[-5:]
    raise WhyscopeError(
        f"Concepts need a layer that everything passes through, and the model has none called {name[:60]!r}. "
        f"Choose auto, or one such as: {', '.join(offered)}."
    )


def cut_before(found: list[Cut], cut: Cut, finer: bool) -> Cut | None:
    """The nearest earlier one of the same kind. With `finer`, one on a finer grid or else halfway back."""
    earlier = found[: found.index(cut)]
    earlier = [one for one in earlier if one.signed == cut.signed] or earlier
    if not earlier or not finer:
        return earlier[-1] if earlier else None
    on_finer_grid = [one for one in earlier if one.layer.grid > cut.layer.grid]
    return on_finer_grid[-1] if on_finer_grid else earlier[len(earlier) // 2]


def _survey(engine: Engine, layers: list[GridLayer]) -> list[Cut]:
    model, seen = engine.private_copy(), {}

    def note(layer: GridLayer, _module: Any, _inputs: Any, output: Any) -> None:
        tensor = main_tensor(output)
        assert tensor is not None
        leading = tensor.shape[1] - layer.grid[0] * layer.grid[1] if layer.layout == "tokens" else 0
        # Modules that end on the same tensor share a node, and the outermost names it.
        seen[tensor.grad_fn] = Cut(layer, bool((tensor < 0).any()), leading)

    for layer in layers:
        model.get_submodule(layer.path).register_forward_hook(partial(note, layer))
    with torch.enable_grad():
        images = probe_images(engine.input_shape, engine.device)[[0, 3]].requires_grad_().clone()
        source = images.grad_fn
        on_every_path = _on_every_path(model(images), source)
    return [cut for node, cut in seen.items() if node in on_every_path]


def _on_every_path(output: Tensor, source: Any) -> set[Any]:
    """Counts the autograd graph's paths from the output to each node, and from there to the source."""

    def inputs(node: Any) -> list[Any]:
        return [earlier for earlier, _ in node.next_functions if earlier is not None]

    onward: dict[Any, int] = {}  # in an order in which each node follows its inputs
    stack: list[Any] = [output.grad_fn]
    while stack:
        if unknown := [earlier for earlier in inputs(stack[-1]) if earlier not in onward]:
            stack.append(unknown[0])
        else:
            node = stack.pop()
            onward[node] = 1 if node is source else sum(onward[earlier] for earlier in inputs(node))
    reaching = Counter({output.grad_fn: 1})
    for node in reversed(onward):
        for earlier in inputs(node):
            reaching[earlier] += reaching[node]
    return {node for node in onward if reaching[node] * onward[node] == onward[output.grad_fn]}
