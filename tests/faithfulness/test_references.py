"""Each metric beside Captum's, or beside a slow version written from its definition."""

import numpy as np
import pytest
import torch
from captum.attr import Saliency
from captum.metrics import infidelity, sensitivity_max
from scipy import ndimage, stats

import whyscope as ws
from explainers.engine.run import Run
from explainers.faithfulness.correlation import standard_ranks
from explainers.faithfulness.declare import Trial
from explainers.faithfulness.metrics.fidelity import squares, subsets
from explainers.features.imputation import impute
from explainers.game import Target
from tests.faithfulness import toys
from tests.methods.helpers import SIZE, as_tensor, load, picture, tiny_net

TARGET = 2
VALUES = np.random.default_rng(0).normal(size=SIZE)
X = as_tensor(picture())


@pytest.fixture(scope="module")
def net():
    return tiny_net().eval()


@pytest.fixture(scope="module")
def model(net):
    return load(net)


def judged(model, metric, values=VALUES, **keywords):
    return ws.evaluate(model, picture(), values, target=TARGET, metrics=[metric], **keywords)[metric]


def pixel_by_pixel(net, start, end):
    current, curve = start.clone(), [toys.probability(net, start, TARGET)]
    for done, place in enumerate(np.argsort(-VALUES, axis=None), 1):
        row, column = divmod(place, SIZE[1])
        current[0, :, row, column] = end[0, :, row, column]
        if done % (VALUES.size // 16) == 0:
            curve.append(toys.probability(net, current, TARGET))
    return curve


def removals(model, kind):
    game = model.game(ws.predict(model, picture()).seen, Target(TARGET), Run(), 0)
    return kind(Trial(game, torch.zeros(4)))(slice(None))


@pytest.mark.parametrize(("fill", "level"), [("black", 0), ("white", 1)])
def test_deletion_changes_all_channels_of_a_pixel_together(net, model, fill, level):
    expected = pixel_by_pixel(net, X, toys.colour(level).expand_as(X))
    np.testing.assert_allclose(judged(model, "deletion", fill=fill).curve, expected, rtol=1e-4)


def test_insertion_starts_from_the_papers_blur(net, model):
    blurred = ndimage.gaussian_filter(X.numpy(), 5, mode="nearest", radius=5, axes=(2, 3))
    expected = pixel_by_pixel(net, torch.from_numpy(blurred), X)
    np.testing.assert_allclose(judged(model, "insertion").curve, expected, rtol=1e-4)


def test_a_picture_can_be_the_fill(net, model):
    expected = pixel_by_pixel(net, X, as_tensor(picture(seed=5)))
    np.testing.assert_allclose(judged(model, "deletion", fill=picture(seed=5)).curve, expected, rtol=1e-4)


def relaxed(x, holes):
    """Replaces each hole by its neighbours' weighted mean until nothing moves."""
    kernel = np.array([[1, 2, 1], [2, 0, 2], [1, 2, 1]], float)
    weight, values = ndimage.convolve(np.ones(holes.shape), kernel, mode="constant"), x.double().numpy()
    for _ in range(1500):
        values = np.where(holes, ndimage.convolve(values, kernel[None], mode="constant") / weight, values)
    return torch.from_numpy(values).float()


def test_roads_fill_is_where_relaxation_ends():
    holes = VALUES > -0.8
    torch.testing.assert_close(impute(X[0], torch.from_numpy(holes)), relaxed(X[0], holes), atol=1e-5, rtol=0)


@pytest.mark.parametrize(("metric", "sign"), [("road", 1), ("road_least_first", -1)])
def test_road_scores_the_filled_pictures(net, model, metric, sign):
    ranks, expected = stats.rankdata(-sign * VALUES).reshape(SIZE), []
    noise = 0.01 * torch.randn(X[0].shape, generator=torch.Generator().manual_seed(0))
    for share in (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9):
        holes = ranks <= round(share * VALUES.size)
        filled = relaxed(X[0], holes) + noise * torch.from_numpy(holes)
        expected.append(toys.probability(net, filled[None], TARGET))
    found = judged(model, metric)
    np.testing.assert_allclose(found.curve[1:], expected, rtol=1e-4)
    assert found.value == pytest.approx(np.mean(expected), rel=1e-4)


def test_infidelity_is_captums_over_the_mean_squared_fall(net, model):
    values, removed = ws.explain(model, picture(), "deeplift", target=TARGET).values, removals(model, squares)
    changes = removed[:, None].float().expand(-1, 3, -1, -1)
    with torch.no_grad():
        falls = net(X)[:, TARGET] - net(X * (1 - changes))[:, TARGET]
    spread = torch.from_numpy(values).expand(1, 3, *SIZE) / 3
    captums = infidelity(
        net,
        lambda x: (changes, x * (1 - changes)),
        X,
        spread,
        n_perturb_samples=200,
        target=TARGET,
        normalize=True,
    )
    assert judged(model, "infidelity", values).value == pytest.approx(
        float(captums / falls.square().mean()), rel=1e-3
    )


def test_mu_fidelity_is_pearsons_correlation(net, model):
    removed = removals(model, subsets)
    with torch.no_grad():
        falls = net(X)[:, TARGET] - net(X * ~removed[:, None])[:, TARGET]
    sums = [VALUES[one.numpy()].sum() for one in removed]
    assert removed.float().mean() == pytest.approx(0.2, abs=0.01)
    assert judged(model, "mu_fidelity").value == pytest.approx(
        stats.pearsonr(sums, falls).statistic, abs=1e-4
    )


def test_sensitivity_is_captums_on_the_same_nudges(net, model):
    generator, nudges = torch.Generator().manual_seed(0), []
    for _ in range(10):
        nudges.append(0.02 * (2 * torch.rand(X[0].shape, generator=generator) - 1))
        torch.randint(2**31, (), generator=generator)  # the seed of the map that follows

    def explain(inputs):
        x = inputs[0] if isinstance(inputs, tuple) else inputs
        return (Saliency(net).attribute(x.detach().requires_grad_(), target=TARGET).amax(1),)

    captums = sensitivity_max(explain, X, lambda x: x + torch.stack(nudges))
    found = judged(model, "sensitivity", ws.explain(model, picture(), "gradient", target=TARGET))
    assert found.value == pytest.approx(float(captums), rel=1e-3)


def test_the_rank_correlation_is_scipys_with_ties():
    first, second = (torch.from_numpy(np.round(values)) for values in (VALUES, VALUES**3 + VALUES[::-1]))
    found = float((standard_ranks(first) * standard_ranks(second)).sum())
    assert found == pytest.approx(stats.spearmanr(first.ravel(), second.ravel()).statistic)
