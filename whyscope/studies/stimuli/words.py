"""What answers for a study's texts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from explainers.text.passage import Encoded, Passage
from whyscope.classes import short_label
from whyscope.evaluation.matching import UnknownClasses, match
from whyscope.inputs.text_sets import TextSet
from whyscope.inputs.texts import Text
from whyscope.studies.frozen import Pieces
from whyscope.studies.stimuli.one_answer import require_one_answer
from whyscope.studies.study_file import blaming
from whyscope.text.model import TextModel


@dataclass(frozen=True, eq=False)
class TextClassifier:
    model: TextModel
    data: TextSet
    candidates: np.ndarray  # the held-out texts, or all
    titles: tuple[str, ...]  # of its outputs
    outputs: tuple[int, ...]  # for each of the data's classes
    notes: tuple[str, ...]
    skipped: list[tuple[str, str]] = field(default_factory=list)
    noun = "texts"

    @classmethod
    def of(cls, data: TextSet, model: object) -> Self:
        with blaming("stimuli.model"):
            if not isinstance(model, TextModel):
                raise WhyscopeError(
                    f"It reads pictures, and {data.name} holds texts. Name a classifier of text."
                )
            if model.kind != "text":
                raise WhyscopeError("It generates text. A study needs a classifier.")
            require_one_answer(model.network.output)
            try:
                found = match(data, model.labels, model.name)
            except UnknownClasses as error:
                own = ", ".join(repr(label[:40]) for label in model.labels[:8])
                raise WhyscopeError(
                    f"{error.cause} Name the data's classes as the model does: {own}."
                ) from None
        with blaming("stimuli.text"):
            if len(data.texts[0]) not in model.network.takes:
                remedy = "Name one column" if len(data.texts[0]) == 2 else "Name two columns"
                reads = "one text" if len(data.texts[0]) == 2 else "a pair of texts"
                raise WhyscopeError(f"{model.name} reads {reads}. {remedy} of {data.name}.")
        candidates = np.arange(len(data)) if data.held_out is None else np.flatnonzero(data.held_out)
        titles = tuple(map(short_label, model.labels))
        return cls(model, data, candidates, titles, found.outputs, (*found.notes, *model.notes))

    def name_of(self, index: int) -> str:
        return f"text {index + 1}"

    def text(self, index: int) -> Text:
        return Text(self.data.texts[index], self.name_of(index))

    def readable(self, indices: Iterable[int]) -> Iterator[tuple[int, Encoded]]:
        """A participant must not judge the model on words that it has not read."""
        for index in map(int, indices):
            try:
                seen = self.model.read(self.text(index))
            except WhyscopeError as error:
                self.skipped.append((self.name_of(index), str(error)))
                continue
            if any(part.unread for part in seen.passage.parts):
                self.skipped.append((self.name_of(index), "it is longer than the model reads."))
            elif seen.passage.count < 2:
                self.skipped.append((self.name_of(index), "a single word leaves nothing to explain."))
            else:
                yield index, seen

    def scores(self, seen: Encoded, run: Run) -> np.ndarray:
        return self.model.predict_encoded(seen, run).scores

    def fingerprint(self, seen: Encoded) -> bytes:
        # For a model of strings the ids only number the words, and the layout is the text.
        return repr((self.model.reader.layout(seen), seen.ids.tolist())).encode()


def pieces_of(passage: Passage) -> tuple[Pieces, ...]:
    """Cut here, since a browser counts characters otherwise than Python does."""
    edges = ([0, *(edge for span in part.spans for edge in span), len(part.text)] for part in passage.parts)
    return tuple(
        tuple(part.text[start:stop] for start, stop in pairwise(own))
        for part, own in zip(passage.parts, edges, strict=True)
    )
