"""What a layout says about each picture, before it becomes a data set."""

from dataclasses import dataclass, field

from whyscope.inputs.datasets.data_set import Skipped

Box = tuple[float, float, float, float]  # left, top, right, bottom, in pixels

TRAINING_WORDS = frozenset({"train", "training"})
HELD_OUT_WORDS = frozenset({"val", "valid", "validation", "test", "testing"})


@dataclass(slots=True)
class Example:
    label: str
    held_out: bool | None = None
    cells: dict[str, str] = field(default_factory=dict)
    boxes: tuple[Box, ...] = ()
    masks: tuple[str, ...] = ()


@dataclass
class Labelling:
    examples: dict[str, Example] = field(default_factory=dict)  # by the picture's name
    columns: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def has_two_classes(self) -> bool:
        return len({example.label for example in self.examples.values()}) >= 2
