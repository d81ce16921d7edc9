"""What removing each concept does to the pictures of a class, and to those that are taken for it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from explainers.concepts import strategies
from explainers.concepts.game import ConceptGame
from explainers.concepts.importance import each_removed
from whyscope.classes import short_label
from whyscope.concepts.bank import Case
from whyscope.concepts.sample import UNLABELLED, Sample
from whyscope.inputs.datasets import DataSet


@dataclass(frozen=True)
class Effects:
    sample: Sample
    rows: np.ndarray  # of the sample
    adds: np.ndarray  # (rows, concepts): the fall of the logit
    mean_adds: np.ndarray  # this and the next are over the class's own pictures
    recognised_without: np.ndarray

    @classmethod
    def of(cls, sample: Sample, game: ConceptGame) -> Self:
        target = game.target
        rows = np.flatnonzero((sample.labels == target) | (sample.answers == target))
        some, scores, answers = game.on(rows), [], []
        for strengths in each_removed(game.concepts):
            logits = some.logits(strengths)
            scores.append(logits[:, target].double())
            answers.append(logits.argmax(1))
        adds, is_own = (scores[0] - torch.stack(scores[1:])).T.numpy(), np.isin(rows, sample.of_class(target))
        recognised = (torch.stack(answers[1:]) == target).numpy()[:, is_own].mean(1)
        return cls(sample, rows, adds, adds[is_own].mean(0), recognised)

    def cases(self, data: DataSet, labels: tuple[str, ...], seed: int) -> tuple[Case, ...]:
        facts = (self.sample.indices, self.sample.labels, self.sample.answers)
        listed = zip(*(one[self.rows].tolist() for one in facts), strict=True)
        places = strategies.embed(self.adds, seed).tolist()
        return tuple(
            Case(
                index=index,
                name=data.names[index],
                answer=short_label(labels[answer]),
                label=None if label == UNLABELLED else short_label(labels[label]),
                is_right=None if label == UNLABELLED else label == answer,
                adds=adds,
                place=place,
            )
            for (index, label, answer), adds, place in zip(listed, self.adds.tolist(), places, strict=True)
        )
