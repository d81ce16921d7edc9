"""The handwritten digits that come with scikit-learn."""

import functools

import numpy as np

from whyscope.inputs.datasets.data_set import DataSet
from whyscope.inputs.datasets.in_memory import from_arrays

VERSION = 1

_CREDIT = (
    "Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak. "
    "UCI Machine Learning Repository, CC BY 4.0."
)


@functools.cache
def digits() -> DataSet:
    from sklearn.datasets import load_digits

    loaded = load_digits()
    pixels = np.rint(loaded.images * (255 / 16)).astype(np.uint8)
    return from_arrays("digits", VERSION, _CREDIT, pixels, tuple("0123456789"), loaded.target)
