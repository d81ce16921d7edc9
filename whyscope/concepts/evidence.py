"""What SKIT bets on: the logits and the concepts' amounts, in pictures that no concept was learned from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from explainers.concepts.bottleneck import Detectors
from explainers.concepts.bottleneck_metrics import detection
from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from whyscope.concepts.lens import Lens
from whyscope.concepts.pool import Pool
from whyscope.concepts.reader import Reader
from whyscope.inputs.datasets import DataSet
from whyscope.inputs.datasets.annotations import Annotations
from whyscope.inputs.images import Photo
from whyscope.inputs.preprocessing import Prepared
from whyscope.model import Model

_LEARNED_FROM = 1 / 4  # of the pictures, for annotated concepts
_LEAST_DETECTED = 0.7


@dataclass(frozen=True)
class ConceptsInPictures:
    data: DataSet
    lens: Lens | None = None  # None for the data's annotated concepts
    picture: Photo | None = None


@dataclass(frozen=True)
class Evidence:
    pool: Pool
    fresh: np.ndarray  # indices in the data set, in a random order
    names: tuple[str, ...]
    amounts_in: Callable[[Tensor], np.ndarray]  # (N, R), from states
    notes: tuple[str, ...]

    @classmethod
    def of_found(cls, lens: Lens, data: DataSet, most: int, generator: np.random.Generator, run: Run) -> Self:
        bank, pool, order = lens.bank, Pool(lens.reader, data, run), generator.permutation(len(data))
        if data.digest == bank.data_digest:
            is_used = np.isin(order, bank.sampled)
            for _, seen in pool.source.readable(order[is_used]):  # their copies are no fresher
                run.check()
                pool.set_aside(seen)
            # With the seed that found the concepts, the class's first pictures are the very ones that left.
            order = generator.permutation(order[~is_used])
            note = f"The {len(bank.sampled):,} pictures that were read to find the concepts are not used."
            if not len(order):
                raise WhyscopeError(
                    f"Every picture of “{data.name}” was read to find these concepts, and a test needs "
                    "others. Find them from fewer pictures, or give more."
                )
        else:
            note = (
                f"The concepts were found on “{bank.setting.data}”. These pictures are taken to be others "
                "than those."
            )

        def amounts_in(states: Tensor) -> np.ndarray:
            return lens.game(states, run).amounts.cpu().double().numpy()

        names = tuple(map(bank.name_of, range(len(bank.concepts))))
        return cls(pool, order[:most], names, amounts_in, (note,))

    @classmethod
    def of_annotated(
        cls, model: Model, data: DataSet, most: int, generator: np.random.Generator, run: Run
    ) -> Self:
        annotations, order = Annotations.of(data), generator.permutation(len(data))[:most]
        pool, cut = Pool(Reader.at(model, "auto", run), data, run), round(_LEARNED_FROM * len(order))
        indices, means = pool.means(order[:cut], "Reading the concepts' examples")
        is_taught = np.arange(len(indices)) % 3 > 0
        annotations = annotations.learnable_from(indices[is_taught])
        detectors = Detectors.fit(means[is_taught], annotations.present[indices[is_taught]], run)
        # A direction that misses its concept may still go with the class, and would pass under a false name.
        checked = zip(
            detectors.scores(means[~is_taught]).T, annotations.present[indices[~is_taught]].T, strict=True
        )
        kept = np.array([detection(*one).value >= _LEAST_DETECTED for one in checked])
        annotations = annotations.only(
            kept, f"a direction in the layer that tells it with a balanced accuracy of {_LEAST_DETECTED:.0%}"
        )

        def amounts_in(states: Tensor) -> np.ndarray:
            return detectors.scores(pool.reader.means(states).cpu().double().numpy())[:, kept]

        note = (
            f"Each concept is a direction that was learned and checked on {len(indices):,} other pictures. "
            "The test is of that direction, which may carry more than its name says."
        )
        return cls(pool, order[cut:], annotations.names, amounts_in, (note, *annotations.notes))

    def of_picture(self, seen: Prepared) -> tuple[np.ndarray, np.ndarray]:
        """Its logits and its amounts. Call it before `read`, which then passes over this picture."""
        reader, run = self.pool.reader, self.pool.run
        self.pool.set_aside(seen)
        state = torch.stack(reader.states([seen], run))
        return reader.head.logits(1, state.__getitem__, run)[0].cpu().numpy(), self.amounts_in(state)[0]

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The logits (N, K) and the amounts (N, R) of the fresh pictures."""
        batches = self.pool.batches(self.fresh, "Reading the pictures")
        read = [(batch.logits, self.amounts_in(batch.states)) for batch in batches]
        logits, amounts = map(np.concatenate, zip(*read, strict=True))
        return logits, amounts
