import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import whyscope as ws
from tests.points import networks
from tests.points.networks import WIDTH, built, cloud, load
from whyscope.inputs.shapes import SHAPES, draw_shape
from whyscope.jobs import served


def test_the_sample_model_knows_new_shapes_of_any_size_and_place(sample):
    for name in SHAPES:
        clouds = [name, *(draw_shape(name, seed) * 1000 + 5e6 for seed in (1, 2, 3))]
        assert [ws.predict(sample, one).top(1)[0][1] for one in clouds] == [name] * 4


def test_a_live_module_gives_its_own_probabilities_and_stays_as_it_is():
    network = built(networks.Aligned).train()
    model = ws.load_model(network, kind="points")
    own = network(torch.from_numpy(cloud().T)[None])[0][0].exp()
    np.testing.assert_allclose(ws.predict(model, torch.from_numpy(cloud())).scores, own, 1e-5)
    assert network.training and "numbered" in model.notes[0]


@pytest.mark.filterwarnings("ignore")  # of tracing, which is deprecated
def test_a_traced_module_gives_the_values_of_its_original():
    traced = torch.jit.trace(built(networks.Plain).requires_grad_(), torch.from_numpy(cloud())[None])
    models = ws.load_model(traced, kind="points"), load(networks.Plain)
    values = [ws.explain(model, cloud(), "occlusion", groups=4).values for model in models]
    np.testing.assert_allclose(*values, atol=1e-6)


class EitherWay(nn.Module):
    def forward(self, x):
        return x.flatten(1)[:, :3]


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: load(networks.Fixed), r"\(3, 601, 3\) .* and \(3, 3, 601\) .*fixed number of points"),
        (lambda: load(networks.FixedMean, points=WIDTH), "none can be dropped"),
        (lambda: ws.predict(load(networks.Fixed, points=WIDTH), cloud(41)), "takes 40 points"),
        (lambda: ws.predict(load(networks.Window), cloud(800)), "takes 512 points"),
        (lambda: load(lambda: networks.Window(256)), "6 rows of scores.*fixed number of points"),
        (lambda: load(networks.Squeezed), r"only on a single cloud, as after a squeeze\(\)"),
        (lambda: load(EitherWay), "channels_first=False"),
        (lambda: load(networks.Plain, channels_first=True), r"shape \(3, 3, 601\)"),
        (lambda: load(networks.Plain, labels=["a", "b"]), "3 outputs, but 2 labels"),
        (lambda: load(networks.Plain, input_size=3), "input_size"),
        (lambda: ws.load_model(nn.Linear(3, 3), kind="points"), "for 3 clouds"),
        (lambda: ws.load_model("best.pt", kind="points"), "torch module"),
        (lambda: ws.load_model("points:shapes", labels=["a"]), "takes no keywords"),
        (lambda: ws.load_model("points:shapes", kind="image"), "reads point clouds"),
        (lambda: served.offer(["points:shapes"]), "always on the pages"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(attempt, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        attempt()


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda model: ws.explain(model, "mug", "gradcam"), "not for point clouds. These are: rise"),
        (lambda model: ws.explain(model, "mug", "rise", baseline="blur"), "no option 'baseline'"),
        (lambda model: ws.evaluate(model, "mug", np.arange(1024), metrics="road"), "not for point clouds"),
        (lambda model: ws.evaluate(model, "mug", np.arange(1024), fill="mean"), "Leave it out"),
        (lambda model: ws.evaluate(model, "mug", np.arange(9)), "for each point"),
        (lambda model: ws.evaluate(model, "mug", np.ones(1024)), "ranks no point"),
        (lambda model: ws.evaluate(model, "mug", ws.explain(model, "lamp", "fbi")), "other points"),
        (lambda model: ws.analyse(model, "mug", "lexrank"), "not for point clouds"),
        (lambda model: ws.what_if(model, "mug", np.ones(1024)), "reads point clouds"),
        (lambda model: ws.roar("digits", ["random"], model=model), "reads point clouds"),
        (lambda model: ws.roar("loans", ["random"], model=model), "reads point clouds"),
        (lambda model: ws.find_concepts(model, "digits", 0, "craft"), "reads point clouds"),
        (lambda model: ws.masked_fine_tuning("a.csv", ["random"], model=model), "reads point clouds"),
        (lambda model: ws.generate(model, "a"), "generator of text"),
        (lambda model: ws.probe(model, "a.csv"), "classifier of text"),
        (lambda model: ws.explain_rows(model, None, "shap"), "model of tables"),
        (lambda model: ws.partial_dependence(model, "x"), "model of tables"),
        (lambda model: ws.permutation_importance(model, None), "model of tables"),
        (lambda model: ws.aspect_importance(model, None), "model of tables"),
        (lambda model: ws.triplot(model, None), "model of tables"),
        (lambda model: ws.recourse(model, None), "model of tables"),
    ],
)
def test_what_takes_no_points_says_so(sample, attempt, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        attempt(sample)


def test_the_examples_of_the_docs_run_as_written():
    page, names = Path(__file__).parents[2] / "docs" / "points.md", {}
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8"))), names)
    assert names["result"].labels == ("chair",) and names["own"].labels == ("flat", "round")
