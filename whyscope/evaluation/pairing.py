"""A data set with the model that is judged on it: a given one, or a small network trained here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from explainers.engine.devices import choose_device
from explainers.engine.parts import Parts, Stage
from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from explainers.faithfulness.roar.pictures import Reduced
from explainers.faithfulness.roar.retrainers import Small
from whyscope.evaluation.matching import Match, class_titles, match
from whyscope.evaluation.outcome_base import Setting
from whyscope.evaluation.source import Source, held_out
from whyscope.evaluation.training_set import TrainingSet, own_preprocessing
from whyscope.inputs.datasets import DataSet
from whyscope.loading import trained
from whyscope.model import Model, default_device
from whyscope.results import digest_of

_TRAINING = "Training a small network"


@dataclass(frozen=True)
class Pairing:
    source: Source
    model: Model
    outputs: tuple[int, ...]  # the model's, for each of the data's classes
    held_out_only: bool  # whether scores are taken on held-out pictures alone
    notes: tuple[str, ...]
    skipped_in_training: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, data: DataSet, model: Model | None, device: str | None, parts: Parts, run: Run) -> Self:
        if model is not None:
            model.require_classes("Scoring a data set")
            found, split, skipped = match(data, model.labels, model.name), data.held_out is not None, ()
        else:
            name = _small_network(data, device, parts, run)
            model, found, split = (
                Model.load(name, device=device),
                Match(tuple(range(len(data.classes)))),
                True,
            )
            skipped = trained.read(name)[1].skipped  # type: ignore[assignment]
        source = Source(data, model.network.preprocessing)
        return cls(source, model, found.outputs, split, (*found.notes, *model.notes), skipped)

    @property
    def data(self) -> DataSet:
        return self.source.data

    @property
    def scored(self) -> np.ndarray:
        return np.flatnonzero(held_out(self.data)) if self.held_out_only else np.arange(len(self.data))

    def setting(self, pictures: int, *notes: str) -> Setting:
        model, all_notes = self.model, (*self.notes, *notes)
        setting = self.source.setting(model.name, model.source, pictures, self.held_out_only, all_notes)
        return setting.model_copy(
            update={"skipped": tuple(dict(setting.skipped + self.skipped_in_training).items())}
        )


def small_network_name(data: DataSet) -> str:
    return trained.PREFIX + digest_of([data.digest, data.name, trained.VERSION])[:32]


def _small_network(data: DataSet, device: str | None, parts: Parts, run: Run) -> str:
    """Its name. It is trained once for each data set."""
    name = small_network_name(data)
    try:
        trained.read(name)
    except WhyscopeError:
        _train(name, data, device, parts, run)
    return name


def _train(name: str, data: DataSet, device: str | None, parts: Parts, run: Run) -> None:
    preprocessing, chosen = own_preprocessing(data, None), choose_device(device or default_device())
    training_set = TrainingSet(Source(data, preprocessing), preprocessing.input_size)
    seconds = Small(training_set.stand_in().pictures, chosen, None).seconds_each(run)
    parts.plan(training_set.stage() | {_TRAINING: Stage(1, seconds)})
    trainer = Small(training_set.load(parts).pictures, chosen, None)
    weights = parts.get(
        _TRAINING,
        "small-network",
        lambda: trainer.weights_of(trainer.train(Reduced(trainer.pictures), 0, run)),
    )
    mean, std = trainer.normalisation
    about = trained.About(
        name=f"a small network trained on {data.name}",
        labels=class_titles(data),
        input_size=preprocessing.input_size,
        mean=mean,
        std=std,
        skipped=training_set.source.skipped[len(data.skipped) :],
    )
    trained.keep(name, trainer.restored(weights), about)
