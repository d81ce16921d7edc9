"""What a person did to a map. Every number is whole, so the browser and a replay agree to the bit.

A map holds a level for each pixel, from 0 (removed) to 255 (kept). Positions count eighths of a pixel from
the picture's top left corner, so pixel (row, column) is centred on (8·column + 4, 8·row + 4).
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

FULL = 255
EIGHTHS = 8
MAX_POINTS = 2000

Paint = Literal["raise", "lower", "erase"]  # towards 255, towards 0, or back to the starting map
Position = Annotated[int, Field(ge=-(2**17), le=2**17)]
Count = Annotated[int, Field(ge=0, lt=2**26)]
Points = Annotated[list[tuple[Position, Position]], Field(min_length=1, max_length=MAX_POINTS)]  # x, y
Runs = Annotated[list[tuple[Count, Count]], Field(max_length=100_000)]  # first pixel and length, row by row


class _Operation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Stroke(_Operation):
    op: Literal["stroke"] = "stroke"
    paint: Paint
    points: Points
    radius: Annotated[int, Field(ge=1, le=2**14)]
    softness: Annotated[int, Field(ge=0, le=100)]  # the percentage of the radius over which it fades
    strength: Annotated[int, Field(ge=1, le=100)]


class Lasso(_Operation):
    op: Literal["lasso"] = "lasso"
    paint: Paint
    points: Points


class Rectangle(_Operation):
    op: Literal["rectangle"] = "rectangle"
    paint: Paint
    box: tuple[Count, Count, Count, Count]  # left, top, right, bottom, in pixels


class Cells(_Operation):
    op: Literal["cells"] = "cells"
    paint: Paint
    grid: Annotated[int, Field(ge=1, le=64)]
    cells: Annotated[list[Count], Field(max_length=64 * 64)]  # numbered row by row


class Superpixels(_Operation):
    """It lists pixels, since another release of SLIC might split the picture differently."""

    op: Literal["superpixels"] = "superpixels"
    paint: Paint
    runs: Runs


class Proposal(_Operation):
    """Keeps these pixels, and removes the rest."""

    op: Literal["proposal"] = "proposal"
    runs: Runs


class Threshold(_Operation):
    op: Literal["threshold"] = "threshold"
    level: Annotated[int, Field(ge=1, le=FULL)]  # the least that is kept


class Smooth(_Operation):
    op: Literal["smooth"] = "smooth"
    radius: Annotated[int, Field(ge=1, le=64)]  # in pixels


class Command(_Operation):
    op: Literal["invert", "reset", "undo", "redo"]


Operation = Annotated[
    Stroke | Lasso | Rectangle | Cells | Superpixels | Proposal | Threshold | Smooth | Command,
    Field(discriminator="op"),
]
