"""Keeps libraries that draw from the global random generators repeatable under load."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch

_LOCK = threading.RLock()

_State = tuple[Any, Any, torch.Tensor]
Pause = Callable[[], AbstractContextManager[None]]


def _swap(state: _State) -> _State:
    before = (random.getstate(), np.random.get_state(), torch.get_rng_state())
    random.setstate(state[0])
    np.random.set_state(state[1])
    torch.set_rng_state(state[2])
    return before


@contextmanager
def global_randomness(seed: int) -> Iterator[Pause]:
    """Seed Python's, NumPy's and torch's CPU generators for this block alone, then restore them.

    Wrap model calls in the `pause` that this yields. It lends the generators to other requests
    meanwhile, so a slow method neither holds them up nor sees its own draws depend on batching.
    """
    seeded = (
        random.Random(seed).getstate(),
        np.random.RandomState(seed).get_state(),
        torch.Generator().manual_seed(seed).get_state(),
    )

    outside: _State

    @contextmanager
    def pause() -> Iterator[None]:
        nonlocal outside
        mine = _swap(outside)
        _LOCK.release()
        try:
            yield
        finally:
            _LOCK.acquire()
            outside = _swap(mine)

    with _LOCK:
        outside = _swap(seeded)
        try:
            yield pause
        finally:
            _swap(outside)
