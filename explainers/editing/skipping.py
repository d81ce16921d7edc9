"""Running only the rest of a network, whatever its code looks like.

One pass notes what each module returned up to a given one. In later passes those modules return the same
again without computing, so only the few operations between them are repeated.
"""

import copy
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn


def skipping_to(model: nn.Module, last: nn.Module, x: Tensor) -> Callable[[], Tensor]:
    """`model(x)` as a function that computes only what follows `last`. It changes `model` for good."""
    outputs: dict[nn.Module, list[Any]] = defaultdict(list)
    for module, output in _calls_until(model, last, x):
        outputs[module].append(output)
    due: dict[nn.Module, list[Any]] = {}

    def recall(module: nn.Module, forward: Callable[..., Any], *inputs: Any, **named: Any) -> Any:
        # A copy, since what follows may work in place. A module may also be used again further on.
        return copy.deepcopy(due[module].pop(0)) if due[module] else forward(*inputs, **named)

    for module in outputs:
        module.forward = partial(recall, module, module.forward)

    def rest() -> Tensor:
        due.update({module: list(noted) for module, noted in outputs.items()})
        return model(x.clone())

    return rest


def _calls_until(model: nn.Module, last: nn.Module, x: Tensor) -> list[tuple[nn.Module, Any]]:
    """The outermost calls that have returned by the time that `last` has, in order."""
    calls: list[tuple[nn.Module, Any]] = []
    began: list[int] = []

    def is_over() -> bool:
        return bool(calls) and calls[-1][0] is last

    def before(_module: nn.Module, _inputs: Any) -> None:
        began.append(len(calls))

    def after(module: nn.Module, _inputs: Any, output: Any) -> None:
        first_inside = began.pop()
        if not is_over():
            calls[first_inside:] = [(module, copy.deepcopy(output))]

    hooks = [module.register_forward_pre_hook(before) for module in model.modules()]
    hooks += [module.register_forward_hook(after, prepend=True) for module in model.modules()]
    try:
        model(x.clone())
    finally:
        for hook in hooks:
            hook.remove()
    return calls
