"""What an experiment compares."""

from dataclasses import dataclass

import numpy as np

from explainers.faithfulness.candidates import Rank
from explainers.faithfulness.roar.rankers import CONTROLS, is_blind


@dataclass(frozen=True)
class Design:
    methods: tuple[str, ...]
    fractions: tuple[float, ...]  # rising, and above 0
    repeats: int
    seed: int = 0
    keep: bool = False  # KAR: the least important pixels go first
    recursive: bool = False
    rank: Rank = "signed"

    @property
    def rankers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.methods, *CONTROLS)))

    @property
    def leak_step(self) -> int:
        """The step whose masks are tested for giving the class away. Recursion shares only the first."""
        return 1 if self.recursive else 1 + int(np.abs(np.array(self.fractions) - 0.5).argmin())

    def is_ranked_again(self, ranker: str) -> bool:
        return self.recursive and not is_blind(ranker)
