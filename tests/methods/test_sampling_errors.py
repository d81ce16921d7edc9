"""A reported sampling error must match how much the map really changes from seed to seed."""

import numpy as np
import pytest
import torch

import whyscope as ws
from explainers.declare.estimate import sampling_error
from tests.methods.helpers import load, picture, tiny_net

SEEDS = 16


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("smoothgrad", {}),
        ("smoothgrad", {"channels": "signed_sum", "samples": 5}),
        ("smoothgrad_squared", {}),
        ("vargrad", {}),
        ("shap", {"algorithm": "gradient", "samples": 40}),
        ("shap", {"algorithm": "kernel"}),
        ("shap", {"algorithm": "kernel", "superpixels": 12, "evaluations": 100}),
        ("shap", {"algorithm": "kernel", "superpixels": 12, "evaluations": 1000}),
        ("lime", {"superpixels": 12, "samples": 300}),
        ("lime", {"superpixels": 30, "samples": 100}),
    ],
    ids=str,
)
def test_the_error_matches_the_spread_over_seeds(name, options):
    model = load(tiny_net())
    results = [ws.explain(model, picture(), name, seed=seed, **options) for seed in range(SEEDS)]
    spread = np.sqrt(np.var([result.values for result in results], axis=0, ddof=1).mean())
    ratios = np.array([result.diagnostics["sampling_error"] for result in results]) / spread
    print(
        f"{name} {options}: reported / real is {ratios.mean():.2f}, {ratios.min():.2f} to {ratios.max():.2f}"
    )
    assert 0.8 < ratios.mean() < 1.3
    assert ratios.min() > 0.5


def test_kernel_shap_has_no_error_once_it_has_scored_every_subset():
    result = ws.explain(load(tiny_net()), picture(), "shap", algorithm="kernel", superpixels=6)
    assert result.diagnostics["samples"] == 2 ** result.diagnostics["superpixels"] - 2
    assert result.diagnostics["sampling_error"] == 0


def test_a_flat_map_has_no_spread_to_measure_its_error_against():
    assert sampling_error(torch.full((16, 24), 0.0137), 0.01, 100)["relative_sampling_error"] == 0


def test_lime_warns_when_it_has_too_few_samples_for_its_superpixels():
    def notes(samples):
        return " ".join(ws.explain(load(tiny_net()), picture(), "lime", samples=samples).notes)

    assert "too few" in notes(60)
    assert "too few" not in notes(200)
