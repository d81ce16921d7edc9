"""An edit as data: where it started, and all that was done since."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from explainers.editing.history import History
from explainers.editing.levels import as_keep
from explainers.editing.operations import FULL, Operation

METHOD = "edit"  # what a result that holds an edited map gives as its method
BLANKS = {"everything": "Blank: all kept", "nothing": "Blank: nothing kept"}


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True)

    origin: str  # the method whose map it started from, or one of BLANKS
    start: np.ndarray  # (H, W) uint8 levels
    original: np.ndarray | None = None  # (H, W) float32: that method's own values
    operations: tuple[Operation, ...] = ()

    @classmethod
    def blank(cls, origin: str, shape: tuple[int, ...]) -> Self:
        return cls(origin=origin, start=np.full(shape[:2], FULL if origin == "everything" else 0, np.uint8))

    def replay(self) -> np.ndarray:
        """The edited map, from 0 to 1."""
        return as_keep(History(self.start, self.operations).levels())

    __eq__, __hash__ = object.__eq__, object.__hash__  # arrays have no single truth value

    def __repr__(self) -> str:
        return f"<Edit of {self.origin!r}: {len(self.operations)} operations>"
