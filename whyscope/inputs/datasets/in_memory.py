"""A sample whose pictures are one array."""

import hashlib
from dataclasses import dataclass

import numpy as np
from PIL import Image

from whyscope.inputs.datasets.data_set import DataSet
from whyscope.inputs.images import Photo, read_photo


@dataclass(frozen=True)
class _ArrayPictures:
    names: tuple[str, ...]
    pixels: np.ndarray
    regions: np.ndarray | None

    def photo(self, index: int) -> Photo:
        return read_photo(Image.fromarray(self.pixels[index]), self.names[index])

    def region(self, index: int) -> np.ndarray | None:
        return None if self.regions is None else self.regions[index].copy()


def sample_digest(name: str, version: int) -> str:
    return hashlib.sha256(f"sample {name} {version}".encode()).hexdigest()


def from_arrays(
    name: str,
    version: int,
    credit: str,
    pixels: np.ndarray,
    classes: tuple[str, ...],
    labels: np.ndarray,
    *,
    regions: np.ndarray | None = None,
    columns: dict[str, tuple[str, ...]] | None = None,
    held_out: np.ndarray | None = None,
) -> DataSet:
    names = tuple(f"{index:04}.png" for index in range(len(pixels)))
    return DataSet(
        name=name,
        classes=classes,
        names=names,
        labels=labels.astype(np.int64),
        columns=columns or {},
        held_out=held_out,
        skipped=(),
        notes=(),
        credit=credit,
        digest=sample_digest(name, version),
        has_regions=regions is not None,
        _pictures=_ArrayPictures(names, pixels, regions),
    )
