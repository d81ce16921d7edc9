"""A list of operations that only grows, with undo and redo in it, and the map after each step."""

from collections.abc import Iterable, Sequence

import numpy as np

from explainers.editing.operations import Operation
from explainers.editing.painting import applied, cost
from explainers.errors import WhyscopeError

MAX_OPERATIONS = 5000
MAX_COST = 2_000_000_000  # pixel visits, which take some ten seconds to replay
_RECENT_MAPS = 48  # are all kept. Of older ones, one in this many is


class TooLong(WhyscopeError):
    def __init__(self) -> None:
        super().__init__(
            f"An edit holds at most {MAX_OPERATIONS:,} operations, and fewer if they are very large. "
            "Download this one, and start another from its map."
        )


class History:
    def __init__(self, start: np.ndarray, operations: Iterable[Operation] = ()) -> None:
        self.start = start
        self.operations: list[Operation] = []
        self.steps: list[int] = []  # the places of those in effect
        self._undone: list[int] = []
        self._maps = {0: start}
        self._cost = 0
        self.extend(list(operations))

    def check(self, operations: Sequence[Operation]) -> int:
        """The cost of the whole edit with these added. Raises if that is past the limits."""
        if len(self.operations) + len(operations) > MAX_OPERATIONS:
            raise TooLong
        total = self._cost + sum(cost(operation, self.start.shape) for operation in operations)
        if total > MAX_COST:
            raise TooLong
        return total

    def extend(self, operations: Sequence[Operation]) -> None:
        self._cost = self.check(operations)
        for operation in operations:
            self.operations.append(operation)
            if operation.op == "undo":
                if self.steps:
                    self._maps.pop(len(self.steps), None)
                    self._undone.append(self.steps.pop())
            elif operation.op == "redo":
                if self._undone:
                    self.steps.append(self._undone.pop())
            else:
                self.steps.append(len(self.operations) - 1)
                self._undone.clear()

    def levels(self, step: int | None = None) -> np.ndarray:
        """After that many steps, or all. The array is shared: do not write to it."""
        wanted, recent = len(self.steps) if step is None else step, len(self.steps) - _RECENT_MAPS
        known = max(count for count in self._maps if count <= wanted)
        levels = self._maps[known]
        for count, place in enumerate(self.steps[known:wanted], known + 1):
            levels = self._maps[count] = applied(self.operations[place], levels, self.start)
            for old in [old for old in self._maps if old < recent and old % _RECENT_MAPS]:
                del self._maps[old]
        return levels
