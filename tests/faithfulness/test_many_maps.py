import numpy as np
import pytest
import torch

import whyscope as ws
from explainers.engine.run import Run
from explainers.faithfulness.many_maps import sharing_groups
from tests.methods.helpers import Formula, Passes, as_tensor, assert_same_map, load, picture, tiny_net

FAMILY = ("smoothgrad", "smoothgrad_squared", "vargrad")
PICTURES = [picture(seed=seed) for seed in range(3)]
INPUTS, TARGETS = torch.cat(list(map(as_tensor, PICTURES))), torch.tensor([2, 0, 3])


@pytest.mark.parametrize(
    "name", ["gradient", "input_x_gradient", "integrated_gradients", "gradcam", "deeplift"]
)
def test_a_batch_gives_each_pictures_own_map(name):
    model = load(tiny_net())
    (found,) = model.explainable.maps((name,), INPUTS, TARGETS, 0, Run())
    for values, image, target in zip(found, PICTURES, TARGETS, strict=True):
        assert_same_map(values.numpy(), ws.explain(model, image, name, target=int(target)).values, 2e-3)


def test_the_family_has_its_known_answers_on_half_the_squared_length():
    model = load(Formula(lambda x: x.square().sum((1, 2, 3)) / 2))
    mean, squared, variance = model.explainable.maps(
        FAMILY, INPUTS, torch.zeros(3, dtype=torch.long), 0, Run()
    )
    noise = 0.15 * (INPUTS.amax((1, 2, 3)) - INPUTS.amin((1, 2, 3)))
    np.testing.assert_allclose(variance.mean((1, 2)), 3 * noise**2 * 49 / 50, rtol=0.03)
    np.testing.assert_allclose((squared - INPUTS.square().sum(1)).mean((1, 2)), 3 * noise**2, rtol=0.1)
    assert (mean - INPUTS.abs().amax(1)).abs().mean() < 0.12


def test_the_family_shares_its_samples():
    model = load(tiny_net())
    assert sharing_groups(["vargrad", "rise", "smoothgrad"]) == [("rise",), ("vargrad", "smoothgrad")]
    with Passes() as passes:
        together = model.explainable.maps(FAMILY, INPUTS, TARGETS, 7, Run())
    assert sum(passes.sizes) == 50 * len(INPUTS)
    assert torch.equal(together[2], model.explainable.maps(("vargrad",), INPUTS, TARGETS, 7, Run())[0])
