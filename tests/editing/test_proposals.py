import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch import nn

import whyscope as ws
from explainers.editing.search import least_to_change, least_to_keep
from explainers.engine.run import Run
from whyscope.editing.model_meanings import Masked, Weighted
from whyscope.editing.proposals import propose

EVERY_SET = np.array(list(itertools.product([False, True], repeat=8)))


@given(st.lists(st.integers(1, 30), min_size=8, max_size=8), st.integers(-1, 120))
def test_where_evidence_adds_up_the_search_finds_as_few_regions_as_brute_force(weights, needed):
    def leads(sets):
        return sets @ weights - needed - 0.5

    wins, sizes = leads(EVERY_SET) > 0, EVERY_SET.sum(1)
    kept, changed = least_to_keep(leads, 8), least_to_change(leads, 8)
    assert (kept is None, changed is None) == (not wins.any(), wins.all())
    if kept is not None:
        assert leads(kept) > 0 and kept.sum() == sizes[wins].min()
    if changed is not None:
        assert leads(changed) < 0 and changed.sum() == sizes[~wins].max()


@given(st.integers(0, 1000))
def test_on_any_model_the_answer_holds_and_no_region_of_it_can_be_spared(seed):
    table = np.random.default_rng(seed).normal(size=256) + np.where(np.arange(256) == 255, 9, 0)

    def leads(sets):
        return table[sets @ (1 << np.arange(8))]

    kept, changed, flips = least_to_keep(leads, 8), least_to_change(leads, 8), np.eye(8, dtype=bool)
    assert leads(kept) > 0 and (leads(kept ^ flips[kept]) < 0).all()
    assert changed is None or (leads(changed) < 0 and (leads(changed ^ flips[~changed]) > 0).all())


class Brightest(nn.Module):
    def __init__(self):
        super().__init__()
        self.cells = nn.AvgPool2d(8)

    def forward(self, x):
        return 20 * self.cells(x).mean((2, 3))


@pytest.fixture(scope="module")
def spot():
    """A red spot that just outweighs a faint green field."""
    picture = Image.new("RGB", (56, 56), (0, 2, 0))
    picture.paste("red", (40, 8, 48, 16))
    labels = ["red", "green", "blue"]
    model = ws.load_model(
        Brightest(), input_size=56, mean=(0,) * 3, std=(1,) * 3, labels=labels, device="cpu"
    )
    return model, ws.predict(model, picture)


@pytest.mark.parametrize("mode", ["mask", "features"])
def test_both_proposals_find_the_spot(spot, mode):
    meaning = Weighted(*spot, Run()) if mode == "features" else Masked(*spot, "mean", Run(), compiled=False)
    keep, change = (propose(meaning, 0, goal, Run()) for goal in ("keep", "change"))
    assert keep.kept[12, 44] and keep.kept.mean() < 0.06 and "the answer is “red”" in keep.sentence
    assert (
        not change.kept[12, 44] and change.kept.mean() > 0.94 and "the answer is “green”" in change.sentence
    )


def test_a_class_that_cannot_win_gets_words_and_no_region(spot):
    keep, change = (propose(Weighted(*spot, Run()), 2, goal, Run()) for goal in ("keep", "change"))
    assert keep.kept is None and keep.sentence == "No region that was tried makes “blue” the answer."
    assert change.kept is None and "not the answer even with everything kept" in change.sentence
