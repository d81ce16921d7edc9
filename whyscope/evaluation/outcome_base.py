"""What every stored outcome has."""

from typing import Literal

from whyscope.store.versioned import Stored


class Setting(Stored):
    """The data and the model of an outcome."""

    data: str
    credit: str
    classes: tuple[str, ...]
    model: str
    model_source: str | None
    pictures: int  # that were used
    held_out_only: bool
    skipped: tuple[tuple[str, str], ...]  # each file's name, and why
    notes: tuple[str, ...]


class BaseOutcome(Stored):
    format: Literal["whyscope-outcome"] = "whyscope-outcome"
    version: Literal[1] = 1
    setting: Setting
