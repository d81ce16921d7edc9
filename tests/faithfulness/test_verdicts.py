from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import whyscope as ws
from explainers.faithfulness.candidates import Candidates, ranks_of
from explainers.faithfulness.declare import metrics
from explainers.faithfulness.verdict import paired_verdict, standing
from tests.faithfulness import toys
from tests.methods.helpers import SIZE, Formula, load, picture, tiny_net

# ROAD's fill hides little of what a model with random weights reads, so it has a toy of its own.
EXACT = ["deletion", "insertion", "comprehensiveness", "sufficiency", "infidelity", "mu_fidelity"]


@pytest.mark.parametrize("name", EXACT)
def test_a_true_map_is_better_and_its_inverse_worse(name):
    model, image, truth = toys.linear()
    true, inverse = (
        ws.evaluate(model, image, values, target=0, metrics=[name], fill="mean")[name]
        for values in (truth, -truth)
    )
    assert (true.verdict, true.beaten, inverse.verdict, inverse.beaten) == ("better", 19, "worse", 0)


@pytest.mark.parametrize("name", ["road", "road_least_first"])
def test_road_calls_a_true_map_better_and_its_inverse_worse(name):
    lit = np.random.default_rng(0).random((24, 24)) < 0.25
    model, _ = toys.adding(np.where(lit, 0.02, 0))
    image = Image.fromarray(lit.astype(np.uint8) * 255)
    found = [
        ws.evaluate(model, image, sign * lit, target=0, metrics=[name])[name].verdict for sign in (1, -1)
    ]
    assert found == ["better", "worse"]


def test_of_1000_random_maps_of_mixed_smoothness_at_most_7_percent_are_better():
    """The model reads the middle most, as on photos, which is where a biased test would show."""
    rows, columns = (torch.linspace(-1, 1, side) for side in SIZE)
    middle = torch.exp(-4 * (rows[:, None] ** 2 + columns**2))
    model, image = load(Formula(lambda x: (x.abs() * middle).mean((1, 2, 3)) * 30 - 2)), picture()
    generator, verdicts = np.random.default_rng(0), Counter()
    for seed in range(1000):
        values = ndimage.gaussian_filter(generator.normal(size=SIZE), (0, 0.7, 1.5, 3, 6)[seed % 5])
        verdicts[
            ws.evaluate(model, image, values, target=0, metrics=["deletion"], seed=seed)["deletion"].verdict
        ] += 1
    assert 25 <= verdicts["better"] <= 70
    assert 25 <= verdicts["worse"] <= 70


@pytest.mark.parametrize("name", [name for name, m in metrics().items() if m.aspect == "faithfulness"])
def test_no_map_is_better_or_worse_for_a_model_that_ignores_the_picture(name):
    model = load(Formula(lambda x: x.sum((1, 2, 3)) * 0 + 1))
    score = ws.evaluate(model, picture(), toys.linear()[2], metrics=[name])[name]
    assert (score.verdict, score.beaten) == ("inconclusive", 0)
    assert "ties with 19" in repr(score)


def test_a_fill_that_leaves_the_class_readable_is_pointed_out():
    model, image = toys.adding(np.linspace(0, 0.2, 64).reshape(8, 8))
    found = ws.evaluate(model, image, np.arange(64).reshape(8, 8), target=0)
    assert found["deletion"].notes == ()
    assert "within 0.02, so their order says little" in found["insertion"].notes[0]


def test_a_map_with_too_few_distinct_controls_says_so():
    board = np.indices(SIZE).sum(0) % 2
    score = ws.evaluate(load(tiny_net()), picture(), board, metrics=["deletion"])["deletion"]
    assert (len(score.controls), score.verdict) == (1, "inconclusive")
    assert "only 1 other" in score.notes[-1]


@given(st.integers(2, 9), st.integers(2, 9), st.integers(0, 2**32 - 1))
def test_controls_are_distinct_and_keep_every_value(height, width, seed):
    values = torch.rand(height, width, generator=torch.Generator().manual_seed(seed))
    found = Candidates.of(values, "signed", seed)
    assert len(found.values.flatten(1).unique(dim=0)) == len(found) <= 20
    assert (found.values.flatten(1).sort().values == values.flatten().sort().values).all()
    assert torch.equal(found.ranks.flatten(1).argsort(1), found.values.flatten(1).argsort(1, descending=True))


def test_small_shifts_are_drawn_as_often_as_large_ones():
    moves = [
        move for seed in range(200) for move in Candidates.of(torch.rand(8, 8), "signed", seed).moves[1:]
    ]
    for counts, kinds in ((Counter(m.down for m in moves), 8), (Counter(m.flips for m in moves), 4)):
        assert len(counts) == kinds
        assert max(counts.values()) < 1.3 * min(counts.values())


def test_ties_favour_no_part_of_the_picture():
    ranks = ranks_of(torch.zeros(200, 6, 6), torch.Generator().manual_seed(0)).float().mean(0)
    assert (ranks - 17.5).abs().max() < 3


def test_one_control_as_good_as_the_map_spoils_the_verdict():
    controls = np.array([0.5] * 18 + [0.2 + 1e-9])
    assert standing(0.2, controls, lower_is_better=True).beaten == 18
    assert standing(0.2, controls, lower_is_better=True).verdict == "inconclusive"
    assert standing(1e-12, controls * 1e-10, lower_is_better=True).verdict == "better"


@pytest.mark.parametrize("count", [10, 30])
def test_a_data_sets_verdict_is_seldom_wrong_without_a_lead(count):
    generator = np.random.default_rng(0)
    verdicts = Counter(paired_verdict(generator.laplace(size=count), seed)[1] for seed in range(400))
    assert verdicts["better"] <= 20
    assert verdicts["worse"] <= 20


def test_a_data_sets_verdict_needs_ten_inputs_and_a_lead_that_shows():
    lead = np.linspace(0.1, 0.3, 10)
    assert paired_verdict(lead / 100, 0)[1] == "inconclusive"
    assert [paired_verdict(one, 0)[1] for one in (lead, -lead, lead[:9])] == [
        "better",
        "worse",
        "inconclusive",
    ]
