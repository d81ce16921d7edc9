"""Trace a model to a graph of ATen operators, none of them in place.

Modules disappear in the graph, so a reused, in-place or functional activation is a node like any other.
"""

import copy
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx import GraphModule, Node
from torch.fx.experimental.proxy_tensor import make_fx

from explainers.errors import WhyscopeError
from explainers.operators.graphs import aten, family, operator_name, operators, varying_nodes
from explainers.operators.recording import CHANGES_ITSELF, PlainOperators, ReadOnly

# The tracer patches nn.Module while it works, and two at once would undo each other's patches.
_TRACING = threading.Lock()

_READ_VALUES = operators("_local_scalar_dense item is_nonzero equal allclose")


def trace(module: nn.Module, example: Tensor) -> GraphModule:
    """The graph of `module` for inputs shaped like `example`. It shares the module's parameters."""
    try:
        with _TRACING, torch.inference_mode(False), torch.no_grad():
            example = example.detach().clone()
            run = _runner(module)
            graph = _record(run, example)
            _refuse_unrepeatable(graph)
            if any(map(_is_in_place, graph.graph.nodes)):
                graph = _record(torch.func.functionalize(graph), example)
            _tidy(graph)
            _compare(graph, run, example)
    except WhyscopeError:
        raise
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0]
        raise _untraceable(f"running it raised {type(error).__name__}: {first_line}") from error
    return graph


def _untraceable(cause: str) -> WhyscopeError:
    return WhyscopeError(
        f"This model cannot be traced, because {cause.rstrip('.')}. "
        "Use a method that needs no trace, such as integrated gradients or RISE."
    )


def _runner(module: nn.Module) -> Callable[[Tensor], Tensor]:
    """Runs a private copy, because a forward pass may store things on its module."""
    shared = {id(weight): nn.Parameter(weight.detach(), False) for weight in module.parameters()}
    private = copy.deepcopy(module, dict(shared))

    def run(x: Tensor) -> Tensor:
        with PlainOperators(), ReadOnly(shared.values()):
            # The copy shields the caller's tensor, and fixes the memory layout that later nodes rely on.
            return private(x.clone(memory_format=torch.contiguous_format))

    return run


def _copy(destination: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return source.to(destination).expand_as(destination).contiguous()


def _record(function: Callable[[Tensor], Tensor], example: Tensor) -> GraphModule:
    differentiable: dict[Any, Callable[..., Tensor]] = {aten.copy.default: _copy}
    return make_fx(lambda x: function(x), differentiable, _error_on_data_dependent_ops=False)(example)


def _is_in_place(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def _refuse_unrepeatable(graph: GraphModule) -> None:
    """A trace holds one run's branches, so it is wrong wherever another run could differ."""
    varying = varying_nodes(graph)
    for node in graph.graph.nodes:
        if family(node) in _READ_VALUES and node in varying:
            raise _untraceable(
                "its control flow may depend on the input's values: it reads them in Python, "
                "with `if`, `.item()`, `.tolist()` or `.numpy()`"
            )
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            raise _untraceable(
                f"it draws random numbers ({operator_name(node)}), as dropout does in training"
            )


def _tidy(graph: GraphModule) -> None:
    for node in graph.graph.nodes:
        if _is_in_place(node):
            raise WhyscopeError(CHANGES_ITSELF)
        if node.target in (aten.view.default, aten._unsafe_view.default):
            node.target = aten.reshape.default  # equal once nothing is in place, and takes any layout
    graph.graph.eliminate_dead_code()
    graph.recompile()


def _compare(graph: GraphModule, run: Callable[[Tensor], Tensor], example: Tensor) -> None:
    """Catches whatever the tracer could not see and froze as a constant, by trying another input."""
    ripple = torch.arange(example.numel(), device=example.device).sin().reshape(example.shape)
    other = (0.5 * example + 0.5 * ripple.abs()).to(example.dtype)
    expected, traced = run(other), graph(other)
    if not isinstance(expected, Tensor):
        raise _untraceable(f"it returns a {type(expected).__name__} and not a tensor of logits")
    if expected.is_meta:
        return
    tolerance = torch.finfo(expected.dtype).eps ** 0.5 * float(expected.nan_to_num(0, 0, 0).abs().max())
    if not torch.allclose(traced, expected, rtol=0, atol=tolerance, equal_nan=True):
        raise _untraceable("part of it keeps state or runs outside torch, so its trace gives other logits")
