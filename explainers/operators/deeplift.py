"""DeepLIFT (Shrikumar, Greenside and Kundaje, 2017), operator by operator.

The input and the reference run through the graph side by side. Linear operators keep their own gradient,
and every other one has its gradient replaced by its rule's multipliers, so one backward pass chains them.
Each rule accounts exactly for its operator's change, which is why the contributions add up.
"""

import math
import operator
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg

from explainers.errors import WhyscopeError
from explainers.operators.graphs import varying_nodes, varying_positions
from explainers.operators.reveal_cancel import (
    gross_change,
    reveal_cancel,
    revealing_activations,
    term_sources,
)
from explainers.operators.rules import Plain, rule_for
from explainers.operators.step import Pullback, Run, Step

RuleName = Literal["rescale", "reveal_cancel"]


@dataclass(frozen=True)
class Contributions:
    """`values` is shaped like the input, and sums to `output - reference_output`."""

    values: Tensor
    output: Tensor
    reference_output: Tensor


def why_unsupported(graph: GraphModule, rule: RuleName) -> str | None:
    """Why `contributions` would refuse this graph, as a sentence for users."""
    if rule not in ("rescale", "reveal_cancel"):
        return f"DeepLIFT has no rule called {rule!r}. Choose 'rescale' or 'reveal_cancel'."
    varying = varying_nodes(graph)
    rules = (rule_for(node, varying) for node in varying if node.op == "call_function")
    if lacking := sorted({found for found in rules if isinstance(found, str)}):
        return (
            f"There is no DeepLIFT rule for these steps of the model: {'; '.join(lacking)}. "
            "Use a method that needs none, such as RISE or occlusion."
        )
    if rule == "reveal_cancel" and not revealing_activations(graph, varying):
        return (
            "The rule RevealCancel is not defined for this model. It needs a dense layer or convolution, "
            "then an activation, with no attention, gate or layer norm before the logits. Use Rescale."
        )
    return None


def contributions(
    graph: GraphModule, x: Tensor, reference: Tensor, weights: Tensor, *, rule: RuleName = "rescale"
) -> Contributions:
    """Each input value's share of the change in `logits @ weights` from `reference` to `x`."""
    if reason := why_unsupported(graph, rule):
        raise WhyscopeError(reason)
    traced_shape = next(iter(graph.graph.nodes)).meta["val"].shape
    if not x.shape == reference.shape == traced_shape:
        raise WhyscopeError(
            f"The model was traced for the shape {tuple(traced_shape)}, but the input's is {tuple(x.shape)} "
            f"and the reference's {tuple(reference.shape)}. Resize them to match."
        )

    with torch.inference_mode(False), torch.enable_grad():
        x, reference = x.detach().clone().requires_grad_(), reference.detach().to(x, copy=True)
        logits, reference_logits = _PairedRun(graph, rule).run(x, reference)
        weights = weights.detach().to(logits, copy=True)
        output, reference_output = logits[0] @ weights, reference_logits[0] @ weights
        multipliers = torch.autograd.grad(output, x)[0] if output.requires_grad else torch.zeros_like(x)

    values = multipliers * (x.detach() - reference)
    if not values.is_meta:
        scale = torch.cat([logits.detach(), reference_logits]).abs().max() * weights.abs().max()
        _refuse_breakdown(float(values.sum()), float(output.detach() - reference_output), float(scale), rule)
    return Contributions(values, output.detach(), reference_output)


def _refuse_breakdown(total: float, change: float, scale: float, rule: RuleName) -> None:
    """The rules are exact, so a sum that misses by 1% of the largest logit means that precision ran out."""
    if not math.isfinite(total - change):
        raise WhyscopeError(
            "DeepLIFT met an infinite or undefined value in the model, such as a division by zero on a flat "
            "reference. Try another reference."
        )
    if abs(total - change) > 0.01 * scale + 0.001:
        remedy = "Use Rescale." if rule == "reveal_cancel" else "Try another reference or another method."
        raise WhyscopeError(
            f"DeepLIFT's contributions are too large for this model's precision to add up: they total "
            f"{total:.3g}, where the logit moved by {change:.3g}. {remedy}"
        )


class _WithMultipliers(torch.autograd.Function):
    """Passes `output` on, with `pullback` for its gradient with respect to `inputs`."""

    @staticmethod
    def forward(ctx: Any, output: Tensor, pullback: Pullback, *inputs: Tensor) -> Tensor:
        ctx.pullback = pullback
        return output.detach()

    @staticmethod
    def backward(ctx: Any, multipliers: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.pullback(multipliers)


class _PairedRun:
    """Runs the two apart and not as a batch, so that equal values stay equal to the last bit."""

    def __init__(self, graph: GraphModule, rule: RuleName) -> None:
        self.graph = graph
        self.varying = varying_nodes(graph)
        self.revealing = revealing_activations(graph, self.varying) if rule == "reveal_cancel" else set()
        self.term_sources = term_sources(self.revealing, self.varying)
        self.actual: dict[Node, Any] = {}
        self.reference: dict[Node, Any] = {}
        self.gross: dict[Node, Tensor] = {}

    def run(self, x: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
        *nodes, output = self.graph.graph.nodes
        uses: Counter[Node] = Counter()
        for node in nodes:
            if node.op == "placeholder":
                self.actual[node], self.reference[node] = x, reference
            elif node.op == "get_attr":
                self.actual[node] = self.reference[node] = operator.attrgetter(node.target)(self.graph)
            elif node in self.varying:
                self._run_varying(node)
            else:
                self.actual[node] = self.reference[node] = _call(node, self.actual).result
            for source in node.all_input_nodes:
                uses[source] += 1
                if uses[source] == len(source.users):
                    del self.actual[source], self.reference[source]
                    self.gross.pop(source, None)
        return self.actual[output.args[0]], self.reference[output.args[0]]

    def _run_varying(self, node: Node) -> None:
        rule = rule_for(node, self.varying)
        assert not isinstance(rule, str)
        with torch.no_grad():
            reference = _call(node, self.reference)
        with torch.set_grad_enabled(rule is Plain.LINEAR):
            actual = _call(node, self.actual)
        step = Step(node, actual, reference, varying_positions(node, self.varying))
        self.reference[node] = reference.result

        if node in self.term_sources:
            self.gross[node] = gross_change(step, self._change, self._gross_change)
        if isinstance(rule, Plain):
            self.actual[node] = actual.result if rule is Plain.LINEAR else actual.args[0]
            return

        inputs = [actual.args[position] for position in step.varying]
        if node in self.revealing:
            inputs.append(self._gross_change(node.all_input_nodes[0]))
        with torch.no_grad():
            pullback = reveal_cancel(step, inputs[1]) if node in self.revealing else rule(step)
        output = _WithMultipliers.apply(actual.output, pullback, *inputs)
        self.actual[node] = output if isinstance(actual.result, Tensor) else (output,)

    def _change(self, node: Node) -> Tensor:
        return self.actual[node] - self.reference[node]

    def _gross_change(self, node: Node) -> Tensor:
        return self.gross[node] if node in self.gross else self._change(node).abs()


def _call(node: Node, values: dict[Node, Any]) -> Run:
    target: Any = node.target
    args, kwargs = map_arg(node.args, values.__getitem__), map_arg(node.kwargs, values.__getitem__)
    return Run(args, target(*args, **kwargs))
