"""Numbers as people type or paste them into a field or a flag."""

import re


def numbers_in(text: str) -> list[float]:
    """Such as "0.485, 0.456, 0.406", with or without brackets. Whole numbers stay whole."""
    words = re.split(r"[\s,;]+", text.strip(" ()[]\t,"))
    if not all(re.fullmatch(r"-?(\d{1,9}\.?\d{0,20}|\.\d{1,20})(e-?\d)?", word, re.ASCII) for word in words):
        raise ValueError("numbers with commas between them, such as 0.5, 0.5, 0.5")
    return [int(word) if word.isdigit() else float(word) for word in words]
