"""A data set's pictures as a model's 7 × 7 features, computed once."""

import weakref
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from explainers.editing.correspondence import SIDE, CellReader, pooled
from explainers.engine.parts import Arrays, Parts, Stage, chunks
from explainers.engine.run import Run
from explainers.errors import DoesNotFit, WhyscopeError
from whyscope.evaluation.outcomes import GalleryIndex
from whyscope.evaluation.source import Source
from whyscope.inputs.datasets import DataSet
from whyscope.model import Model
from whyscope.results import digest_of
from whyscope.store import galleries
from whyscope.store.versioned import Stored

MAX_PICTURES = 10_000
_VERSION = 1  # raise it when the features change, so that stored ones are made again
_A_PART = 32
_STAGE = "Indexing the gallery"

# No digest covers a live module's code, so its latest gallery stays in memory.
_of_live_models: "weakref.WeakKeyDictionary[Model, tuple[str, galleries.Index]]" = weakref.WeakKeyDictionary()


class GallerySettings(Stored):
    """There are none, but they tell this work from the other kinds."""


@dataclass(frozen=True, eq=False)
class Gallery:
    source: Source
    reader: CellReader
    cells: np.ndarray  # (N, 49, C) float16
    pooled: torch.Tensor  # (N, C)
    indices: np.ndarray  # in the data set

    @property
    def labels(self) -> np.ndarray:
        return self.source.data.labels[self.indices]


def members(data: DataSet) -> np.ndarray:
    """Held-out pictures stay out, so that they can be asked about."""
    found = np.arange(len(data)) if data.held_out is None else np.flatnonzero(~data.held_out)
    if len(found) > MAX_PICTURES:
        raise WhyscopeError(
            f"A gallery holds at most {MAX_PICTURES:,} pictures, and {data.name} has {len(found):,}. "
            "Use a part of it."
        )
    return found


def is_indexed(data: DataSet, model: Model) -> bool:
    if model.network.cacheable:
        return galleries.exists(_key(data, model))
    return _stored(data, model) is not None


def open_gallery(data: DataSet, model: Model, parts: Parts, run: Run) -> Gallery:
    """Indexes it, unless that has been done."""
    wanted, source = members(data), Source(data, model.network.preprocessing)
    try:
        reader = CellReader(model.engine, run)
    except DoesNotFit as error:
        raise WhyscopeError(
            f"{model.name} has no patches to match, because {error}. Choose another model, or mask the "
            "picture."
        ) from error
    cells, arrays = _stored(data, model) or _index(source, model, reader, wanted, parts, run)
    source.recall(arrays)
    return Gallery(source, reader, cells, torch.from_numpy(arrays["pooled"]), arrays["indices"])


def index_gallery(data: DataSet, model: Model, parts: Parts, run: Run) -> GalleryIndex:
    gallery = open_gallery(data, model, parts, run)
    notes = (
        [] if data.held_out is None else ["Its held-out pictures are left out, so that they can be tried."]
    )
    setting = gallery.source.setting(model.name, model.source, len(gallery.indices), False, notes)
    return GalleryIndex(setting=setting, layer=gallery.reader.layer.name)


def _key(data: DataSet, model: Model) -> str:
    return digest_of([data.digest, model.network.digest, _VERSION])


def _stored(data: DataSet, model: Model) -> galleries.Index | None:
    if model.network.cacheable:
        return galleries.read(_key(data, model))
    digest, index = _of_live_models.get(model, (None, None))
    return index if digest == data.digest else None


def _index(
    source: Source, model: Model, reader: CellReader, wanted: np.ndarray, parts: Parts, run: Run
) -> galleries.Index:
    pieces = [wanted[rows] for rows in chunks(len(wanted), _A_PART)]
    parts.plan({_STAGE: Stage(len(pieces), 0)})

    def part(number: int) -> Arrays:
        return parts.get(_STAGE, f"cells-{number}", partial(_features, source, reader, pieces[number], run))

    # The cells stay on disk until their number is known.
    small = [{name: one for name, one in part(n).items() if name != "cells"} for n in range(len(pieces))]
    arrays = {name: np.concatenate([one[name] for one in small]) for name in (small[0] if small else ())}
    if len(np.unique(source.data.labels[arrays.get("indices", [])])) < 2:
        raise WhyscopeError(
            f"A gallery needs readable pictures of two classes or more, and {source.data.name} has not. "
            f"{next(iter(arrays.get('reasons', ())), 'Held-out pictures do not count.')}"
        )
    cells = (part(number)["cells"] for number in range(len(pieces)))
    if model.network.cacheable:
        shape = (len(arrays["indices"]), SIDE * SIDE, reader.layer.channels)
        return galleries.keep(_key(source.data, model), cells, shape, arrays)
    index = np.concatenate(list(cells)), arrays
    _of_live_models[model] = source.data.digest, index
    return index


def _features(source: Source, reader: CellReader, wanted: np.ndarray, run: Run) -> Arrays:
    seen, cells = dict(source.readable(wanted)), torch.empty(0, SIDE * SIDE, reader.layer.channels)
    if seen:
        cells = reader.read(torch.stack([prepared.tensor for prepared in seen.values()]), run)
    # Only directions count, and scaled like this they fit half precision.
    scaled = cells / cells.abs().amax((1, 2), keepdim=True).clamp(min=1e-30)
    part = {"cells": scaled.half().numpy(), "pooled": pooled(cells).numpy()}
    return part | {"indices": np.array(list(seen), int)} | source.troubles(wanted)
