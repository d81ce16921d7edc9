"""A picture cut into a grid."""

import numpy as np


def cell_numbers(shape: tuple[int, ...], rows: int, columns: int) -> np.ndarray:
    """Each pixel's cell, numbered row by row."""
    row, column = np.arange(shape[0]) * rows // shape[0], np.arange(shape[1]) * columns // shape[1]
    return row[:, None] * columns + column
