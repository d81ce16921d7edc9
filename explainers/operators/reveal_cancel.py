"""The RevealCancel rule (Shrikumar, Greenside and Kundaje, 2017).

An activation's input changes by a sum of terms w·Δx. The positive terms total Δ⁺ and the negative ones Δ⁻,
and each total gets the mean of its effects before and after the other is added.

Only the gross change G = Σ|w·Δx| is carried, since Δ± = (Δ ± G)/2. The gradient of G is sign(w·Δx)·w, so
autograd sends each term the multiplier of its own sign, and half of each where Δx = 0, as the paper does.
"""

from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch.fx import GraphModule, Node

from explainers.operators.elementwise import ACTIVATIONS, slope
from explainers.operators.graphs import aten, family, operators, varying_positions
from explainers.operators.normalisation import group_norm, instance_norm, layer_norm
from explainers.operators.products import quadratic, quotient
from explainers.operators.rules import (
    AVERAGES,
    FACTORS,
    REARRANGEMENTS,
    rule_for,
)
from explainers.operators.step import Pullback, Step, scale_by

_SUMS = operators("add sub rsub")
_JOINS = operators("cat stack")
_CONVOLUTIONS = operators("convolution _convolution")
_WEIGHTED = _CONVOLUTIONS | operators("mm bmm mv dot addmm baddbmm addmv")
_UNKNOWN_TO_THE_PAPER = (quadratic, quotient, layer_norm, group_norm, instance_norm)


def reveal_cancel(step: Step, gross: Tensor) -> Pullback:
    """Gives the multipliers of the activation's input, then those of its gross change."""
    (x, x0), y, y0, activation = step.ends(), step.actual.output, step.reference.output, step.operator()
    midpoint = (x + x0) / 2
    high, low = midpoint + gross / 2, midpoint - gross / 2  # x⁰ + Δ⁺ and x⁰ + Δ⁻
    at_high, at_low = activation(high), activation(low)
    positive = (slope(step, x0, high, y0, at_high) + slope(step, low, x, at_low, y)) / 2
    negative = (slope(step, x0, low, y0, at_low) + slope(step, high, x, at_high, y)) / 2
    return scale_by((positive + negative) / 2, (positive - negative) / 2)


def _forms_terms(node: Node, varying: set[Node]) -> bool:
    """Whether this is a linear layer of the paper's kind: each of its inputs gives one term."""
    kind, positions = family(node), varying_positions(node, varying)
    return kind in AVERAGES or (kind in _WEIGHTED and len(positions) == 1 and positions[0] in FACTORS[kind])


def _carries_terms(node: Node, varying: set[Node]) -> bool:
    """Whether this only scales, moves or adds its inputs' terms, and so folds into the layers before it."""
    kind = family(node)
    if kind is aten.mul:
        return len(varying_positions(node, varying)) == 1
    if kind is aten.div:
        return varying_positions(node, varying) == (0,)
    return kind in REARRANGEMENTS or kind in _SUMS or kind in _JOINS or kind in (aten.neg, aten.detach)


def revealing_activations(graph: GraphModule, varying: set[Node]) -> set[Node]:
    """Those of the dense head or, where the head has none, those after the last convolution.

    The rule gives even a dead unit a multiplier near ½, so on a trained network each layer that has it
    inflates the contributions about tenfold. Used throughout, they cancel beyond what float32 can hold.
    """
    in_order = [node for node in graph.graph.nodes if node in varying and node.op == "call_function"]
    body: set[Node] = set()
    for node in reversed(in_order):
        if node in body or family(node) in _CONVOLUTIONS or rule_for(node, varying) in _UNKNOWN_TO_THE_PAPER:
            body.update(node.all_input_nodes)

    several_terms: set[Node] = set()  # for one term the rule is Rescale
    for node in in_order:
        adds_two = family(node) in _SUMS and len(varying_positions(node, varying)) == 2
        inherits = _carries_terms(node, varying) and not several_terms.isdisjoint(node.all_input_nodes)
        if _forms_terms(node, varying) or adds_two or inherits:
            several_terms.add(node)

    head = {node for node in varying - body if family(node) in ACTIVATIONS and node.args[0] in several_terms}
    dense = {node for node in head if _CONVOLUTIONS.isdisjoint(map(family, term_sources({node}, varying)))}
    return dense or head


def term_sources(activations: set[Node], varying: set[Node]) -> set[Node]:
    """The nodes whose gross change those activations need, where it is more than the size of their change."""
    sources: set[Node] = set()
    waiting = [node.all_input_nodes[0] for node in activations]
    while waiting:
        node = waiting.pop()
        if node in sources or node not in varying:
            continue
        if _carries_terms(node, varying):
            sources.add(node)
            waiting += node.all_input_nodes
        elif _forms_terms(node, varying):
            sources.add(node)
    return sources


def gross_change(step: Step, change: Callable[[Node], Tensor], gross: Callable[[Node], Tensor]) -> Tensor:
    """Σ|w·Δx| for one of the `term_sources`, from its varying inputs' changes or gross changes."""
    node, kind, output = step.node, family(step.node), step.actual.output
    target: Any = node.target
    inputs: Any = node.args
    first = inputs[step.varying[0]]

    if kind in AVERAGES:
        return step.operator()(change(first).abs())
    if kind in _WEIGHTED:
        args = [value.abs() if isinstance(value, Tensor) else value for value in step.actual.args]
        args[step.varying[0]] = change(first).abs()
        if FACTORS[kind] == (1, 2):
            return target(*args, beta=0, alpha=abs(step.argument("alpha")))
        return target(*args[:2], None, *args[3:]) if len(args) > 2 else target(*args)
    if kind in _SUMS:
        scaled = 0 if kind is aten.rsub else 1
        alpha = abs(step.argument("alpha"))
        parts = [gross(inputs[at]) * alpha if at == scaled else gross(inputs[at]) for at in step.varying]
        return sum(parts[1:], parts[0]).expand_as(output)
    if kind in _JOINS:
        return step.operator()([gross(part) for part in inputs[0]])
    if kind in (aten.mul, aten.div):
        factor = abs(step.actual.args[1 - step.varying[0]])
        return gross(first) * factor if kind is aten.mul else gross(first) / factor
    return step.operator()(gross(first)) if kind in REARRANGEMENTS else gross(first)
