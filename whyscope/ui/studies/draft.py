"""A visitor's draft: a study file in the data folder, which need not be valid yet. Their tabs share it."""

import re
import threading
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import tomli_w

from explainers.errors import WhyscopeError
from whyscope.inputs.toml_file import checked, parsed
from whyscope.paths import data_folder
from whyscope.store.files import write_whole
from whyscope.studies.design import Study
from whyscope.studies.kinds import Kind
from whyscope.studies.stimuli.compute import check_methods
from whyscope.studies.study_file import decode_study, encode_study, example_text
from whyscope.ui.studies.example_words import reword_for_rating
from whyscope.ui.studies.fitting import Values, fitted, kind_of

_EDITED = "# Being edited on the Studies page.\n"
_PLACE = r"((?:{})(?:\.\w+)?)(?: \(entry (\d+)\)(?: \(entry \d+\))?)?(?=: | is | cannot | must )".format(
    "|".join(Study.model_fields)
)
_changing = threading.RLock()


@dataclass(frozen=True)
class Problem:
    field: str  # as the file names it, such as design.trials
    entry: int | None  # which condition or question
    words: str

    @property
    def remedy(self) -> str:
        """For the side of its field, which need not be named there."""
        rest = re.sub(_PLACE, "", self.words, count=1)
        return rest.removeprefix(": ") if rest.startswith(": ") else f"This{rest}"


@dataclass(frozen=True)
class Draft:
    owner: str
    values: Values  # those that fit together
    study: Study | None  # None while there are problems
    problems: tuple[Problem, ...]
    text: str
    kind: Kind

    @classmethod
    def of(cls, owner: str) -> Self:
        text, stated = _read(owner)
        values, kind = fitted(stated), kind_of(stated)
        if values["task"]["kind"] == "rate" and text.startswith(_EDITED):
            reword_for_rating(values)
        try:
            check_methods(study := checked(values, Study, "The study"), kind)
        except WhyscopeError as error:
            return cls(owner, values, None, _problems(str(error)), text, kind)
        return cls(owner, values, study, (), text, kind)

    @property
    def file(self) -> str:
        """One that was opened and not changed keeps its comments."""
        assert self.study is not None
        return encode_study(self.study) if self.text.startswith(_EDITED) else self.text


def change(owner: str, edit: Callable[[Values], object]) -> None:
    """What does not fit at the moment stays in the draft, so trying another task loses nothing."""
    with _changing:
        values = _read(owner)[1]
        with suppress(IndexError):  # another tab has removed that condition or question
            edit(values)
            restore(owner, _EDITED + tomli_w.dumps(values))


def open_file(owner: str, name: str, data: bytes) -> None:
    """Refuses what `whyscope study run` would, but looks at no path that the file names."""
    study = decode_study(data, name)
    check_methods(study, kind_of(study.model_dump()))
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = encode_study(study)
    restore(owner, encode_study(study) if text.startswith(_EDITED) else text)


def start_again(owner: str) -> None:
    restore(owner, example_text("study"))


def restore(owner: str, text: str) -> None:
    with _changing:
        write_whole(_path(owner), text.encode())


def _read(owner: str) -> tuple[str, Values]:
    with _changing:
        with suppress(OSError, ValueError, WhyscopeError):
            return _decoded(_path(owner).read_bytes())
        start_again(owner)
        return _decoded(_path(owner).read_bytes())


def _decoded(data: bytes) -> tuple[str, Values]:
    if (text := data.decode()).startswith(_EDITED):
        return text, tomllib.loads(text)
    study = checked(parsed(data, "The draft"), Study, "The draft")
    return text, study.model_dump(mode="json", exclude_none=True)


def _path(owner: str) -> Path:
    return data_folder("drafts") / f"{owner}.toml"


def _problems(message: str) -> tuple[Problem, ...]:
    words = message.removeprefix("The study cannot be used. ")
    starts = list(re.finditer(rf"(?:^|(?<=[.?] )){_PLACE}", words))
    ends = [*(start.start() for start in starts[1:]), len(words)]
    return tuple(
        Problem(start[1], int(start[2]) - 1 if start[2] else None, words[start.start() : end].strip())
        for start, end in zip(starts, ends, strict=False)
    ) or (Problem("", None, words),)
