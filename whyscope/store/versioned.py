"""JSON that states its version, so that a newer or a damaged one gets a message."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from explainers.errors import WhyscopeError

T = TypeVar("T")


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, protected_namespaces=())


def read_versioned(text: str | bytes, parse: Callable[[Any], T], newest: int, what: str, remedy: str) -> T:
    try:
        stated = json.loads(text)
        if stated["version"] > newest:
            raise WhyscopeError(f"{what} was written by a newer Whyscope. Upgrade Whyscope.")
        return parse(stated)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise WhyscopeError(f"{what} is damaged. {remedy}") from error
