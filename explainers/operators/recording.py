"""What is swapped or stopped while a model is recorded.

Both modes hold for the recording thread only, unlike torch's switches for attention kernels.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from explainers.errors import WhyscopeError
from explainers.operators.graphs import aten

CHANGES_ITSELF = (
    "This model cannot be traced, because it changes its own weights or buffers as it runs. "
    "Remove that step, or use a method that needs only predictions, such as RISE."
)


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Tensor:
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = query.new_zeros(attn_mask.shape).masked_fill(~attn_mask, -torch.inf)
    unfused = aten._scaled_dot_product_attention_math
    return unfused(query, key, value, attn_mask, dropout_p, is_causal, **options)[0]


def _multi_head_attention(*args: Any, **options: Any) -> tuple[Tensor, Any]:
    # Asking for the weights is what keeps torch from calling a fused kernel.
    unfused: dict[str, Any] = options | {"need_weights": True}
    output, weights = functional.multi_head_attention_forward(*args, **unfused)
    return output, weights if options.get("need_weights", True) else None


def _rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    mean_square = input.square().mean(tuple(range(-len(normalized_shape), 0)), keepdim=True)
    normalised = input / torch.sqrt(mean_square + (torch.finfo(input.dtype).eps if eps is None else eps))
    return normalised if weight is None else normalised * weight


_UNFUSED: dict[Any, Callable[..., Any]] = {
    functional.scaled_dot_product_attention: _attention,
    functional.multi_head_attention_forward: _multi_head_attention,
    functional.rms_norm: _rms_norm,
    torch.rms_norm: _rms_norm,
}


def _copy(destination: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return source.to(destination).expand_as(destination).contiguous()


def _glu(x: Tensor, dim: int = -1) -> Tensor:
    value, gate = x.chunk(2, dim)
    return value * gate.sigmoid()


def _with_mean(spread: Callable[..., Tensor]) -> Callable[..., tuple[Tensor, Tensor]]:
    def both(x: Tensor, dim: Any = None, *, keepdim: bool = False, **options: Any) -> tuple[Tensor, Tensor]:
        return spread(x, dim, keepdim=keepdim, **options), x.mean(dim, keepdim)

    return both


def _batch_norm(outputs: int) -> Callable[..., Any]:
    """On the CPU, torch 2.14's own gradient is wrong for one image if a transpose follows, as in LeViT."""

    def affine(x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, *options: Any) -> Any:
        *training, _momentum, eps = options
        if any(training):
            return NotImplemented
        scale = (1 if weight is None else weight) / (variance + eps).sqrt()
        shift = (0 if bias is None else bias) - mean * scale
        scale, shift = (each.to(x.dtype).reshape(-1, *[1] * (x.ndim - 2)) for each in (scale, shift))
        return x * scale + shift, *[None] * (outputs - 1)

    return affine


# Operators that lack a right gradient or a rule, written in ones that have both.
DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    aten.native_batch_norm.default: _batch_norm(outputs=3),
    aten._native_batch_norm_legit_no_training.default: _batch_norm(outputs=3),
    aten.miopen_batch_norm.default: _batch_norm(outputs=3),
    aten.cudnn_batch_norm.default: _batch_norm(outputs=4),
    aten.copy.default: _copy,
    aten.glu.default: _glu,
    aten.std_mean.correction: _with_mean(torch.std),
    aten.var_mean.correction: _with_mean(torch.var),
}


class PlainOperators(TorchFunctionMode):
    """Spells out fused kernels, so that every device records the same operators.

    Any active function mode also turns off the fast paths of torch's transformer layers.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (Tensor.numpy, Tensor.tolist, Tensor.__array__):
            # These leave no node behind. Reading one number does, which shows whose values escaped.
            args[0].sum().item()
        return _UNFUSED.get(func, func)(*args, **(kwargs or {}))


class ReadOnly(TorchDispatchMode):
    """Stops a write to any of the given tensors before it happens."""

    def __init__(self, tensors: Iterable[Tensor]) -> None:
        super().__init__()
        self._storages = {tensor.untyped_storage()._cdata for tensor in tensors}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        for position, declared in enumerate(func._schema.arguments):
            if declared.alias_info is not None and declared.alias_info.is_write:
                written = args[position] if position < len(args) else kwargs.get(declared.name)
                if isinstance(written, Tensor) and written.untyped_storage()._cdata in self._storages:
                    raise WhyscopeError(CHANGES_ITSELF)
        return func(*args, **kwargs)
