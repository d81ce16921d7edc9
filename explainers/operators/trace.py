"""Trace a model to a graph of ATen operators, none of them in place.

Modules disappear in the graph, so a reused, in-place or functional activation is a node like any other.
"""

import copy
import operator
import threading
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx

from explainers.errors import WhyscopeError
from explainers.operators.graphs import aten, family, operator_name, operators, varying_nodes
from explainers.operators.recording import CHANGES_ITSELF, DECOMPOSITIONS, PlainOperators, ReadOnly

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
            if any(map(_is_in_place, graph.graph.nodes)):
                graph = _record(_functionalised(graph), example)
            _refuse_unrepeatable(graph)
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


def _record(function: Callable[[Tensor], Tensor], example: Tensor) -> GraphModule:
    return make_fx(lambda x: function(x), DECOMPOSITIONS, _error_on_data_dependent_ops=False)(example)


def _functionalised(graph: GraphModule) -> Callable[[Tensor], Tensor]:
    """The weights go in as arguments, or a write to a copy of one would stay in place."""
    nodes = graph.graph.find_nodes(op="get_attr")
    weights = [operator.attrgetter(node.target)(graph) for node in nodes]

    def run(x: Tensor, *weights: Tensor) -> Tensor:
        return Interpreter(graph).run(x, initial_env=dict(zip(nodes, weights, strict=True)))

    return lambda x: torch.func.functionalize(run)(x, *weights)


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
        if node.target is aten.mul.Tensor:
            _divide_by_root(node)
    graph.graph.eliminate_dead_code()
    graph.recompile()


def _divide_by_root(product: Node) -> None:
    """Turns a·rsqrt(b) into a / √b, so that a hand-written norm gets the same rule as a built-in one."""
    for other, factor in (product.args, reversed(product.args)):
        if isinstance(other, Node) and isinstance(factor, Node) and factor.target is aten.rsqrt.default:
            with product.graph.inserting_before(product):
                root = product.graph.call_function(aten.sqrt.default, factor.args)
            product.target, product.args = aten.div.Tensor, (other, root)
            return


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
