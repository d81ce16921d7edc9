"""Gives a column's values one spelling, whichever program saved them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

MISSING_MARKS = frozenset(
    {"na", "n/a", "<na>", "nan", "null", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
)

_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}( [0-9]{3})+([.,][0-9]+)?")
_WHOLE_WITH_DECIMALS = re.compile(r"([+-]?[0-9]+)[.,]0+")
_EXPONENT = re.compile(r"[+-]?[0-9](\.[0-9]+)?[eE][+-][0-9]{2}")  # with its sign, unlike the code 1e5


def cleaned(values: Sequence[str]) -> list[str]:
    """Single spaces, "" for what is missing, 1 for 1.0, and 2.5 for 2,5 in a column of numbers."""
    spelling = {value: _plain(value) for value in set(values)}
    texts = [text for text in spelling.values() if text]
    if _has_decimal_commas(texts):
        # Beside 2,5 the point in 1.400 may group thousands. Both marks stay, so no number is misread.
        is_mixed = any("." in text and _MAY_BE_THOUSANDS.fullmatch(text) for text in texts)
        spelling = {value: text if is_mixed else text.replace(",", ".") for value, text in spelling.items()}
    for value, text in spelling.items():
        if (whole := _WHOLE_WITH_DECIMALS.fullmatch(text)) and not _MAY_BE_THOUSANDS.fullmatch(text):
            spelling[value] = whole[1]
    return [spelling[value] for value in values]


def _plain(value: str) -> str:
    text = " ".join(value.split())
    if text.lower() in MISSING_MARKS:
        return ""
    number = unicodedata.normalize("NFKC", text) if text.isdecimal() else text  # full-width digits
    if _EXPONENT.fullmatch(number):
        return format(Decimal(number).normalize(), "f")
    return number.replace(" ", "") if _SPACED_THOUSANDS.fullmatch(number) else number


def _has_decimal_commas(texts: Sequence[str]) -> bool:
    """1,250 alone does not tell."""
    return all(map(_NUMBER.fullmatch, texts)) and any(
        "," in text and not _MAY_BE_THOUSANDS.fullmatch(text) for text in texts
    )
