"""What answers for a study's pictures: the model itself, or a gallery's vote on its features."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explainers.editing.correspondence import SIDE
from explainers.editing.levels import as_keep
from explainers.editing.operations import FULL
from explainers.engine.parts import Parts
from explainers.engine.run import Run
from explainers.features.grid import cell_numbers
from whyscope.classes import short_label
from whyscope.editing.gallery import Gallery, open_gallery
from whyscope.editing.gallery_meaning import Matched
from whyscope.evaluation.matching import class_titles
from whyscope.evaluation.pairing import Pairing
from whyscope.evaluation.source import Source, class_by_class, held_out
from whyscope.inputs.datasets import DataSet
from whyscope.inputs.preprocessing import Prepared
from whyscope.model import Model
from whyscope.results import digest_of
from whyscope.studies.design import Study
from whyscope.studies.stimuli.one_answer import require_one_answer
from whyscope.studies.study_file import blaming


@dataclass(frozen=True, eq=False)
class Classifier:
    model: Model
    source: Source
    candidates: np.ndarray  # the pictures that it has not learned from
    titles: tuple[str, ...]  # of its outputs
    outputs: tuple[int, ...]  # for each of the data's classes
    notes: tuple[str, ...]
    gallery: Gallery | None = None
    noun = "pictures"

    @classmethod
    def of(cls, study: Study, data: DataSet, model: Model | None, parts: Parts, run: Run) -> Self:
        with blaming("stimuli.model"):
            if study.stimuli.answer_by == "gallery":
                model = model or Pairing.of(data, None, None, parts, run).model
                gallery = study_gallery(study, data, model, parts, run)
                unseen = np.flatnonzero(held_out(data))
                source, classes = Source(data, model.network.preprocessing), tuple(range(len(data.classes)))
                return cls(model, source, unseen, class_titles(data), classes, model.notes, gallery)
            if study.task.kind == "rate" and model is not None:  # a neuron needs none of the data's classes
                usable = np.arange(len(data)) if data.held_out is None else np.flatnonzero(data.held_out)
                return cls(model, Source(data, model.network.preprocessing), usable, (), (), model.notes)
            pairing = Pairing.of(data, model, None, parts, run)
            require_one_answer(pairing.model.network.output)
        titles = tuple(map(short_label, pairing.model.labels))
        return cls(pairing.model, pairing.source, pairing.scored, titles, pairing.outputs, pairing.notes)

    @property
    def data(self) -> DataSet:
        return self.source.data

    @property
    def skipped(self) -> Sequence[tuple[str, str]]:
        return self.source.skipped

    def name_of(self, index: int) -> str:
        return self.data.names[index]

    def readable(self, indices: Iterable[int]) -> Iterator[tuple[int, Prepared]]:
        return self.source.readable(indices)

    def fingerprint(self, seen: Prepared) -> bytes:
        return seen.pixels.tobytes()

    def scores(self, seen: Prepared, run: Run) -> np.ndarray:
        if self.gallery is None:
            return self.model.predict_prepared(seen).scores
        return matched(self.gallery, seen, run)[0].before


def study_gallery(study: Study, data: DataSet, model: Model, parts: Parts, run: Run) -> Gallery:
    """Training pictures, spread evenly over the classes."""
    inside = class_by_class(data, np.flatnonzero(~held_out(data)), study.seed)[: study.stimuli.gallery_size]
    outside = ~np.isin(np.arange(len(data)), inside)
    part = replace(data, held_out=outside, digest=digest_of([data.digest, sorted(inside.tolist())]))
    return open_gallery(part, model, parts, run)


def matched(
    gallery: Gallery, seen: Prepared, run: Run, start: np.ndarray | None = None
) -> tuple[Matched, np.ndarray]:
    """With the map that it starts from.

    CHM-Corr chooses other cells for each neighbour, which no single map can show. So the answer in a study is
    the vote on the cells that it chooses most often, and an edit that returns to them returns to that answer.
    """
    meaning = Matched(gallery, seen, run, leave_out=True)
    if start is None:
        start = meaning.usual_cells()[cell_numbers(seen.pixels.shape, SIDE, SIDE)] * np.uint8(FULL)
    meaning.before = meaning.respond(as_keep(start), run).scores
    return meaning, start
