"""ROAR and KAR (Hooker et al. 2019), and Recursive ROAR (Madsen et al. 2022), as parts.

Rank each picture's pixels for the class that the explained model predicts, replace the first share of them in
both splits, train from scratch, and test. Recursive ROAR ranks again with each retrained network.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from explainers.engine.parts import Arrays, Parts, chunks, seed_for, side_by_side
from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from explainers.faithfulness.candidates import importance_of
from explainers.faithfulness.many_maps import chunk_size, sharing_groups
from explainers.faithfulness.roar.design import Design
from explainers.faithfulness.roar.pictures import Reduced
from explainers.faithfulness.roar.plan import FIRST, MASKS_ALONE, RETRAINING, UNRETRAINED, ranking_stage
from explainers.faithfulness.roar.rankers import Subject, title_of
from explainers.faithfulness.roar.removal import count_flat, removal_steps, resized
from explainers.faithfulness.roar.retrainers import Retrainer, Small

_RANKING_SEEDS, _TIE_SEEDS, _TRAINING_SEEDS, _FIRST_SEED = range(4)


@dataclass(frozen=True)
class Outcomes:
    """Whether each held-out picture is classified rightly. Step 0 has nothing removed."""

    retrained: dict[str, np.ndarray]  # by ranker: (steps, repeats, pictures)
    unretrained: dict[str, np.ndarray]  # (steps, pictures), by the explained model
    flat_maps: dict[str, int]
    masks_alone: dict[str, np.ndarray]  # (pictures,), by a network that saw only which pixels were removed


@dataclass(frozen=True)
class Experiment:
    design: Design
    retrainer: Retrainer
    subject: Subject | None  # None: a network that is trained first
    truth: Tensor | None  # (N, H, W) bool
    run: Run

    def perform(self, parts: Parts) -> Outcomes:
        design, clean = self.design, Reduced(self.retrainer.pictures)
        subject = self.subject or self.retrainer.subject(self._first_network(parts))
        untouched = np.stack(
            self._all(partial(self._retrain, parts, "none", clean, r) for r in self._repeats)
        )
        outcomes = Outcomes({}, {}, {}, {})
        for group in sharing_groups(design.rankers):
            for ranker, (removed_at, flat) in zip(group, self._rankings(parts, subject, group), strict=True):
                views = [
                    Reduced(clean.pictures, removed_at, step + 1) for step in range(len(design.fractions))
                ]
                outcomes.flat_maps[ranker] = flat
                outcomes.unretrained[ranker] = self._unretrained(parts, subject, ranker, [clean, *views])
                outcomes.retrained[ranker] = np.concatenate(
                    [untouched[None], self._curve(parts, ranker, views)]
                )
                if isinstance(self.retrainer, Small):
                    outcomes.masks_alone[ranker] = self._leak(parts, ranker, views[design.leak_step - 1])
        return outcomes

    @property
    def _repeats(self) -> range:
        return range(self.design.repeats)

    def _all(self, tasks: Iterator[Callable[[], np.ndarray]]) -> list[np.ndarray]:
        return side_by_side(list(tasks), self.retrainer.at_once, self.run)

    def _first_network(self, parts: Parts) -> nn.Module:
        def make() -> Arrays:
            clean, seed = Reduced(self.retrainer.pictures), seed_for(self.design.seed, _FIRST_SEED)
            return self.retrainer.weights_of(self.retrainer.train(clean, seed, self.run))

        return self.retrainer.restored(parts.get(FIRST, "network", make))

    def _rankings(self, parts: Parts, subject: Subject, group: tuple[str, ...]) -> list[tuple[Tensor, int]]:
        pictures = subject.pictures
        removed_at = torch.empty(len(group), *pictures.pixels.shape[:3], dtype=torch.uint8)
        flat = np.zeros(len(group), int)
        for rows in chunks(len(pictures), chunk_size(subject.model.engine.input_shape)):
            make = partial(self._rank, subject, group, Reduced(pictures), rows, ())
            part = parts.get(ranking_stage(group), f"ranking-{group[0]}-{rows.start}", make)
            removed_at[:, rows] = torch.from_numpy(part["removed_at"])
            flat += part["flat"]
        for ranker, count in zip(group, flat, strict=True):
            if count == len(pictures):
                raise WhyscopeError(
                    f"Every map of {title_of(ranker)} is constant for {subject.model.name}, so it ranks no "
                    "pixel above another. Leave it out, or explain another model."
                )
        return list(zip(removed_at, map(int, flat), strict=True))

    def _rank(
        self, subject: Subject, group: tuple[str, ...], data: Reduced, rows: slice, key: tuple[int, ...]
    ) -> Arrays:
        design, indices = self.design, torch.arange(rows.start, rows.stop)
        seed = seed_for(design.seed, _RANKING_SEEDS, rows.start, *key)
        steps, flat = [], []
        for maps in subject.maps(group, data, indices, self.truth, seed, self.run):
            importance = resized(importance_of(maps, design.rank), data.pictures.shape[1:])
            flat.append(count_flat(importance))
            order = -importance if design.keep else importance
            if data.removed_at is not None:
                order = order.masked_fill(data.removed_at[rows] <= data.step, math.inf)
            steps.append(removal_steps(order, design.fractions, seed_for(seed, _TIE_SEEDS)))
        return {"removed_at": torch.stack(steps).numpy(), "flat": np.array(flat)}

    def _unretrained(self, parts: Parts, subject: Subject, ranker: str, views: list[Reduced]) -> np.ndarray:
        def make() -> Arrays:
            test, labels = subject.pictures.test, subject.pictures.labels
            right = [subject.predicted(view, test, self.run) == labels[test] for view in views]
            return {"correct": torch.stack(right).numpy()}

        return parts.get(UNRETRAINED, f"unretrained-{ranker}", make)["correct"]

    def _leak(self, parts: Parts, ranker: str, data: Reduced) -> np.ndarray:
        """Rong et al. (2022) showed that the shape of a mask alone can tell the class."""

        def make() -> Arrays:
            assert data.removed_at is not None
            masks = (data.removed_at > data.step).to(torch.uint8).mul_(255)[..., None]
            trainer = Small(
                replace(data.pictures, pixels=masks), self.retrainer.device, self.retrainer.epochs
            )
            shapes = Reduced(trainer.pictures)
            network = trainer.train(shapes, seed_for(self.design.seed, _FIRST_SEED), self.run)
            return {"correct": trainer.correct(network, shapes, self.run).numpy()}

        return parts.get(MASKS_ALONE, f"masks-{ranker}", make)["correct"]

    def _curve(self, parts: Parts, ranker: str, views: list[Reduced]) -> np.ndarray:
        """(steps, repeats, pictures)."""
        if self.design.is_ranked_again(ranker):
            chains = self._all(partial(self._recurse, parts, ranker, views[0], r) for r in self._repeats)
            return np.stack(chains, 1)
        tasks = (partial(self._retrain, parts, ranker, view, r) for view in views for r in self._repeats)
        return np.stack(self._all(tasks)).reshape(len(views), self.design.repeats, -1)

    def _retrain(self, parts: Parts, ranker: str, data: Reduced, repeat: int) -> np.ndarray:
        return self._part(parts, ranker, data, repeat, rank_again=False)["correct"]

    def _recurse(self, parts: Parts, ranker: str, data: Reduced, repeat: int) -> np.ndarray:
        correct, last = [], len(self.design.fractions)
        for step in range(1, last + 1):
            rank_again = step < last and self.design.fractions[step] < 1
            part = self._part(parts, ranker, data, repeat, rank_again)
            correct.append(part["correct"])
            removed_at = torch.from_numpy(part["removed_at"]) if rank_again else data.removed_at
            data = Reduced(data.pictures, removed_at, step + 1)
        return np.stack(correct)

    def _part(self, parts: Parts, ranker: str, data: Reduced, repeat: int, rank_again: bool) -> Arrays:
        def make() -> Arrays:
            seed = seed_for(self.design.seed, _TRAINING_SEEDS, data.step, repeat)
            network = self.retrainer.train(data, seed, self.run)
            made = {"correct": self.retrainer.correct(network, data, self.run).numpy()}
            if rank_again:
                subject, pieces = (
                    self.retrainer.subject(network),
                    chunks(len(data.pictures), chunk_size(data.pictures.shape)),
                )
                ranked = [self._rank(subject, (ranker,), data, rows, (data.step, repeat)) for rows in pieces]
                made["removed_at"] = np.concatenate([piece["removed_at"][0] for piece in ranked])
            return made

        return parts.get(RETRAINING, f"retrained-{ranker}-{data.step}-{repeat}", make)
