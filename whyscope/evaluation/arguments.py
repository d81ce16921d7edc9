"""Checks on the arguments that several kinds of evaluation share."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any, get_args

from explainers.errors import WhyscopeError
from explainers.faithfulness.candidates import Rank
from explainers.features.image import FILL_NAMES


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise WhyscopeError(f"{name} must be a whole number from {low} to {high}, not {repr(value)[:60]}.")
    return int(value)


def one_of(name: str, value: Any, allowed: Iterable[str]) -> Any:
    choices = list(allowed)
    if not isinstance(value, str) or value not in choices:
        raise WhyscopeError(f"{name} must be one of {', '.join(choices)}, not {repr(value)[:60]}.")
    return value


def checked_rank(rank: Any) -> Rank:
    return one_of("rank", rank, get_args(Rank))


def checked_fill(fill: Any) -> Any:
    return None if fill is None else one_of("fill", fill, FILL_NAMES)


def checked_steps(steps: Any) -> int:
    return whole_number("steps", steps, 1, 1024)


def names(kind: str, given: Any, check: Callable[[Any], object]) -> tuple[str, ...]:
    """One name or several, without repeats."""
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not listed:
        raise WhyscopeError(f"Name at least one {kind}.")
    for name in listed:
        check(name)
    return tuple(dict.fromkeys(listed))
