"""What each field of a model card may hold. Each check says what is wanted, as the end of a sentence."""

import math
import numbers
import re
from collections.abc import Iterable, KeysView, Mapping, Set
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

IMAGENET_LABELS = "imagenet-1k"
MAX_SIDE = 4096
_HUB_WORD = r"\w[\w.-]*"
HUB_ID = f"{_HUB_WORD}/{_HUB_WORD}"


def _as_tuple(value: Any) -> tuple[Any, ...]:
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy and torch
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def is_number(value: Any, kind: type = numbers.Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _input_size(value: Any) -> tuple[int, int]:
    sides = _as_tuple(value)
    if len(sides) not in (1, 2) or not all(
        is_number(side, numbers.Integral) and 1 <= side <= MAX_SIDE for side in sides
    ):
        raise ValueError(f"give one whole number or (height, width), each from 1 to {MAX_SIDE}")
    return int(sides[0]), int(sides[-1])


def _per_channel(value: Any) -> tuple[float, ...]:
    values = _as_tuple(value)
    if len(values) not in (1, 3) or not all(is_number(one) and math.isfinite(one) for one in values):
        raise ValueError("give one finite number for each channel: three for colour, one for grey")
    return tuple(float(one) for one in values)


def _mean(value: Any) -> tuple[float, ...]:
    mean = _per_channel(value)
    if max(map(abs, mean)) > 1:
        raise ValueError("pixels run from 0 to 1 here, so divide a mean for 0 to 255 by 255")
    return mean


def _std(value: Any) -> tuple[float, ...]:
    std = _per_channel(value)
    if min(std) < 1e-6:
        raise ValueError("pixels are divided by it, so it must be above 0 (1 leaves them as they are)")
    if max(std) > 10:
        raise ValueError("pixels run from 0 to 1 here, so divide a deviation for 0 to 255 by 255")
    return std


def _labels(value: Any) -> tuple[str, ...] | str:
    if isinstance(value, str) and value == IMAGENET_LABELS:
        return value
    if isinstance(value, Mapping) and set(value) == set(range(len(value))):
        value = [value[index] for index in range(len(value))]
    if isinstance(value, KeysView):  # a set, but in its dictionary's order
        value = list(value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set):
        names = _as_tuple(value if hasattr(value, "tolist") else list(value))
        if all(is_number(name) or (isinstance(name, str) and name.strip()) for name in names):
            return tuple(str(name) for name in names)
    raise ValueError(f'give a list of names in class order, none of them blank, or "{IMAGENET_LABELS}"')


def _text_like(pattern: str, wanted: str) -> BeforeValidator:
    def check(value: Any) -> str:
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"give {wanted}")
        return value

    return BeforeValidator(check)


def _inside_the_folder(value: Any) -> str:
    parts = re.split(r"[/\\]", value) if isinstance(value, str) else [""]
    if not parts[0] or ".." in parts or re.search(r"[:\0]|^~", value):
        raise ValueError("give a file in the card's own folder, or below it")
    return "/".join(parts)


def _factory(value: Any) -> str:
    place, _, function = value.rpartition(":") if isinstance(value, str) else ("", "", "")
    if not function.isidentifier() or not (
        place.endswith(".py") or all(part.isidentifier() for part in place.split("."))
    ):
        raise ValueError('give a file or a module, and its function, such as "network.py:build"')
    return f"{_inside_the_folder(place)}:{function}"


def _arguments(value: Any) -> dict[str, Any]:
    """No paths and no addresses, since a library might open them."""

    def is_plain(one: Any) -> bool:
        if isinstance(one, list | tuple):
            return all(map(is_number, one))
        return isinstance(one, bool) or is_number(one) or (isinstance(one, str) and one.isidentifier())

    if not isinstance(value, Mapping) or not all(
        str(name).isidentifier() and is_plain(one) for name, one in value.items()
    ):
        raise ValueError("give a table of numbers, lists of numbers, true or false, or single words")
    if loads := [name for name in value if re.search("pretrained|weights|checkpoint|device|cache", name)]:
        raise ValueError(f"leave out {loads[0]}, since Whyscope itself loads the weights")
    return dict(value)


def _output_key(value: Any) -> str:
    if not (isinstance(value, str) or is_number(value, numbers.Integral)):
        raise ValueError("give a dictionary's key, or a position in a tuple")
    return str(value)


InputSize = Annotated[tuple[int, int], BeforeValidator(_input_size)]
Mean = Annotated[tuple[float, ...], BeforeValidator(_mean)]
Deviation = Annotated[tuple[float, ...], BeforeValidator(_std)]
Labels = Annotated[tuple[str, ...] | str, BeforeValidator(_labels)]
Repository = Annotated[str, _text_like(HUB_ID, 'a Hugging Face id such as "timm/resnet18.a1_in1k"')]
Revision = Annotated[str, _text_like(_HUB_WORD, "the name of a branch, tag or commit, without slashes")]
Sha256 = Annotated[str, _text_like("[0-9a-fA-F]{64}", "64 hexadecimal digits"), AfterValidator(str.lower)]
Architecture = Annotated[str, _text_like(f"(timm/|torchvision/)?{_HUB_WORD}", 'a name such as "resnet18"')]
InsideTheFolder = Annotated[str, BeforeValidator(_inside_the_folder)]
Factory = Annotated[str, BeforeValidator(_factory)]
Arguments = Annotated[dict[str, Any], BeforeValidator(_arguments)]
OutputKey = Annotated[str, BeforeValidator(_output_key)]
