"""Choosing the processor."""

from contextlib import AbstractContextManager, nullcontext

import torch

from explainers.errors import WhyscopeError


def available_devices() -> list[str]:
    """Fastest first."""
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    cuda = ["cuda", *(f"cuda:{index}" for index in range(1, count))] if count else []
    return [*cuda, *(["mps"] if torch.mps.is_available() else []), "cpu"]


def choose_device(name: str | torch.device = "auto") -> torch.device:
    available = available_devices()
    wanted = str(name).strip().lower().removesuffix(":0")
    if wanted == "auto":
        return torch.device(available[0])
    if wanted not in available:
        raise WhyscopeError(
            f"The device {str(name)!r} is not available here. Choose auto or one of: {', '.join(available)}."
        )
    return torch.device(wanted)


def full_precision(device: torch.device) -> AbstractContextManager[None]:
    """cuDNN rounds float32 convolutions to TF32 by default, which is too coarse for sums that must add up."""
    if device.type != "cuda":
        return nullcontext()
    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an error type for this; the CPU, MPS and ONNX Runtime say it in words."""
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    phrases = (
        "out of memory",
        "can't allocate memory",
        "not enough memory",
        "failed to allocate",
        "bad_alloc",
    )
    return not isinstance(error, WhyscopeError) and any(phrase in str(error).lower() for phrase in phrases)
