"""A bank with its model: where its concepts lie in any picture, and what they do there."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explainers.concepts.dictionaries import Dictionary
from explainers.concepts.game import ConceptGame
from explainers.concepts.tcav import FEWEST_EXAMPLES, LEVEL, LINEAR_HEAD, tcav
from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from whyscope.concepts.bank import Bank
from whyscope.concepts.reader import Reader
from whyscope.concepts.sample import Sample
from whyscope.evaluation.matching import match
from whyscope.evaluation.source import Source
from whyscope.inputs.datasets import DataSet
from whyscope.inputs.preprocessing import Prepared
from whyscope.model import Model
from whyscope.store.parts import KeptParts

MOST_OWN_EXAMPLES = 200


@dataclass(frozen=True)
class OwnConcept:
    score: float
    p_value: float
    significant: bool
    examples: int
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Lens:
    bank: Bank
    reader: Reader
    dictionary: Dictionary

    @classmethod
    def of(cls, bank: Bank, model: Model, run: Run) -> Self:
        if bank.model_digest != model.network.digest:
            other = (
                "other weights, preprocessing or labels" if bank.setting.model == model.name else model.name
            )
            raise WhyscopeError(
                f"These concepts were found in {bank.setting.model}, and mean nothing with {other}. Use the "
                "model that they came from, or find concepts for this one."
            )
        reader = Reader.at(model, bank.layer, run)
        if bank.atoms.shape[1] != reader.front.shape[1] or bank.target >= len(model.labels):
            raise WhyscopeError("The concept bank is damaged: it does not fit its own model. Save it again.")
        return cls(bank, reader, bank.loaded(model.engine.device))

    @property
    def _atoms(self) -> list[int]:
        return [concept.atom for concept in self.bank.concepts]

    def state(self, seen: Prepared, run: Run) -> Tensor:
        """(1, tokens, C)."""
        return self.reader.front.read_one(seen.tensor, run)

    def game(self, states: Tensor, run: Run) -> ConceptGame:
        return ConceptGame.of(self.reader.head, self.dictionary, states, self.bank.target, run).among(
            self._atoms
        )

    def presence(self, state: Tensor) -> np.ndarray:
        """(R, H, W): each concept's amount in each of the layer's cells, enlarged."""
        cells = self.reader.cells(state)
        codes = self.dictionary.encode(cells)[..., self._atoms] * self.reader.head.cut.is_ordinary(cells)
        grid = codes.mT.unflatten(2, self.reader.head.cut.layer.grid)
        shape = self.reader.model.engine.input_shape[1:]
        return functional.interpolate(grid, shape, mode="bilinear")[0].cpu().numpy()

    def attribution(self, seen: Prepared, run: Run) -> np.ndarray:
        """(R, H, W): CRAFT's maps. How strongly each pixel moves a concept's amount in the picture."""
        mean = self.reader.means(self.state(seen, run))[0]
        run.begin("Tracing the concepts to pixels", len(self._atoms))
        gradients = self.reader.front.pixel_gradients(
            seen.tensor, self.dictionary.jacobian(mean)[self._atoms], run
        )
        return gradients.abs().sum(1).cpu().numpy()

    def sample_of(self, data: DataSet, run: Run) -> Sample:
        """The pictures that the bank was made with."""
        model = self.reader.model
        if data.digest != self.bank.data_digest or not all(0 <= i < len(data) for i in self.bank.sampled):
            raise WhyscopeError(
                f"These concepts were found on “{self.bank.setting.data}”. Choose that data set."
            )
        source, outputs = (
            Source(data, model.network.preprocessing),
            match(data, model.labels, model.name).outputs,
        )
        return Sample.read(self.reader, source, outputs, np.array(self.bank.sampled), KeptParts(run), run)

    def own_concept(self, examples: DataSet, against: DataSet | None, run: Run) -> OwnConcept:
        own, notes = self._means(examples, FEWEST_EXAMPLES, run)
        if against is not None:
            randoms, more = self._means(against, 2 * FEWEST_EXAMPLES, run)
            notes += more
        elif len(randoms := self.bank.counterexamples.tensor()) < 2 * FEWEST_EXAMPLES:
            raise WhyscopeError(
                f"TCAV sets the examples against {2 * FEWEST_EXAMPLES} or more unrelated pictures, and these "
                "concepts were found without pictures of other classes. Give a folder of them to set it "
                "against."
            )
        found = tcav(own.numpy(), randoms.numpy(), self.bank.slopes.tensor().numpy(), self.bank.settings.seed)
        notes += [LINEAR_HEAD] * self.bank.head_is_linear
        return OwnConcept(found.score, found.chance(), found.chance() < LEVEL, len(own), tuple(notes))

    def _means(self, data: DataSet, fewest: int, run: Run) -> tuple[Tensor, list[str]]:
        source = Source(data, self.reader.model.network.preprocessing)
        wanted = np.random.default_rng(0).permutation(len(data))[:MOST_OWN_EXAMPLES]
        run.begin("Reading the examples", len(wanted))
        # Copies are no further evidence, and would make any picture significant.
        different = {seen.pixels.tobytes(): seen for _, seen in source.readable(wanted)}
        means = [self.reader.means(self.state(seen, run)).cpu() for seen in different.values()]
        if len(means) < fewest:
            raise WhyscopeError(
                f"TCAV needs {fewest} different pictures or more, and {data.name} has {len(means)}."
            )
        notes = [f"{name} is left out: {why}" for name, why in source.skipped]
        notes += [f"{len(wanted)} of the {len(data):,} pictures of {data.name} are used."] * (
            len(wanted) < len(data)
        )
        return torch.cat(means), notes
