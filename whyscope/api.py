"""The public functions. The page and the commands go through the same requests."""

import math
import numbers
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from numpy.typing import ArrayLike
from PIL import Image
from torch import nn

from explainers.declare.method import find_method
from explainers.editing.correspondence import SIDE
from explainers.engine.run import Run, Stopped
from explainers.errors import WhyscopeError
from explainers.faithfulness.declare import STEPS, find_metric
from explainers.features.image import FILL_NAMES
from whyscope.any_model import AnyModel, load_any, of_pictures, of_texts
from whyscope.asked import Asked, R, checked_seed
from whyscope.classes import TargetLike
from whyscope.concepts.bank import Bank
from whyscope.concepts.lens import Lens
from whyscope.concepts.pictures import open_images
from whyscope.concepts.result import Concepts
from whyscope.concepts.settings import CONCEPTS, ConceptSettings
from whyscope.editing.checking import checked_keep
from whyscope.editing.gallery import open_gallery
from whyscope.editing.gallery_meaning import Matched, selected_cells
from whyscope.editing.meaning import MODES, Meaning, WhatIf
from whyscope.editing.model_meanings import FILLS, Masked, Weighted
from whyscope.evaluation import arguments
from whyscope.evaluation.case import Case, Rules
from whyscope.evaluation.outcomes import TextRoar
from whyscope.evaluation.region import seen_region
from whyscope.evaluation.roar_masked_result import MaskedResult
from whyscope.evaluation.roar_result import RoarResult
from whyscope.evaluation.roar_settings import REPEATS, RoarSettings
from whyscope.evaluation.roar_text import TextWork
from whyscope.evaluation.roar_text_settings import TextRoarSettings
from whyscope.evaluation.score import Score
from whyscope.evaluation.work import Work
from whyscope.inputs.clouds import read_cloud
from whyscope.inputs.datasets import open_data
from whyscope.inputs.images import Photo, read_photo
from whyscope.inputs.text_sets import is_text_data, open_texts
from whyscope.inputs.texts import read_text
from whyscope.loading.point_sample import ReadsPoints
from whyscope.model import Model
from whyscope.other_door import naming_the_other_door
from whyscope.points.model import PointModel
from whyscope.points.request import PointRequest
from whyscope.request import Request
from whyscope.results import AnyExplanation, Explanation, Prediction, Result, TextExplanation
from whyscope.store import bank_file, result_file
from whyscope.store.files import opened_to_read
from whyscope.store.parts import KeptParts
from whyscope.table.editing import TableWhatIf, with_columns_kept
from whyscope.table.model import TableModel
from whyscope.table.request import TableRequest
from whyscope.text.editing import TextWhatIf, checked_removal, with_words_kept
from whyscope.text.generation import generate as generate
from whyscope.text.model import TextModel
from whyscope.text.probing import probe as probe
from whyscope.text.request import TextRequest

PictureLike = str | os.PathLike[str] | Image.Image
InputLike = Any  # as the model takes: a picture; a string, a pair of strings or a Path; a row; or a cloud


def load_model(
    source: str | os.PathLike[str] | nn.Module | Callable[..., Any] | Any,
    *,
    device: str | None = None,
    backend: str = "auto",
    run_factory: bool = False,
    **card: Any,
) -> AnyModel:
    """Load a model by its name, from a checkpoint, an ONNX file, a folder or a card, or as a live object.

    `device` is auto, cpu, cuda, cuda:N or mps. `backend="eager"` turns off ONNX Runtime and mixed
    precision. `run_factory=True` lets a card run the Python that it names. Other keywords are the card's
    fields, such as architecture, input_size, mean, std and labels. Read `notes` for what was guessed.

    A model for text may also be a transformers pipeline, a transformers model with `tokenizer`, a fitted
    scikit-learn pipeline, a function of a list of strings, or the sample `text:linear`.

    A model for tables comes with a `background` of its rows. It is a scikit-learn, XGBoost or LightGBM model,
    an ONNX file, a torch module or a function. A table with a `label` in place of a model trains a baseline.

    A model for point clouds is the sample `points:shapes`, or a torch module with `kind="points"`.
    """
    return load_any(source, device=device, backend=backend, card=card, run_factory=run_factory)


def predict(model: AnyModel, x: InputLike) -> Prediction[Any]:
    """The model's probability for each class, or a regression's values. A generator's classes are tokens."""
    if isinstance(model, TableModel):
        return model.predict(x)
    if isinstance(model, TextModel):
        return model.predict(read_text(x))
    if isinstance(model, PointModel):
        return model.predict(read_cloud(x))
    return _loaded(model).predict(read_photo(x))


@naming_the_other_door()
def explain(
    model: AnyModel,
    x: InputLike,
    method: str,
    *,
    target: TargetLike = None,
    seed: int = 0,
    batch_size: int | None = None,
    time_limit: float | None = None,
    **options: Any,
) -> Any:
    """Explain one class of one picture, text, pair of texts, row of a table or point cloud.

    `target` is a class's index or label, a pair (why the first and not the second), or None for the
    top class. After `time_limit` seconds the latest rough map is returned, with `complete` False.
    `batch_size` changes speed and memory, never the values. Text takes `unit="subword"`.
    """
    if isinstance(model, TableModel):
        of_row = TableRequest.build(model, x, method, target, seed, options)
        return finish(of_row, limited_run(batch_size, time_limit), time_limit)
    if isinstance(model, TextModel):
        unit = options.pop("unit", "word")
        of_text = TextRequest.build(model, read_text(x), method, target, seed, options, unit=unit)
        return finish(of_text, limited_run(batch_size, time_limit), time_limit)
    if isinstance(model, PointModel):
        of_cloud = PointRequest.build(model, predict(model, x), method, target, seed, options)
        return finish(of_cloud, limited_run(batch_size, time_limit), time_limit)
    request = Request.build(
        _loaded(model), read_photo(x), method, target, seed, read_pictures(method, options)
    )
    return finish(request, limited_run(batch_size, time_limit), time_limit)


def evaluate(
    model: AnyModel,
    x: InputLike,
    explanation: Result | ArrayLike,
    *,
    target: TargetLike = None,
    metrics: Sequence[str] = ("deletion", "insertion"),
    rank: str = "signed",
    fill: PictureLike | None = None,
    seed: int = 0,
    steps: int = STEPS,
    region: Any = None,
) -> dict[str, Score]:
    """Say, for each metric, whether a map is better than 19 shifted and flipped copies of itself.

    `explanation` is a result of `explain`, or an (H, W) array at the model's input size. `target` None is the
    result's own class, or the top class for an array. `rank` is signed or absolute. `fill` is mean, black,
    white, blur or a picture; None leaves it to each metric. `region` is for the pointing game: a box
    (left, top, right, bottom), a list of boxes, or a mask, in the pixels of the upright picture.

    For text the copies are shuffled, an array has a value for each word, and `fill` is auto, mask, unknown,
    pad, zero or delete. For a cloud the values are moved to other places on it, and points are dropped.
    """
    find = partial(find_metric, kind=_any(model).kind)
    wanted = [find(name) for name in arguments.names("metric", metrics, find)]
    rules = Rules(arguments.checked_rank(rank), None, arguments.checked_steps(steps), checked_seed(seed))
    if isinstance(model, TableModel):
        _refuse_for("a table", region=region, fill=fill)
        case = Case.of_given(model, model.predict(x), explanation, target, rules, None)
    elif isinstance(model, PointModel):
        _refuse_for("a point cloud", region=region, fill=fill)
        case = Case.of_given(model, predict(model, x), explanation, target, rules, None)
    elif isinstance(model, TextModel):
        _refuse_for("text", region=region)
        unit = explanation.passage.unit if isinstance(explanation, TextExplanation) else "word"
        rules = replace(rules, fill=checked_removal(fill))
        case = Case.of_given(model, model.predict(read_text(x), unit), explanation, target, rules, None)
    else:
        photo, preprocessing = read_photo(x), model.network.preprocessing
        rules = replace(rules, fill=None if fill is None else _filling(model, fill, FILL_NAMES))
        seen = None if region is None else seen_region(region, photo.image, preprocessing)
        case = Case.of_given(model, model.predict(photo), explanation, target, rules, seen)
    for metric in wanted:
        case.check(metric)
    return {metric.name: case.judge(metric, Run()) for metric in wanted}


def roar(
    data: str | os.PathLike[str] | Any,
    methods: Sequence[str],
    *,
    model: AnyModel | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    retrain: str | None = None,
    fractions: Sequence[float] | None = None,
    repeats: int = REPEATS,
    seed: int = 0,
    mode: str = "roar",
    size: int | None = None,
    epochs: int | None = None,
    rank: str | None = None,
    per_row: bool = False,
) -> RoarResult:
    """Remove what each method ranks highest, retrain, and see whether that hurts more than random removal.

    `data` is a sample's name, a folder, a zip or a table, whose label column `label` names. Without `model`,
    a small network is trained and explained. `retrain` is small, own or head, and `mode` roar, kar or
    recursive. An interrupted call goes on where it stopped, unless its model is a live module.

    For texts, `text` names the column, or a pair's two. Words are masked in tenths and ranked by absolute
    value, where pixels are removed at 0.1, 0.3, 0.5, 0.7 and 0.9 and ranked by signed value.

    For a table or a DataFrame, whole columns are removed, or with `per_row` each row's own cells. `retrain`
    is own or baseline. Without it, the model itself is retrained where it can be.
    """
    asked: dict[str, Any] = {"retrain": retrain, "fractions": fractions, "repeats": repeats, "size": size}
    asked |= {"methods": methods, "mode": mode, "epochs": epochs, "rank": rank, "seed": seed}
    from whyscope.evaluation.roar_table_call import is_about_table, roar_on_table

    if isinstance(model, PointModel):
        raise ReadsPoints(model.name)
    if text is None and is_about_table(data, model, label):
        return roar_on_table(data, model=model, label=label, per_row=per_row, **asked)
    if per_row:
        raise WhyscopeError("per_row is for tables. Leave it out.")
    asked["retrain"] = "small" if retrain is None else retrain
    if text is None and not isinstance(model, TextModel) and not is_text_data(data):
        settings = RoarSettings.checked(**asked)
        work = Work(open_data(data, label=label), None if model is None else _loaded(model), settings)
        return RoarResult.of(work.perform(KeptParts(Run())))
    if mode == "masked":
        raise WhyscopeError("For masked fine-tuning, call ws.masked_fine_tuning, which also gives its model.")
    return RoarResult.of(_on_texts(data, text, label, model, asked).perform(KeptParts(Run())))


def masked_fine_tuning(
    data: str | os.PathLike[str],
    methods: Sequence[str],
    *,
    model: AnyModel | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    fractions: Sequence[float] | None = None,
    repeats: int = 1,
    seed: int = 0,
    epochs: int | None = None,
    learning_rate: float | None = None,
    rank: str = "signed",
) -> MaskedResult:
    """Fine-tune a copy of a classifier on masked texts, and judge each method on it with no retraining.

    `model` is a transformers classifier with a mask token. Without it, a small network is trained. The result
    holds the new model, ACU and RACU, and a check that the masked texts are in distribution.
    """
    asked: dict[str, Any] = {"methods": methods, "mode": "masked", "fractions": fractions, "repeats": repeats}
    asked |= {"epochs": epochs, "learning_rate": learning_rate, "rank": rank, "seed": seed}
    work = _on_texts(data, text, label, model, asked)
    outcome = work.perform(KeptParts(Run()))
    assert isinstance(outcome, TextRoar)
    return MaskedResult(outcome, work.tuned[0])


def _on_texts(data: Any, text: Any, label: str | None, model: object, asked: dict[str, Any]) -> TextWork:
    settings = TextRoarSettings.checked(**asked)
    reading = None if model is None else of_texts(_any(model))
    return TextWork(open_texts(data, text=text, label=label), reading, settings)


def what_if(
    model: AnyModel,
    x: InputLike,
    keep: Explanation | ArrayLike | Mapping[str, int],
    *,
    mode: str = "mask",
    fill: PictureLike | None = None,
    gallery: str | os.PathLike[str] | None = None,
    unit: str | None = None,
) -> WhatIf | TextWhatIf | TableWhatIf:
    """The scores with only part of the picture, the text or the row kept.

    `keep` is an (H, W) array from 0 (removed) to 1 (kept) at the model's input size, or a saved edit.
    `mode` is mask (`fill` replaces the rest: mean, black, white, blur, road or a picture), features
    (weights on the network's last features, or a transformer's patches) or gallery (the kept 7 × 7 cells are
    matched against `gallery`, a labelled data set, whose pictures vote).

    For text, `keep` has a share for each word, or with `unit="subword"` each subword, and `fill` is auto,
    mask, unknown, pad, zero or delete.

    For a row, `keep` has 0 or 1 for each column, or for some by name. One that is off is averaged over the
    background.
    """
    if isinstance(model, TableModel):
        _refuse_for("a table", mode=None if mode == "mask" else mode, fill=fill, gallery=gallery)
        if unit is not None:
            raise WhyscopeError("unit is for text. Leave it out for a table.")
        return with_columns_kept(model, model.predict(x), keep, Run())
    if isinstance(model, TextModel):
        _refuse_for("text", mode=None if mode == "mask" else mode, gallery=gallery)
        return with_words_kept(model, model.predict(read_text(x), unit or "word"), keep, fill, Run())
    model = _loaded(model)
    if unit is not None:
        raise WhyscopeError("unit is for text. Leave it out for a picture.")
    arguments.one_of("mode", mode, MODES)
    for name, value, its_mode in (("fill", fill, "mask"), ("gallery", gallery, "gallery")):
        if value is not None and mode != its_mode:
            raise WhyscopeError(
                f"{name} has no effect in mode {mode!r}. Leave it out, or give mode={its_mode!r}."
            )
    prediction, run = model.predict(read_photo(x)), Run()
    shares = checked_keep(keep, prediction.seen.pixels, (SIDE, SIDE) if mode == "gallery" else None)
    if mode == "gallery":
        if gallery is None:
            raise WhyscopeError("Mode 'gallery' needs a gallery: give a folder with a folder for each class.")
        selected_cells(shares)  # refused now, and not after minutes of indexing
    with torch.inference_mode(False):
        if gallery is not None:
            with (parts := KeptParts(run)).kept_as(None):
                indexed = open_gallery(open_data(gallery), model, parts, run)
            meaning: Meaning = Matched(indexed, prediction.seen, run)
        elif mode == "features":
            meaning = Weighted(model, prediction, run)
        else:
            filling = _filling(model, "mean" if fill is None else fill, FILLS)
            meaning = Masked(model, prediction, filling, run, compiled=False)
        found = meaning.respond(shares, run)
    made_under = keep.record.options if isinstance(keep, Explanation) else {}
    if made_under and (made_under.get("mode"), made_under.get("fill", "mean")) != (mode, fill or "mean"):
        given = ", ".join(f"{name}={value!r}" for name, value in made_under.items())
        return replace(
            found, notes=(f"The edit was made under {given}, and scored otherwise here.", *found.notes)
        )
    return found


def find_concepts(
    model: Model | None,
    images: str | os.PathLike[str] | Iterable[PictureLike],
    target: int | str,
    method: str,
    *,
    n_concepts: int = CONCEPTS,
    seed: int = 0,
    layer: str = "auto",
    pictures: int | None = None,
    pieces: str | None = None,
    dictionary: str | None = None,
    importance: str | None = None,
    crop: int | None = None,
    compare: bool = False,
) -> Concepts:
    """Find the concepts that the model uses for one class, by craft, ace or ice.

    `images` is a folder or a list of pictures, or a data set, on which a `model` of None is a small network.
    `pieces`, `dictionary` and `importance` each replace that part of the method. Activations are kept, so
    another dictionary or number of concepts needs no new pass over the pictures.
    """
    parts_of_method = {"pieces": pieces, "dictionary": dictionary, "importance": importance}
    settings = ConceptSettings.checked(
        target,
        method,
        n_concepts=n_concepts,
        seed=seed,
        layer=layer,
        pictures=pictures,
        crop=crop,
        compare=compare,
        **parts_of_method,
    )
    data, parts = open_images(images, None if model is None else _loaded(model)), KeptParts(Run())
    with Work(data, model, settings).performed(parts) as bank:
        assert isinstance(bank, Bank)
        return Concepts(Lens.of(bank, model or Model.load(str(bank.setting.model_source)), parts.run))


def load_concepts(model: Model, path: str | os.PathLike[str]) -> Concepts:
    """Open a `.concepts` file. It is refused for any other model than the one that it was made with."""
    if not isinstance(path, str | os.PathLike):
        raise WhyscopeError(f"Give the path of a .concepts file, not {type(path).__name__}.")
    with opened_to_read(Path(path)) as file, torch.inference_mode(False):
        return Concepts(Lens.of(bank_file.decode(file, Path(path).name), _loaded(model), Run()))


def load_result(path: str | os.PathLike[str]) -> AnyExplanation:
    """Open a `.whyscope` file. It needs neither the model nor the input."""
    if not isinstance(path, str | os.PathLike):
        raise WhyscopeError(f"Give the path of a .whyscope file, not {type(path).__name__}.")
    return result_file.read(Path(path))


def read_pictures(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Open the paths and PIL images that were given as baselines."""
    read = dict(options)
    for spec in find_method(method).options.specs():
        if spec.name in read and spec.kind == "baseline":
            read[spec.name] = _opened(read[spec.name], spec.choices)
        elif spec.name in read and spec.kind == "baselines":
            several = read[spec.name] if isinstance(read[spec.name], list | tuple) else [read[spec.name]]
            read[spec.name] = [_opened(value, spec.choices) for value in several]
    return read


def _opened(value: Any, fills: tuple[str, ...]) -> Any:
    is_path = isinstance(value, str) and value not in fills and bool(Path(value).suffix)
    return read_photo(value) if is_path or isinstance(value, os.PathLike | Image.Image) else value


def _filling(model: Model, fill: Any, names: Collection[str]) -> Any:
    if isinstance(given := _opened(fill, tuple(names)), Photo):
        return model.network.preprocessing.prepare(given.image).tensor
    if not isinstance(given, str) or given not in names:
        raise WhyscopeError(f"fill must be one of {', '.join(names)} or a picture, not {repr(fill)[:60]}.")
    return given


def limited_run(batch_size: int | None, time_limit: float | None) -> Run:
    if batch_size is not None and not (isinstance(batch_size, numbers.Integral) and batch_size >= 1):
        raise WhyscopeError(f"batch_size must be a whole number of 1 or more, not {batch_size!r}.")
    if time_limit is not None and not (isinstance(time_limit, numbers.Real) and 0 < time_limit < math.inf):
        raise WhyscopeError(f"time_limit must be a number of seconds above 0, not {time_limit!r}.")
    return Run(batch_size=None if batch_size is None else int(batch_size))


def finish(request: Asked[Any, Any, R], run: Run, time_limit: float | None = None) -> R:
    """The last result of a request. The time limit never comes before there is a first one."""
    started, latest = time.monotonic(), None
    try:
        for latest in request.stream(run):  # noqa: B007
            if time_limit is not None:
                run.deadline = started + run.seconds_waited + time_limit
    except Stopped:
        if latest is None:
            raise
    assert latest is not None
    return latest


def _refuse_for(other: str, **given: Any) -> None:
    for name, value in given.items():
        if value is not None:
            raise WhyscopeError(f"{name} is for pictures. Leave it out for {other}.")


def _any(model: object) -> AnyModel:
    if not isinstance(model, AnyModel):
        raise WhyscopeError(
            f"Expected a loaded model, not {type(model).__name__}. Pass it through ws.load_model first."
        )
    return model


def _loaded(model: object) -> Model:
    return of_pictures(_any(model))
