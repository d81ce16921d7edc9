"""The model card: a versioned TOML file that says where a model is and how to feed it."""

import codecs
import difflib
import math
import numbers
import re
import tomllib
import unicodedata
from collections.abc import Iterable, KeysView, Mapping, Set
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from explainers.errors import WhyscopeError
from whyscope.inputs.preprocessing import Interpolation, Preprocessing, ResizeLike

FORMAT_VERSION = 1
IMAGENET_LABELS = "imagenet-1k"
MAX_SIDE = 4096
_MAX_CARD_BYTES = 5_000_000
_NUMBER_FIELDS = ("format_version", "download_megabytes", "input_size", "mean", "std", "crop_fraction")
_CHOICE_FIELDS = ("library", "interpolation", "resize_like", "labels")
_HUB_WORD = r"\w[\w.-]*"


def _as_tuple(value: Any) -> tuple[Any, ...]:
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy and torch
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _is_number(value: Any, kind: type = numbers.Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _input_size(value: Any) -> tuple[int, int]:
    sides = _as_tuple(value)
    if len(sides) not in (1, 2) or not all(
        _is_number(side, numbers.Integral) and 1 <= side <= MAX_SIDE for side in sides
    ):
        raise ValueError(f"give one whole number or (height, width), each from 1 to {MAX_SIDE}")
    return int(sides[0]), int(sides[-1])


def _per_channel(value: Any) -> tuple[float, ...]:
    values = _as_tuple(value)
    if len(values) not in (1, 3) or not all(_is_number(one) and math.isfinite(one) for one in values):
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
        if all(_is_number(name) or (isinstance(name, str) and name.strip()) for name in names):
            return tuple(str(name) for name in names)
    raise ValueError(f'give a list of names in class order, none of them blank, or "{IMAGENET_LABELS}"')


def _text_like(pattern: str, wanted: str) -> BeforeValidator:
    def check(value: Any) -> str:
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"give {wanted}")
        return value

    return BeforeValidator(check)


InputSize = Annotated[tuple[int, int], BeforeValidator(_input_size)]
Mean = Annotated[tuple[float, ...], BeforeValidator(_mean)]
Deviation = Annotated[tuple[float, ...], BeforeValidator(_std)]
Labels = Annotated[tuple[str, ...] | str, BeforeValidator(_labels)]
Repository = Annotated[
    str, _text_like(f"{_HUB_WORD}/{_HUB_WORD}", 'a Hugging Face id such as "timm/resnet18.a1_in1k"')
]
Revision = Annotated[str, _text_like(_HUB_WORD, "the name of a branch, tag or commit, without slashes")]
Sha256 = Annotated[str, _text_like("[0-9a-fA-F]{64}", "64 hexadecimal digits"), AfterValidator(str.lower)]


class ImageFields(BaseModel):
    """The fields that a card shares with the keywords for a live module."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input_size: InputSize | None = None
    mean: Mean | None = None
    std: Deviation | None = None
    crop_fraction: Annotated[float, Field(ge=0.25, le=1, strict=True)] | None = None
    interpolation: Interpolation = "bilinear"
    resize_like: ResizeLike = "torchvision"
    labels: Labels | None = None

    @model_validator(mode="after")
    def _same_channels(self) -> Self:
        if self.mean and self.std and len(self.mean) != len(self.std):
            raise ValueError(
                f"mean has {len(self.mean)} numbers and std has {len(self.std)}: "
                "give one of each for every channel"
            )
        return self


class ModelCard(ImageFields):
    format_version: Literal[1]
    name: Annotated[str, Field(min_length=1)]
    title: str = ""
    description: str = ""
    library: Literal["timm", "transformers"]
    repository: Repository
    revision: Revision = "main"
    weights_sha256: Sha256 | None = None
    download_megabytes: Annotated[int, Field(ge=0)] = 0
    # A card is a statement, so nothing in it is left to a guess.
    input_size: InputSize
    mean: Mean
    std: Deviation

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(
            self.input_size, self.mean, self.std, self.crop_fraction, self.interpolation, self.resize_like
        )


Fields = TypeVar("Fields", bound=ImageFields)


def validated(kind: type[Fields], values: Mapping[str, Any], origin: str) -> Fields:
    """`origin` begins the error's message, as in "The card a.toml"."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = " ".join(_in_words(problem, kind) for problem in error.errors())
        raise WhyscopeError(f"{origin} cannot be used. {problems}") from None


def _in_words(problem: Mapping[str, Any], kind: type[ImageFields]) -> str:
    field = str(problem["loc"][0]) if problem["loc"] else ""
    if problem["type"] == "extra_forbidden":
        if close := difflib.get_close_matches(field, kind.model_fields, n=1):
            return f"There is no field '{field}': did you mean '{close[0]}'?"
        return f"There is no field '{field}': the fields are {', '.join(kind.model_fields)}."
    if problem["type"] == "missing":
        return f"The field '{field}' is missing: add it."
    reason = problem["msg"].removeprefix("Value error, ")
    if not field:
        return f"The {reason}."
    return f"The field '{field}' is {repr(problem['input'])[:80]}: {reason[0].lower()}{reason[1:]}."


def read_card(path: Path) -> ModelCard:
    values = {field: _as_meant(field, value) for field, value in _read_toml(path).items()}
    version = values.get("format_version")
    if _is_number(version) and version > FORMAT_VERSION:  # type: ignore[operator]
        raise WhyscopeError(
            f"The card {path.name} has format_version {version}, and this Whyscope reads up to "
            f"{FORMAT_VERSION}. Upgrade Whyscope."
        )
    if values.get("library") == "transformers":
        values.setdefault("resize_like", "transformers")
    values["name"] = values.get("name") or path.stem.encode(errors="replace").decode()
    values["title"] = values.get("title") or str(values["name"])
    return validated(ModelCard, values, f"The card {path.name}")


def _as_meant(field: str, value: Any) -> Any:
    """Allows what has one reading only: "BICUBIC" as Pillow spells it, or a number in quotation marks."""
    if field in _NUMBER_FIELDS and isinstance(value, list):
        return [_unquoted(one) for one in value]
    if field in _NUMBER_FIELDS:
        return _unquoted(value)
    if field in _CHOICE_FIELDS and isinstance(value, str):
        return unicodedata.normalize("NFKC", value).strip().lower()
    return value


def _unquoted(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,9}(\.\d+)?", value.strip()):
        return float(value) if "." in value else int(value)
    return value


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_CARD_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise WhyscopeError(f"Cannot read the card {path}: {reason}. Check the path.") from error
    if len(data) > _MAX_CARD_BYTES:
        raise WhyscopeError(f"{path.name} is over {_MAX_CARD_BYTES / 1e6:g} MB: it is not a model card.")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = re.sub(r"\r\n?", "\n", data.decode("utf-16" if is_utf16 else "utf-8-sig"))
    except UnicodeDecodeError as error:
        raise WhyscopeError(f"The card {path.name} is not UTF-8 text. Save it again as UTF-8.") from error
    if not text.strip():
        raise WhyscopeError(f"The card {path.name} is empty. Copy it again from its source.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise WhyscopeError(
            f"The card {path.name} is not valid TOML: {error}. {_syntax_remedy(text, str(error))}"
        ) from error


def _syntax_remedy(text: str, error: str) -> str:
    """Shows the line, because what a web page or a word processor puts into one is often hard to see."""
    place = re.search(r"at line (\d+), column (\d+)", error)
    if place is None:
        return "Check that every bracket and quotation mark is closed."
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2]) - 1
    character = line[column : column + 1]
    if character.isascii():
        return f"Mend that line: {line[:80]!r}."
    return f"Replace the {unicodedata.name(character, 'invisible character').lower()} in {line[:80]!r}."
