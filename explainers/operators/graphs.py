"""Questions about a traced graph and its nodes."""

from typing import Any

import torch
from torch.fx import GraphModule, Node

aten = torch.ops.aten


def operators(names: str) -> frozenset[Any]:
    """ATen operators by name, each standing for all its overloads."""
    return frozenset(getattr(aten, name) for name in names.split())


_READ_ONLY_THE_SHAPE = operators(
    "empty_like full_like ones_like zeros_like new_empty new_empty_strided new_full new_ones new_zeros"
)


def family(node: Node) -> Any:
    """The node's operator without its overload: `aten.add` for `aten.add.Tensor`."""
    return getattr(node.target, "overloadpacket", node.target)


def operator_name(node: Node) -> str:
    return str(getattr(family(node), "__name__", node.target))


def argument(node: Node, name: str, args: tuple[Any, ...] | None = None) -> Any:
    """An argument by its name in the operator's schema, from `args` if given, else as the graph holds it."""
    args = node.args if args is None else args
    target: Any = node.target
    for position, declared in enumerate(target._schema.arguments):
        if declared.name == name:
            return args[position] if position < len(args) else node.kwargs.get(name, declared.default_value)
    raise KeyError(name)


def varying_nodes(graph: GraphModule) -> set[Node]:
    """The nodes whose values depend on the input's values."""
    varying: set[Node] = set()
    for node in graph.graph.nodes:
        reads_input = any(source in varying for source in node.all_input_nodes)
        if node.op == "placeholder" or (reads_input and family(node) not in _READ_ONLY_THE_SHAPE):
            varying.add(node)
    return varying


def varying_positions(node: Node, varying: set[Node]) -> tuple[int, ...]:
    """The positions of the arguments that are, or list, a varying node."""
    return tuple(
        position
        for position, value in enumerate(node.args)
        if any(
            isinstance(item, Node) and item in varying
            for item in (value if isinstance(value, list | tuple) else [value])
        )
    )
