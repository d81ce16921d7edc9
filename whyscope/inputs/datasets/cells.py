"""Gives a column's values one spelling, whichever program saved them."""

import re
from collections.abc import Sequence

MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})

_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_WHOLE_WITH_DECIMALS = re.compile(r"([+-]?[0-9]+)[.,]0+")


def is_missing(value: str) -> bool:
    return not value or value.lower() in MISSING_MARKS


def cleaned(values: Sequence[str]) -> list[str]:
    """Single spaces, "" for what is missing, 1 for 1.0, and 2.5 for 2,5 in a column of numbers."""
    spelling = {value: "" if is_missing(value) else " ".join(value.split()) for value in set(values)}
    if has_decimal_commas([text for text in spelling.values() if text]):
        spelling = {value: text.replace(",", ".") for value, text in spelling.items()}
    for value, text in spelling.items():
        if (whole := _WHOLE_WITH_DECIMALS.fullmatch(text)) and not _MAY_BE_THOUSANDS.fullmatch(text):
            spelling[value] = whole[1]
    return [spelling[value] for value in values]


def has_decimal_commas(values: Sequence[str]) -> bool:
    """1,250 alone does not tell."""
    return all(map(_NUMBER.fullmatch, values)) and any(
        "," in value and not _MAY_BE_THOUSANDS.fullmatch(value) for value in values
    )
