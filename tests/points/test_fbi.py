import numpy as np
import pytest
import torch

import whyscope as ws
from tests.points import networks
from tests.points.networks import WIDTH, built, cloud, load
from whyscope.charts import captions


@pytest.mark.parametrize(
    ("design", "keywords"),
    [
        (networks.Plain, {}),
        (networks.Mean, {}),
        (networks.Aligned, {}),
        (networks.Graph, {}),
        (networks.TwoLayers, {}),
        (networks.Window, {}),
        (networks.Fixed, {"points": WIDTH}),
    ],
)
@pytest.mark.parametrize("count", [WIDTH, 23])
def test_it_is_the_l1_norm_of_the_features_before_global_pooling(design, keywords, count):
    features = built(design).features(torch.from_numpy(cloud(count))[None])[0]
    result = ws.explain(load(design, **keywords), cloud(count), "fbi")
    np.testing.assert_allclose(result.values, features.abs().sum(1), 1e-5)
    assert result.diagnostics == {"channels": features.shape[1]}


def test_permuting_points_permutes_the_values(sample):
    seen, order = ws.predict(sample, "mug").seen.points, np.random.default_rng(0).permutation(1024)
    values, permuted = (ws.explain(sample, points, "fbi").values for points in (seen, seen[order]))
    np.testing.assert_allclose(permuted, values[order], 1e-4)
    assert not np.allclose(permuted, values, 1e-2)


def test_points_that_the_logits_do_not_depend_on_still_have_a_value(sample):
    network, result = sample.network.module.network, ws.explain(sample, "chair", "fbi")
    x = torch.from_numpy(result.points)[None].requires_grad_()
    critical = np.isin(np.arange(1024), network.each_point(x)[0].argmax(0))
    (gradient,) = torch.autograd.grad(network(x).sum(), x)

    assert critical.sum() <= 128
    torch.testing.assert_close(network(x[:, critical]), network(x), rtol=1e-4, atol=1e-4)
    assert not gradient[0, ~critical].any()
    assert (result.values[~critical] > 0).all()


def test_it_is_the_same_for_every_class_and_says_so(sample):
    one, other = (ws.explain(sample, "lamp", "fbi", target=target) for target in ("lamp", ("mug", "table")))
    np.testing.assert_array_equal(one.values, other.values)
    assert "same for every class" in one.notes[0]
    assert dict(captions.facts(one))["Class"].startswith("any")


def test_once_the_pooling_is_found_it_takes_one_pass():
    model, passes = load(networks.Plain), []
    ws.explain(model, cloud(), "fbi")
    model.engine.module.register_forward_hook(lambda *_: passes.append(1))
    ws.explain(model, cloud(seed=1), "fbi")
    assert len(passes) == 2  # the other is the prediction


def test_a_network_that_pools_only_some_points_is_refused_with_what_fits():
    model = load(networks.Thinned, channels_first=False)
    with pytest.raises(ws.WhyscopeError, match=r"FBI does not fit Thinned: .*pooling.*scores: rise, shap"):
        ws.explain(model, cloud(), "fbi")
    assert ws.explain(model, cloud(), "occlusion").values.any()
