"""Any operation, on a small picture or just beside it."""

import numpy as np
from hypothesis import strategies as st
from pydantic import TypeAdapter

from explainers.editing.operations import Operation

SHAPE = (13, 18)
START = np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8)
parse = TypeAdapter(Operation).validate_python


def _operation(op, **fields):
    return st.fixed_dictionaries({"op": st.just(op), **fields}).map(parse)


_paint = st.sampled_from(["raise", "lower", "erase"])
_points = st.lists(st.tuples(st.integers(-40, 180), st.integers(-40, 140)), min_size=1, max_size=7)
_runs = st.lists(st.tuples(st.integers(0, 260), st.integers(0, 40)), max_size=5)

strokes = _operation(
    "stroke",
    paint=_paint,
    points=_points,
    radius=st.integers(1, 70),
    softness=st.integers(0, 100),
    strength=st.integers(1, 100),
)
lassos = _operation("lasso", paint=_paint, points=_points)
changes = st.one_of(
    strokes,
    lassos,
    _operation("rectangle", paint=_paint, box=st.tuples(*[st.integers(0, 22)] * 4)),
    _operation(
        "cells", paint=_paint, grid=st.integers(1, 16), cells=st.lists(st.integers(0, 60), max_size=9)
    ),
    _operation("superpixels", paint=_paint, runs=_runs),
    _operation("proposal", runs=_runs),
    _operation("threshold", level=st.integers(1, 255)),
    _operation("smooth", radius=st.integers(1, 20)),
    _operation("invert"),
    _operation("reset"),
)
operations = st.one_of(changes, _operation("undo"), _operation("redo"))
