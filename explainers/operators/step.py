"""What a rule is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor
from torch.fx import Node

from explainers.operators.graphs import argument


@dataclass(frozen=True)
class Run:
    """One operator's arguments and result, for the input or for the reference."""

    args: tuple[Any, ...]
    result: Any

    @property
    def output(self) -> Tensor:
        return self.result if isinstance(self.result, Tensor) else self.result[0]


@dataclass(frozen=True)
class Step:
    """One operator, run on both. `varying` holds the positions of the arguments that differ."""

    node: Node
    actual: Run
    reference: Run
    varying: tuple[int, ...]

    def argument(self, name: str) -> Any:
        return argument(self.node, name, self.actual.args)

    def ends(self, position: int = 0) -> tuple[Tensor, Tensor]:
        """An argument's value for the input, then for the reference."""
        return self.actual.args[position], self.reference.args[position]

    def operator(self) -> Callable[..., Tensor]:
        """The operator as a function of its varying arguments. It keeps none of their values alive."""
        target: Any = self.node.target
        varying, kwargs = self.varying, self.node.kwargs
        fixed = [None if position in varying else value for position, value in enumerate(self.actual.args)]

        def call(*values: Tensor) -> Tensor:
            args = list(fixed)
            for position, value in zip(varying, values, strict=True):
                args[position] = value
            return target(*args, **kwargs)

        return call


# Turns the multipliers of an operator's output into those of its varying arguments.
Pullback = Callable[[Tensor], Sequence[Tensor]]
Rule = Callable[[Step], Pullback]


def scale_by(*slopes: Tensor) -> Pullback:
    return lambda multipliers: [multipliers * slope for slope in slopes]
