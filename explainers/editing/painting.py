"""Applying one operation to a map. `whyscope/ui/editor/painting.js` does the same sums in the same order."""

import itertools
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from explainers.editing import operations as ops
from explainers.editing.operations import EIGHTHS, FULL, Operation
from explainers.features.grid import cell_numbers

Point = tuple[int, int]
Shape = tuple[int, ...]

_COST_OF_A_CALL = 4000  # in pixels: what NumPy spends on a window, however small


def applied(operation: Operation, levels: np.ndarray, start: np.ndarray) -> np.ndarray:
    """A new map. Undo and redo are `History`'s."""
    match operation:
        case ops.Command(op=command):
            return {"invert": FULL - levels, "reset": start}[command]
        case ops.Threshold(level=level):
            return _as_levels(levels >= level)
        case ops.Smooth(radius=radius):
            return _smoothed(levels, radius)
        case ops.Proposal(runs=runs):
            return _as_levels(from_runs(runs, levels.shape))
    goal = start if operation.paint == "erase" else FULL if operation.paint == "raise" else 0
    cover = _cover(operation, levels.shape).astype(np.int32)
    return ((levels * (FULL - cover) + goal * cover + FULL // 2) // FULL).astype(np.uint8)


def cost(operation: Operation, shape: Shape) -> int:
    """About how many pixels it visits, known without visiting them."""
    passes, windows = 2, 0
    if isinstance(operation, ops.Stroke):
        ends = np.array([operation.points[0], *operation.points])
        sides = np.minimum((np.abs(np.diff(ends, axis=0)) + 2 * operation.radius) // EIGHTHS + 1, shape[::-1])
        windows = int((sides.prod(1) + _COST_OF_A_CALL).sum())
    elif isinstance(operation, ops.Lasso):
        ys = np.array(operation.points)[:, 1]
        rows = np.minimum(np.abs(ys - np.roll(ys, 1)) // EIGHTHS + 1, shape[0])
        windows = int((rows * shape[1] + _COST_OF_A_CALL).sum())
    elif isinstance(operation, ops.Smooth):
        passes += operation.radius // 2
    elif isinstance(operation, ops.Superpixels | ops.Proposal):
        windows = 50 * len(operation.runs)
    return passes * shape[0] * shape[1] + windows


def checksum(levels: np.ndarray) -> int:
    """For the browser to compare with its own."""
    return zlib.adler32(levels.tobytes())


def as_runs(inside: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(inside.ravel(), prepend=False, append=False))
    return list(zip(edges[::2].tolist(), (edges[1::2] - edges[::2]).tolist(), strict=True))


def from_runs(runs: Sequence[Sequence[int]], shape: Shape) -> np.ndarray:
    size = shape[0] * shape[1]
    firsts, lengths = np.array(runs, np.int64).reshape(-1, 2).T
    opened, closed = (np.bincount(at.clip(max=size), minlength=size + 1) for at in (firsts, firsts + lengths))
    return ((opened - closed).cumsum()[:size] > 0).reshape(shape)


def _as_levels(inside: np.ndarray) -> np.ndarray:
    return inside * np.uint8(FULL)


def _cover(operation: Operation, shape: Shape) -> np.ndarray:
    if isinstance(operation, ops.Stroke):
        return _brushed(operation, shape)
    inside = np.zeros(shape, bool)
    match operation:
        case ops.Rectangle(box=(left, top, right, bottom)):
            inside[top:bottom, left:right] = True
        case ops.Lasso(points=points):
            inside = _enclosed(points, shape)
        case ops.Cells(grid=grid, cells=cells):
            inside = np.isin(cell_numbers(shape, grid, grid), cells)
        case ops.Superpixels(runs=runs):
            inside = from_runs(runs, shape)
    return _as_levels(inside)


def _centres(size: int) -> np.ndarray:
    return np.arange(size, dtype=np.float64) * EIGHTHS + EIGHTHS // 2


def _between(low: int, high: int) -> slice:
    """The pixels whose centres lie from `low` up to, but not at, `high`."""
    return slice(*(max(-((EIGHTHS // 2 - end) // EIGHTHS), 0) for end in (low, high)))


def _segments(points: Sequence[Point]) -> Iterator[tuple[Point, Point]]:
    return itertools.pairwise([points[0], *points])


def _brushed(stroke: ops.Stroke, shape: Shape) -> np.ndarray:
    """By each pixel's distance to the path, so that going over a place twice in a stroke adds nothing."""
    radius, ys, xs = stroke.radius, _centres(shape[0])[:, None], _centres(shape[1])
    nearest = np.full(shape, np.inf)
    for (ax, ay), (bx, by) in _segments(stroke.points):
        rows = _between(min(ay, by) - radius, max(ay, by) + radius)
        columns = _between(min(ax, bx) - radius, max(ax, bx) + radius)
        px, py, dx, dy = xs[columns] - ax, ys[rows] - ay, bx - ax, by - ay
        along = np.minimum(np.maximum((px * dx + py * dy) / max(dx * dx + dy * dy, 1), 0), 1)
        ex, ey, window = px - along * dx, py - along * dy, nearest[rows, columns]
        np.minimum(window, ex * ex + ey * ey, out=window)
    cover, reached = np.zeros(shape, np.uint8), nearest < radius * radius
    depth = np.minimum((radius - np.sqrt(nearest[reached])) / max(radius * stroke.softness / 100, 1), 1)
    cover[reached] = np.floor(depth * depth * (3 - 2 * depth) * (FULL * stroke.strength / 100) + 0.5)
    return cover


def _enclosed(points: Sequence[Point], shape: Shape) -> np.ndarray:
    """By winding number, so that circling twice leaves no hole."""
    ys, xs, winding = _centres(shape[0])[:, None], _centres(shape[1]), np.zeros(shape, np.int16)
    for (ax, ay), (bx, by) in itertools.pairwise([*points, points[0]]):
        rows, turn = _between(min(ay, by), max(ay, by)), 1 if by > ay else -1
        winding[rows] += turn * (turn * ((xs - ax) * (by - ay) - (ys[rows] - ay) * (bx - ax)) < 0)
    return winding != 0


def _smoothed(levels: np.ndarray, radius: int) -> np.ndarray:
    """A triangular kernel, whose sums are whole numbers."""
    from scipy.ndimage import correlate1d

    kernel, sums = radius + 1.0 - np.abs(np.arange(-radius, radius + 1)), levels.astype(np.float64)
    for axis in (0, 1):
        sums = correlate1d(sums, kernel, axis, mode="nearest")
    return np.floor(sums / (radius + 1) ** 4 + 0.5).astype(np.uint8)
