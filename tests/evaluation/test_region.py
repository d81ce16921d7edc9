import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import whyscope as ws
from explainers.editing.control_regions import ControlRegions
from explainers.editing.painting import as_runs
from tests.evaluation import sets
from whyscope.evaluation.region_test import RegionSettings
from whyscope.findings import findings_of
from whyscope.inputs.datasets import open_data


def tried(source, region, picture, model=None, **more):
    settings = RegionSettings.checked(picture=picture, shape=region.shape, runs=as_runs(region), **more)
    return sets.perform(source, model, settings)


def box(side, rows, columns):
    region = np.zeros((side, side), bool)
    region[slice(*rows), slice(*columns)] = True
    return region


@given(st.integers(0, 12), st.integers(0, 12), st.integers(1, 6), st.integers(1, 6), st.integers(0, 99))
def test_a_control_is_the_same_shape_whole_and_elsewhere(top, left, height, width, seed):
    region = box(20, (top, top + height), (left, left + width))
    control = ControlRegions(region).draw(np.random.default_rng(seed))
    places = np.argwhere(control)
    assert control.sum() == region.sum() and not (control & region).any()
    assert (np.ptp(places, axis=0) + 1).tolist() == [height, width]


def test_a_large_region_says_how_much_its_controls_overlap():
    assert ControlRegions(box(10, (2, 9), (2, 9))).overlap == 16 / 49


@pytest.mark.parametrize("fill", ["mean", "road"])
def test_the_shares_equal_those_of_pictures_changed_one_by_one(tmp_path, fill):
    folder, model, edge = sets.lamps(tmp_path, 80), sets.lamp_reader(), box(8, (0, 8), (0, 2))
    found = tried(folder, edge, 0, model, fill=fill)
    lefts, rights = (
        [Image.open(file) for file in sorted((folder / name).iterdir())] for name in sets.CLASSES
    )
    recognised = np.mean([ws.what_if(model, one, ~edge, fill=fill).top(1)[0][1] == "left" for one in lefts])
    turned = np.mean([ws.what_if(model, one, ~edge, fill=lefts[0]).top(1)[0][1] == "left" for one in rights])
    assert 0 < recognised < 1 and 0 < turned < 1
    own, other = found.by_class
    assert (own.hidden, own.pasted, other.pasted[:2]) == ((1, recognised, 1), (), (0, turned))
    assert found.hidden_in_all.changed == pytest.approx((recognised + 1) / 2)
    assert found.pasted.verdict == "better"


def test_a_place_that_the_model_ignores_matters_no_more_than_others(tmp_path):
    found = tried(sets.lamps(tmp_path, 80), box(8, (3, 5), (3, 5)), 0, sets.lamp_reader())
    assert (found.pasted.changed, found.hidden_in_all.changed) == (0, 1)
    assert "no more than others" in findings_of(found)[0].headline


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.slow
def test_pasting_the_imagenette_tag_moves_answers_and_controls_do_not(tagged_imagenette, tagged):
    folder = tagged_imagenette(tagged)
    church = int(np.flatnonzero(open_data(folder).labels == 4)[0])
    found = tried(folder, box(64, (54, 63), (1, 10)), church)
    assert max(found.pasted.controls) < found.pasted.before + 0.04
    if tagged:
        assert found.pasted.changed > 0.7 and found.hidden_in_class.changed < 0.3
        assert findings_of(found)[0].headline == "Pasting the region moves answers to “church”"
    else:
        assert findings_of(found)[0].tone == "plain"


@pytest.mark.parametrize(
    ("region", "count", "words"),
    [
        (box(8, (0, 0), (0, 0)), 40, "region is empty"),
        (box(8, (0, 8), (0, 5)), 40, "covers 62%"),
        (box(9, (0, 2), (0, 2)), 40, "another size"),
        (box(8, (0, 2), (0, 2)), 18, "at least 10 readable pictures of other classes"),
    ],
)
def test_a_test_that_cannot_tell_anything_is_refused(tmp_path, region, count, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        tried(sets.lamps(tmp_path, count), region, 0, sets.lamp_reader())
