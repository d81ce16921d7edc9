"""Each method against another way to the same numbers: a library used in its plain way, or brute force."""

import itertools
import math

import numpy as np
import pytest
import torch
from captum import attr
from scipy import ndimage, stats
from torch import nn
from torch.nn import functional

import whyscope as ws
from tests.methods.helpers import (
    MEAN,
    SIZE,
    STD,
    Formula,
    as_tensor,
    assert_same_map,
    load,
    picture,
    seeded,
    superpixels,
    tiny_net,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:captum")

TARGET = 2
BASELINE = picture(seed=5)


@pytest.fixture
def x():
    return as_tensor(picture()).requires_grad_()


@pytest.fixture
def net():
    net = tiny_net().eval()
    net.relu.inplace = False  # Captum's hooks would read overwritten outputs
    return net


@pytest.fixture
def plain_net():
    """Linear layers and unshared activations, where Captum's and shap's DeepLIFT are right."""

    def build():
        layers = [nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.AvgPool2d(2), nn.Conv2d(4, 4, 3), nn.Tanh()]
        return nn.Sequential(*layers, nn.Flatten(), nn.Linear(240, 24), nn.ReLU(), nn.Linear(24, 3)).eval()

    return seeded(build)


def explain(net, name, **options):
    return ws.explain(load(net), picture(), name, target=TARGET, **options).values


def enlarged(cells):
    return functional.interpolate(cells[None, None], SIZE, mode="bilinear")[0, 0]


def logits_keeping(net, x, regions, switches):
    with torch.no_grad():
        return net(x * torch.as_tensor(switches).float()[:, regions][:, None]).double()


def test_gradients(net, x):
    (gradient,) = torch.autograd.grad(net(x)[0, TARGET], x)
    assert_same_map(explain(net, "gradient"), gradient[0].abs().amax(0))
    assert_same_map(explain(net, "input_x_gradient"), (gradient * x)[0].sum(0))


def test_integrated_gradients(net, x):
    expected = attr.IntegratedGradients(net).attribute(x, as_tensor(BASELINE), TARGET, n_steps=37)
    assert_same_map(explain(net, "integrated_gradients", baseline=BASELINE, steps=37), expected[0].sum(0))


def test_deeplift(plain_net, x):
    expected = attr.DeepLift(plain_net).attribute(x, as_tensor(BASELINE), TARGET)
    assert_same_map(explain(plain_net, "deeplift", baseline=BASELINE), expected[0].sum(0))


def test_guided_backprop(plain_net, x):
    expected = attr.GuidedBackprop(plain_net).attribute(x, TARGET)
    assert_same_map(explain(plain_net, "guided_backprop", channels="signed_sum"), expected[0].sum(0))


def test_guided_backprop_leaves_a_skip_connection_around_a_relu_alone(x):
    weights = seeded(torch.randn, 3, *SIZE)
    model = load(Formula(lambda x: ((x + x.relu()) * weights).sum((1, 2, 3))))
    found = ws.explain(model, picture(), "guided_backprop", target=0, channels="signed_sum").values
    assert_same_map(found, (weights + weights.relu() * (x[0] > 0)).sum(0))


@pytest.mark.parametrize("output", ["logit", "probability"])
def test_occlusion(net, x, output):
    scores = net if output == "logit" else lambda images: net(images).softmax(1)
    expected = attr.Occlusion(scores).attribute(x, (3, 5, 7), (3, 3, 4), as_tensor(BASELINE), TARGET)
    found = explain(net, "occlusion", window=0.3, overlap=0.4, baseline=BASELINE, output=output)
    assert_same_map(found, expected[0, 0])


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [
        ("smoothgrad", "smoothgrad", {"channels": "signed_sum"}),
        ("smoothgrad_squared", "smoothgrad_sq", {}),
        ("vargrad", "vargrad", {}),
    ],
)
def test_the_smoothgrad_family(net, x, name, kind, options):
    deviation = 0.15 * float(np.ptp(x.detach().numpy()))
    tunnel = attr.NoiseTunnel(attr.Saliency(net))
    expected = seeded(tunnel.attribute, x, kind, 2000, stdevs=deviation, target=TARGET, abs=False)
    result = ws.explain(load(net), picture(), name, target=TARGET, samples=600, **options)
    missed = result.values - expected[0].sum(0).detach().numpy()
    assert (
        np.sqrt(np.mean(missed**2)) < 1.5 * result.diagnostics["sampling_error"] < 0.3 * result.values.std()
    )


def test_gradcam(net, x):
    seen = []
    hook = net.block.register_forward_hook(lambda module, inputs, output: seen.append(output))
    (gradient,) = torch.autograd.grad(net(x)[0, TARGET], seen[0])
    hook.remove()
    cam = (gradient.mean((2, 3), keepdim=True) * seen[0])[0].sum(0).relu()
    assert_same_map(explain(net, "gradcam", layer="block"), enlarged(cam))


def test_layer_attribution(net, x):
    flow = attr.LayerGradientXActivation(net, net.pool).attribute(x, TARGET)
    found = explain(net, "layer", layer="pool", algorithm="activation_x_gradient")
    assert_same_map(found, enlarged(flow[0].sum(0)) / 4)

    conductance = attr.LayerConductance(net, net.pool).attribute(
        x, as_tensor(BASELINE), TARGET, n_steps=24, method="riemann_trapezoid"
    )
    found = explain(net, "layer", layer="pool", baseline=BASELINE, steps=24)
    assert_same_map(found, enlarged(conductance[0].sum(0)) / 4)


def test_neuron_attribution(net, x):
    def firing(images):
        return net.block(net.pool(net.norm(net.stem(images)).relu()))[:, 4].mean((1, 2))

    expected = attr.IntegratedGradients(firing).attribute(x, as_tensor(BASELINE), n_steps=500)
    found = explain(net, "neuron", layer="block", channel=4, baseline=BASELINE, steps=500)
    assert_same_map(found, expected[0].sum(0), tolerance=0.01)


@pytest.mark.parametrize(("evaluations", "tolerance"), [(5000, 1e-4), (1500, 0.05)], ids=["all", "sampled"])
def test_kernel_shap_against_every_subset(net, x, evaluations, tolerance):
    regions = superpixels(load(net), picture(), 12)
    count = int(regions.max()) + 1
    assert 1500 < 2**count < 5000
    subsets = np.array(list(itertools.product([0, 1], repeat=count)))
    scores = logits_keeping(net, x, regions, subsets)[:, TARGET].numpy()
    weights = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    shapley = [
        weights[subsets[kept == 0].sum(1)] @ (scores[kept == 1] - scores[kept == 0]) for kept in subsets.T
    ]
    found = explain(net, "shap", algorithm="kernel", superpixels=12, evaluations=evaluations)
    assert_same_map(np.bincount(regions.flatten(), found.ravel()), shapley, tolerance)


def test_partition_shap_against_every_order_that_keeps_halves_together():
    """Owen values on a 2 × 4 picture, which splits into left and right, then rows, then pixels."""

    def orders(tree):
        if isinstance(tree, int):
            return [[tree]]
        pairs = list(itertools.product(*map(orders, tree)))
        return [a + b for a, b in pairs] + [b + a for a, b in pairs]

    net = seeded(lambda: nn.Sequential(nn.Flatten(), nn.Linear(24, 9), nn.Tanh(), nn.Linear(9, 3)))
    image, owen = picture((2, 4)), np.zeros(8)
    allowed = orders((((0, 1), (4, 5)), ((2, 3), (6, 7))))
    for order in allowed:
        switches = np.tri(9, 8, -1)[:, np.argsort(order)]
        scores = logits_keeping(net, as_tensor(image), torch.arange(8).view(2, 4), switches)[:, TARGET]
        owen[order] += scores.diff().numpy() / len(allowed)
    assert_same_map(ws.explain(load(net, (2, 4)), image, "shap", target=TARGET).values, owen.reshape(2, 4))


def test_partition_shap_against_the_packages_image_masker(net):
    import shap

    def logit(pictures):
        with torch.no_grad():
            return net(torch.tensor(pictures, dtype=torch.float32).permute(0, 3, 1, 2))[:, TARGET].numpy()

    image = picture((32, 32))
    pixels = as_tensor(image).permute(0, 2, 3, 1).double().numpy()
    explainer = shap.PartitionExplainer(logit, shap.maskers.Image(np.zeros((32, 32, 3))))
    expected = explainer(pixels, max_evals=200, batch_size=10, silent=True).values[0].sum(-1)
    found = ws.explain(load(net, (32, 32)), image, "shap", target=TARGET, evaluations=200).values
    assert_same_map(found, expected)


def test_deep_shap(plain_net, x):
    backgrounds = [picture(seed=seed) for seed in (1, 2, 3)]
    expected = attr.DeepLiftShap(plain_net).attribute(x, torch.cat(list(map(as_tensor, backgrounds))), TARGET)
    assert_same_map(explain(plain_net, "shap", algorithm="deep", backgrounds=backgrounds), expected[0].sum(0))


def test_gradient_shap_tends_to_the_mean_of_integrated_gradients(net, x):
    backgrounds = [picture(seed=seed) for seed in (1, 2)]
    paths = [attr.IntegratedGradients(net).attribute(x, as_tensor(each), TARGET) for each in backgrounds]
    found = explain(net, "shap", algorithm="gradient", backgrounds=backgrounds, samples=800)
    assert_same_map(found, torch.cat(paths).mean(0).sum(0), tolerance=0.08)


def test_lime_against_a_ridge_regression(net, x):
    from sklearn.linear_model import Ridge
    from sklearn.metrics.pairwise import cosine_distances

    regions = superpixels(load(net), picture(), 20)
    draws = torch.rand(300, int(regions.max()) + 1, generator=torch.Generator().manual_seed(7))
    switches = (draws < 0.5).double().numpy()
    scores = logits_keeping(net, x, regions, switches).softmax(1)[:, TARGET].numpy()
    closeness = np.sqrt(
        np.exp(-(cosine_distances(switches, np.ones_like(switches[:1]))[:, 0] ** 2) / 0.25**2)
    )
    ridge = Ridge().fit(switches, scores, closeness)

    result = ws.explain(load(net), picture(), "lime", target=TARGET, superpixels=20, samples=300, seed=7)
    assert_same_map(result.values, ridge.coef_[regions])
    assert result.diagnostics["fit"] == pytest.approx(ridge.score(switches, scores, closeness), abs=1e-4)


def test_edges(net):
    grey = np.asarray(picture()).mean(-1) / 255
    slopes = [ndimage.sobel(grey, axis, mode="nearest") / 8 for axis in (0, 1)]
    assert_same_map(explain(net, "edges"), np.hypot(*slopes))


def test_centre(net):
    rows, columns = (stats.norm.pdf(np.arange(side), (side - 1) / 2, side / 4) * side / 4 for side in SIZE)
    assert_same_map(explain(net, "centre"), 2 * np.pi * np.outer(rows, columns))


def test_the_blur_baseline(net, x):
    blurred = ndimage.gaussian_filter(np.asarray(picture()) / 255, (1.92, 1.92, 0), mode="nearest", radius=6)
    reference = torch.tensor((blurred - MEAN) / STD, dtype=torch.float32).permute(2, 0, 1)[None]
    expected = attr.IntegratedGradients(net).attribute(x, reference, TARGET, n_steps=8)
    assert_same_map(explain(net, "integrated_gradients", baseline="blur", steps=8), expected[0].sum(0))
