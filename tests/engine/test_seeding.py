import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from explainers.engine.seeding import global_randomness


def draw():
    return random.random(), np.random.rand(), torch.rand(()).item()


def two_draws(seed):
    with global_randomness(seed):
        return draw(), draw()


def test_a_seed_decides_all_three_generators():
    assert two_draws(1) == two_draws(1)
    assert np.not_equal(two_draws(1), two_draws(2)).all()


def test_the_generators_are_restored_after_an_error():
    with global_randomness(1):
        first = draw()
        with pytest.raises(ZeroDivisionError), global_randomness(2) as pause:
            draw()
            with pause():
                raise ZeroDivisionError
        assert (first, draw()) == two_draws(1)


def test_a_pause_lends_the_generators_to_another_thread():
    with ThreadPoolExecutor(1) as pool, global_randomness(1) as pause:
        first = draw()
        with pause():
            other = pool.submit(two_draws, 2).result(timeout=30)
            draw()
        second = draw()
    assert ((first, second), other) == (two_draws(1), two_draws(2))
