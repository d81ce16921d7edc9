"""Pictures as amounts of concepts, and the model's scores with some of them weakened."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explainers.concepts.dictionaries import Dictionary
from explainers.concepts.halves import Head
from explainers.engine.run import Run

_BUDGET = 2e12  # operations for one kind of score
_FEWEST_PICTURES = 5


@dataclass(frozen=True)
class ConceptGame:
    head: Head
    target: int
    run: Run
    states: Tensor  # (N, tokens, C), compacted
    codes: Tensor  # (N, tokens, R). A class token's are 0
    atoms: Tensor
    centre: Tensor

    @classmethod
    def of(cls, head: Head, dictionary: Dictionary, states: Tensor, target: int, run: Run) -> Self:
        leading = head.cut.leading
        cells = (some[:, leading:].to(dictionary.atoms) for some in states.split(64))
        codes = torch.cat([head.compact(dictionary.encode(one) * head.cut.is_ordinary(one)) for one in cells])
        codes, compact = functional.pad(codes, (0, 0, leading, 0)), head.compact(states).to(codes)
        return cls(head, target, run, compact, codes, dictionary.atoms, dictionary.centre)

    def __len__(self) -> int:
        return len(self.states)

    @property
    def concepts(self) -> int:
        return len(self.atoms)

    @property
    def amounts(self) -> Tensor:
        """(N, R): each concept's mean over a picture."""
        return self.codes[:, self.head.cut.leading :].mean(1)

    def on(self, rows: np.ndarray | slice) -> Self:
        return replace(self, states=self.states[rows], codes=self.codes[rows])

    def among(self, concepts: list[int]) -> Self:
        """The other atoms join what no concept explains."""
        return replace(self, codes=self.codes[..., concepts], atoms=self.atoms[concepts])

    def within_budget(self, scores_each: int) -> Self:
        """Fewer pictures where much of the network follows the layer. Counted, not timed, so it repeats."""
        return self.on(slice(max(int(_BUDGET / (scores_each * self.head.operations)), _FEWEST_PICTURES)))

    def rebuilt(self) -> Self:
        """With only what the concepts explain."""
        cut = self.head.cut
        is_coded = functional.pad(cut.is_ordinary(self.states[:, cut.leading :]), (0, 0, cut.leading, 0))
        return replace(self, states=torch.where(is_coded, self.centre + self.codes @ self.atoms, self.states))

    def logits(self, strengths: Tensor) -> Tensor:
        """(N, K), for one (R,) setting. What no concept explains stays, so all ones give the model's own."""
        change = (strengths.to(self.atoms) - 1)[:, None] * self.atoms
        return self.head.logits(
            len(self), lambda rows: self.states[rows] + self.codes[rows] @ change, self.run
        ).cpu()

    def scores(self, strengths: Tensor, probability: bool = False) -> Tensor:
        """(N, M): the class's logit or probability under each of M settings."""
        changes, count = (strengths.to(self.atoms) - 1)[:, None], len(strengths)

        def changed(rows: slice) -> Tensor:
            pairs = torch.arange(rows.start, rows.stop, device=changes.device)
            picture, setting = pairs // count, pairs % count
            return self.states[picture] + (changes[setting] * self.codes[picture]) @ self.atoms

        def score(logits: Tensor) -> Tensor:
            return (self.head.scores_of(logits) if probability else logits)[:, self.target].clone()

        return self.head.logits(len(self) * count, changed, self.run, score).view(-1, count).cpu().double()

    def gradients(self) -> Tensor:
        return self.head.gradients(self.states, self.target, self.run)

    def slopes(self) -> Tensor:
        """(N, C): how the logit moves as the same vector is added at every place."""
        return self.gradients()[:, self.head.cut.leading :].sum(1)
