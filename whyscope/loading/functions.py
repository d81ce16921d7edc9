"""A plain function as a model. It is called as it is, on the CPU, since it cannot be copied."""

import secrets
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from whyscope.loading.built import Built


def from_function(function: Callable[..., Any]) -> Built:
    return Built(
        Function(function),
        identity=(secrets.token_hex(16),),  # nothing shows whether two functions compute the same
        about=f"The function {name_of(function)}.",
        cacheable=False,
    )


def name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__)).replace("<lambda>", "a function")


class Function(nn.Module):
    """Its first call finds out whether it takes tensors or arrays, and whether it passes gradients."""

    runs_as = "eager"

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self._call = lambda images: _as_tensors(
            function(images)
        )  # not an attribute that a module would adopt
        self._takes: str | None = None
        self.closed: str | None = None

    def __deepcopy__(self, _memo: Any) -> Self:
        return self

    def forward(self, images: Tensor) -> Any:
        if self._takes is None:
            self._learn(images)
        if self._takes == "arrays":
            return self._call(images.detach().numpy())
        return self._call(images.detach() if self.closed else images)

    def _learn(self, images: Tensor) -> None:
        with warnings.catch_warnings(action="ignore"):
            with suppress(Exception), torch.enable_grad():  # the function may raise anything
                if _has_gradient(self._call(images.detach().clone().requires_grad_() * 1)):
                    self._takes = "tensors"
                    return
            try:
                self._call(images.clone().numpy())
                self._takes = "arrays"
            except Exception as of_arrays:
                try:
                    self._call(images.clone())
                except Exception as of_tensors:
                    raise ValueError(
                        f"with a tensor, {of_tensors}; with an array, {of_arrays}"
                    ) from of_tensors
                self._takes = "tensors"
        self.closed = "the function gives scores alone, with no gradients or layers"


def _as_tensors(output: Any) -> Any:
    if isinstance(output, Tensor):
        return output.cpu()
    if isinstance(output, Mapping):
        return {key: _as_tensors(value) for key, value in output.items()}
    if isinstance(output, tuple):
        inner = map(_as_tensors, output)
        return dict(zip(output._fields, inner, strict=True)) if hasattr(output, "_fields") else tuple(inner)
    if isinstance(output, list) and output and all(getattr(one, "ndim", 0) > 1 for one in output):
        return tuple(map(_as_tensors, output))
    if isinstance(output, list) or hasattr(output, "__array__"):
        return torch.from_numpy(np.array(output))
    return output


def _has_gradient(output: Any) -> bool:
    inner = output.values() if isinstance(output, dict) else output if isinstance(output, tuple) else [output]
    return any(getattr(one, "requires_grad", False) for one in inner)
