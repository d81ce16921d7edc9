import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d
from skimage.measure import points_in_poly

import whyscope as ws
from explainers.editing import history, painting
from explainers.editing.history import History
from explainers.editing.levels import as_levels, cell_means, overlap
from tests.editing.strategies import SHAPE, START, changes, operations, parse, strokes

EMPTY = np.zeros(SHAPE, np.uint8)
CENTRES = np.stack(np.meshgrid(np.arange(18) * 8 + 4, np.arange(13) * 8 + 4), -1)


def after(levels, **operation):
    return painting.applied(parse(operation), levels, START)


def test_a_soft_dab_is_full_inside_half_in_the_middle_of_its_fade_and_nothing_outside():
    dab = {"op": "stroke", "points": [(4, 52)], "radius": 64, "softness": 50}
    assert after(EMPTY, **dab, paint="raise", strength=100)[6, :10].tolist() == [255] * 5 + [
        215,
        128,
        40,
        0,
        0,
    ]
    assert after(~EMPTY, **dab, paint="lower", strength=40)[6, 0] == 153
    erased = after(EMPTY, **dab, paint="erase", strength=100)
    assert (erased[6, :5] == START[6, :5]).all() and not erased[:, 8:].any()


@given(strokes)
def test_a_stroke_equals_the_strongest_of_many_dabs_along_its_path(stroke):
    stroke = stroke.model_copy(update={"paint": "raise", "softness": 100, "radius": stroke.radius + 20})
    ends = np.array([stroke.points[0], *stroke.points])
    dabs = np.linspace(ends[:-1], ends[1:], 600).reshape(-1, 2)
    depth = (1 - np.linalg.norm(CENTRES[:, :, None] - dabs, axis=-1).min(-1) / stroke.radius).clip(0)
    expected = (3 * depth**2 - 2 * depth**3) * 2.55 * stroke.strength
    np.testing.assert_allclose(painting.applied(stroke, EMPTY, START), expected, atol=1)


@pytest.mark.parametrize("turns", [1, 2, -1])
def test_a_lasso_fills_its_polygon_however_often_and_whichever_way_it_is_circled(turns):
    corners = [(-11, 9), (131, 1), (61, 47), (150, 113), (17, 83)]
    points = (corners * abs(turns))[:: np.sign(turns)]
    inside = points_in_poly(CENTRES.reshape(-1, 2), corners).reshape(SHAPE)
    np.testing.assert_array_equal(after(EMPTY, op="lasso", paint="raise", points=points), 255 * inside)


def test_rectangles_and_cells_are_not_transposed():
    assert np.argwhere(after(EMPTY, op="rectangle", paint="raise", box=(5, 1, 7, 2))).tolist() == [
        [1, 5],
        [1, 6],
    ]
    top_right = after(EMPTY, op="cells", paint="raise", grid=2, cells=[1])
    assert top_right[:7, 9:].all() and top_right.sum() == 255 * 7 * 9
    assert cell_means(torch.from_numpy(top_right / 255)[None], (2, 2)).tolist() == [[[0, 1], [0, 0]]]


def test_threshold_invert_and_smooth():
    np.testing.assert_array_equal(after(START, op="threshold", level=100) > 0, START >= 100)
    np.testing.assert_array_equal(after(START, op="invert").astype(int) + START, 255)
    expected = np.pad(START, 2, "edge").astype(float)
    for axis in (0, 0, 1, 1):  # two boxes make a triangle
        expected = uniform_filter1d(expected, 3, axis)
    np.testing.assert_allclose(after(START, op="smooth", radius=2), expected[2:-2, 2:-2], atol=0.5)


@given(st.integers(0, 255))
def test_runs_give_their_pixels_back(level):
    inside = level <= START
    np.testing.assert_array_equal(painting.from_runs(painting.as_runs(inside), SHAPE), inside)


@given(st.lists(operations, max_size=25))
def test_history_equals_a_plain_stack_of_maps_live_and_replayed(done):
    live, maps, undone = History(START), [START], []
    for operation in done:
        if operation.op == "undo":
            undone += [maps.pop()] if len(maps) > 1 else []
        elif operation.op == "redo":
            maps += [undone.pop()] if undone else []
        else:
            maps, undone = [*maps, painting.applied(operation, maps[-1], START)], []
        live.extend([operation])
        np.testing.assert_array_equal(live.levels(), maps[-1])
    np.testing.assert_array_equal(History(START, done).levels(), maps[-1])


@given(st.lists(changes, min_size=3, max_size=3))
def test_undo_is_exact_beyond_the_maps_that_are_kept(three):
    long = History(START, three * 40)
    long.levels()
    long.extend([parse({"op": "undo"})] * 118)
    np.testing.assert_array_equal(long.levels(), History(START, three[:2]).levels())


def test_an_edit_past_the_limits_is_refused_before_it_is_drawn(monkeypatch):
    monkeypatch.setattr(history, "applied", None)
    wide = {"paint": "raise", "points": [(0, 0), (8000, 8000)] * 1000, "softness": 0, "strength": 1}
    for too_much in ([parse({"op": "invert"})] * 5001, [parse({"op": "stroke", "radius": 1, **wide})] * 2):
        with pytest.raises(ws.WhyscopeError, match="at most 5,000 operations"):
            History(np.zeros((1000, 1000), np.uint8) if len(too_much) == 2 else START, too_much)


def test_a_methods_values_become_levels():
    values = np.array([[-4.0, 0, 1, 4]])
    assert as_levels(values, raised=False).tolist() == [[0, 0, 64, 255]]
    assert as_levels(values, raised=True).tolist() == [[0, 128, 159, 255]]
    assert not as_levels(-np.abs(values), raised=False).any()


def test_overlap_is_intersection_over_union():
    first, second = np.array([[255, 255, 0, 0], [0, 255, 255, 0]], np.uint8)
    assert (overlap(first, second), overlap(first, first), overlap(first, ~first)) == (1 / 3, 1, 0)
