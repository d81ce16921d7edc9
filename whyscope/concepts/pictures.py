"""Opening what `find_concepts` and the command are given: a data set if it has the model's classes."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from whyscope.evaluation.matching import UnknownClasses, match
from whyscope.inputs.datasets import SAMPLE_SETS, DataSet, open_data
from whyscope.inputs.datasets.assembly import TooFewClasses
from whyscope.inputs.datasets.listing import TABLE_EXTENSIONS, ending
from whyscope.inputs.datasets.unlabelled import open_pictures
from whyscope.model import Model


def open_images(images: Any, model: Model | None, opened: Callable[[Any], DataSet] = open_data) -> DataSet:
    if not isinstance(images, str | os.PathLike):
        return open_pictures(images)
    if model is None or images in SAMPLE_SETS or ending(Path(images).name) in TABLE_EXTENSIONS:
        return opened(images)
    try:
        match(data := opened(images), model.labels, model.name)
    except TooFewClasses:
        return open_pictures(images)
    except UnknownClasses:
        note = "The data's classes are not the model's, so its pictures are taken without their labels."
        return replace(open_pictures(images), notes=(note,))
    return data
