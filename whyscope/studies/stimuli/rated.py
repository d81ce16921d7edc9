"""The rating task's stimuli: for each description, pictures drawn by importance sampling."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np
import pandas as pd
from torch import Tensor

from explainers.concepts.neurons import Neurons, is_constant
from explainers.engine.run import Run
from explainers.errors import DoesNotFit, WhyscopeError
from whyscope.charts.look import as_image
from whyscope.charts.overlay import data_uri
from whyscope.concepts.firing import Means
from whyscope.evaluation.matching import class_titles
from whyscope.inputs.datasets import DataSet
from whyscope.studies.design import Condition, Study
from whyscope.studies.frozen import Aid, Rated, Stimulus
from whyscope.studies.statistics.sampling import draw, proposal, standardised
from whyscope.studies.stimuli.classifier import Classifier
from whyscope.studies.stimuli.pool import roles_without_answers
from whyscope.studies.study_file import blaming

_READ_FOR_EACH_DRAWN = 50
_LOSSLESS_UP_TO = 96  # pixels. Eight pools of larger PNGs would take hundreds of megabytes
_MOST_LISTED = 8


def rated_stimuli(study: Study, classifier: Classifier, run: Run) -> list[Stimulus]:
    """A stimulus holds another picture for each condition."""
    generator, roles = np.random.default_rng(study.seed), roles_without_answers(study)
    wanted = generator.permutation(classifier.candidates)[: _READ_FOR_EACH_DRAWN * study.pool]
    numbered = list(enumerate(study.conditions, 1))
    estimates = [_estimates(condition, classifier.data, number) for number, condition in numbered]
    layers = [_neurons(classifier, condition, number, run) for number, condition in numbered]
    read: dict[str, Means] = {}
    by_condition = []
    for (number, condition), neurons, estimate in zip(numbered, layers, estimates, strict=True):
        if (layer := neurons.layer.name) not in read:
            with blaming("stimuli.data"):
                read[layer] = Means.of(neurons, classifier.source, wanted, run)
        indices, activations = read[layer].indices, read[layer].values[:, condition.channel]
        _require_enough(study, classifier.data, activations, number)
        values = standardised(activations.double().numpy())
        shares = proposal(values, values if estimate is None else estimate[indices])
        drawn, weights = draw(shares, study.pool, generator)
        # Practice and checks take other pictures, while there are any. They count for nothing.
        others_first = np.isin(np.arange(len(indices)), drawn).argsort(kind="stable")
        spare, neuron = np.resize(others_first, len(roles) - len(drawn)), f"{layer}:{condition.channel}"
        by_condition.append(
            [
                _aid(classifier, int(indices[row]), neuron, values[row], weight)
                for row, weight in zip([*drawn, *spare], [*weights, *[0] * len(spare)], strict=True)
            ]
        )
    by_stimulus = zip(*by_condition, strict=True)
    return [Stimulus(role=role, name="", aids=aids) for role, aids in zip(roles, by_stimulus, strict=True)]


def _neurons(classifier: Classifier, condition: Condition, number: int, run: Run) -> Neurons:
    assert condition.channel is not None
    with blaming(f"conditions.layer (entry {number})"):
        try:
            neurons = Neurons(classifier.model.engine, condition.layer or "auto", run)
        except DoesNotFit as error:
            raise WhyscopeError(
                f"The model's neurons cannot be read, because {error}. Name a convolutional network or a "
                "vision transformer as stimuli.model."
            ) from error
    with blaming(f"conditions.channel (entry {number})"):
        neurons.require_channel(condition.channel)
    return neurons


def _estimates(condition: Condition, data: DataSet, number: int) -> np.ndarray | None:
    """For each picture, a guess at whether it shows the concept. It only guides the draw."""
    if condition.likely_column:
        with blaming(f"conditions.likely_column (entry {number})"):
            return _chances(condition.likely_column, data)
    if condition.likely:
        with blaming(f"conditions.likely (entry {number})"):
            return _is_among(condition.likely, data).astype(float)
    return None


def _is_among(classes: tuple[str, ...], data: DataSet) -> np.ndarray:
    """A class may be called by its folder's name, or by its title."""
    namings = np.array([data.classes, titles := class_titles(data)])
    if unknown := [name for name in classes if name not in namings]:
        name = unknown[0][:60]
        near = get_close_matches(name, list(map(str, titles)), 1)
        remedy = f"Did you mean {near[0]!r}?" if near else f"Choose among {_some(titles)}."
        raise WhyscopeError(f"{data.name} has no class {name!r}. {remedy}")
    if (is_named := np.isin(namings, classes).any(0)).all():
        raise WhyscopeError("That is every class, which guides no draw. Name fewer, or leave it out.")
    return np.isin(data.labels, np.flatnonzero(is_named))


def _chances(column: str, data: DataSet) -> np.ndarray:
    if column not in data.columns:
        remedy = f"Name one of {_some(data.columns)}" if data.columns else "It has none, so leave this out"
        raise WhyscopeError(f"{data.name} has no column {column[:60]!r}. {remedy}.")
    texts = data.columns[column]
    chances = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce")
    if not (is_chance := chances.between(0, 1)).all():
        row = int(is_chance.argmin())
        raise WhyscopeError(
            f"It has {texts[row][:40]!r} for {data.names[row]}. Give every picture a number from 0 to 1."
        )
    return chances.to_numpy(float)


def _require_enough(study: Study, data: DataSet, activations: Tensor, number: int) -> None:
    if (count := len(activations)) < study.pool:
        with blaming("stimuli.pool"):
            raise WhyscopeError(
                f"The study needs {study.pool} pictures, and {count} can be used from {data.name}. Lower "
                "stimuli.pool or design.trials, or add pictures."
            )
    if is_constant(activations):
        with blaming(f"conditions.channel (entry {number})"):
            raise WhyscopeError(
                f"That neuron is the same on all {count:,} pictures that were read, so nothing can correlate "
                "with it. Choose another."
            )


def _aid(classifier: Classifier, index: int, neuron: str, activation: float, weight: float) -> Aid:
    data, image = classifier.data, as_image(classifier.source.prepared(index).pixels)
    rated = Rated(
        picture=data_uri(image, "png" if max(image.size) <= _LOSSLESS_UP_TO else "jpeg"),
        name=data.names[index],
        label=class_titles(data)[data.labels[index]],
        neuron=neuron,
        # Rounded, so that stimuli which are computed again come out the same.
        activation=round(activation, 4),
        weight=round(weight, 4),
    )
    return Aid(rated=rated)


def _some(names: Iterable[str]) -> str:
    distinct = sorted({str(name) for name in names if name})
    more = " and more" * (len(distinct) > _MOST_LISTED)
    return ", ".join(repr(name[:40]) for name in distinct[:_MOST_LISTED]) + more
