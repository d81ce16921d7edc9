"""From what a person calls a class to its index."""

import difflib
import functools
import numbers
import unicodedata
from collections.abc import Sequence
from typing import Any

from explainers.errors import WhyscopeError
from explainers.game import Target

TargetLike = int | str | tuple[int | str, int | str] | None


def short_label(label: str) -> str:
    """ImageNet labels list synonyms: "tabby, tabby cat"."""
    return label.split(",")[0].strip() or label


def resolve_target(target: Any, labels: Sequence[str], top: int) -> Target:
    if target is None:
        return Target(top)
    if not isinstance(target, tuple | list):
        return Target(class_index(target, labels))
    if len(target) != 2:
        raise WhyscopeError(f"A contrast is a pair of classes (why A, not B), but {len(target)} were given.")
    first = top if target[0] is None else class_index(target[0], labels)
    second = class_index(target[1], labels)
    if first == second:
        raise WhyscopeError(
            f"A contrast needs two different classes, but both are {short_label(labels[first])!r}."
        )
    return Target(first, second)


def class_index(name: Any, labels: Sequence[str]) -> int:
    name = name.item() if getattr(name, "ndim", None) == 0 else name  # as NumPy's and torch's argmax give
    if isinstance(name, str):
        return _by_label(name, labels)
    if isinstance(name, bool) or not isinstance(name, numbers.Integral):
        raise WhyscopeError(f"A class is named by its index or its label, not by {repr(name)[:60]}.")
    if not 0 <= int(name) < len(labels):
        raise WhyscopeError(
            f"There is no class {name}: this model's classes run from 0 to {len(labels) - 1}."
        )
    return int(name)


def classes_called(name: str, labels: Sequence[str]) -> list[int]:
    """Those with exactly this label, or else with a synonym that differs at most in case and spacing."""
    wanted, exact = _plain(name), [index for index, label in enumerate(labels) if label == name]
    return exact or [index for index, names in enumerate(_synonyms(tuple(labels))) if wanted in names]


@functools.lru_cache(maxsize=4)
def _synonyms(labels: tuple[str, ...]) -> list[list[str]]:
    return [[_plain(label), *map(_plain, label.split(","))] for label in labels]


def _by_label(name: str, labels: Sequence[str]) -> int:
    wanted, synonyms, matches = _plain(name), _synonyms(tuple(labels)), classes_called(name, labels)
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = "; ".join(f"{index} is {labels[index]!r}" for index in matches[:6])
        raise WhyscopeError(f"Several classes are called {name!r}: {listed}. Give the index.")
    if wanted.isascii() and wanted.removeprefix("-").isdigit() and len(wanted) < 12:
        return class_index(int(wanted), labels)
    known = {synonym: index for index, names in enumerate(synonyms) for synonym in names}
    containing = [synonym for synonym in known if wanted and wanted in synonym.split()]
    close = dict.fromkeys(known[synonym] for synonym in containing + difflib.get_close_matches(wanted, known))
    offered = ", ".join(
        f"{short_label(labels[index])!r} ({index})" for index in list(close or range(len(labels)))[:5]
    )
    raise WhyscopeError(
        f"The model has no class {name[:60]!r}. Give a label or an index from 0 to {len(labels) - 1}, "
        f"such as {offered}."
    )


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split())
