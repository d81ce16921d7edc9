"""The fast forward pass is made once, checked against the model's own, and given up with a note."""

import pytest
import torch
from torch import nn

import whyscope as ws
from explainers.engine import backends, onnx_runtime
from explainers.engine.engine import Engine
from explainers.engine.run import Run
from tests.methods.helpers import assert_same_map, load, picture, seeded

SHAPE = (3, 16, 24)
IMAGES = seeded(torch.randn, 7, *SHAPE)


class Large(nn.Module):
    """Enough weights to be worth exporting, and few enough operators to export quickly."""

    def __init__(self, between=lambda x: x):
        super().__init__()
        self.conv, self.between = nn.Conv2d(3, 4, 3, padding=1), between
        self.head = nn.Linear(4 * 16 * 24, 150)

    def forward(self, x):
        return self.head(self.between(self.conv(x).relu()).flatten(1))


def large(*args):
    return seeded(Large, *args).eval().requires_grad_(False)


def branching(x):
    return x if x.sum() > -1 else -x


class Shelf:
    def __init__(self, graph=None):
        self.graph = graph

    def read(self):
        return self.graph

    def write(self, graph):
        self.graph = graph


@pytest.fixture(scope="module")
def graph():
    return onnx_runtime.export(large(), IMAGES[:2])


@pytest.fixture
def exports(monkeypatch, graph):
    """Counts exports, each of which gives the graph of `large()` whatever the model."""
    calls = []
    monkeypatch.setattr(onnx_runtime, "export", lambda module, examples: calls.append(module) or graph)
    return calls


def backend_of(net, cache=None):
    """The back end that a new engine picks, once it has given the model's own scores."""
    engine, run = Engine(net, SHAPE, 150, torch.device("cpu"), cache=cache), Run(batch_size=3)
    scores = engine.forward_only(len(IMAGES), lambda rows: IMAGES[rows], run)
    assert_same_map(scores.numpy(), net(IMAGES))
    return engine.backend(run)


def doubled():
    net = large()
    net.head.weight *= 2
    return net


def test_a_model_is_exported_once_for_all_engines_that_share_a_cache(exports, graph):
    shelf = Shelf()
    for _ in range(2):
        backend = backend_of(large(), shelf)
        assert (backend.name, backend.note) == ("onnxruntime", "")
    assert len(exports) == 1
    assert shelf.graph == graph


@pytest.mark.parametrize("kept", [0, 0.5], ids=["empty", "cut short"])
def test_a_damaged_graph_is_exported_again(exports, graph, kept):
    shelf = Shelf(graph[: int(kept * len(graph))])
    assert backend_of(large(), shelf).name == "onnxruntime"
    assert shelf.graph == graph


def test_a_stored_graph_of_other_weights_is_replaced(graph):
    shelf = Shelf(graph)
    assert backend_of(doubled(), shelf).name == "onnxruntime"
    assert shelf.graph != graph


def test_an_export_that_disagrees_is_neither_used_nor_stored(exports):
    shelf = Shelf()
    backend = backend_of(doubled(), shelf)
    assert backend.name == "eager, channels-last"
    assert "ONNX Runtime is not used, because its scores differed" in backend.note
    assert shelf.graph is None


def test_a_failed_export_falls_back_and_the_result_says_so():
    model = load(large(branching))
    found = ws.explain(model, picture(), "occlusion", window=0.5)
    expected = ws.explain(load(large(branching), backend="eager"), picture(), "occlusion", window=0.5)
    assert (found.record.backend, expected.record.backend) == ("eager, channels-last", "eager")
    assert any("ONNX Runtime is not used, because the export failed" in note for note in found.notes)
    assert not any("ONNX" in note for note in expected.notes)
    assert_same_map(found.values, expected.values)
    assert model.engine.module.conv.weight.is_contiguous()


def test_a_model_that_refuses_channels_last_runs_as_it_is(exports):
    backend = backend_of(large(lambda x: 2 * x.view(len(x), -1)))
    assert backend.name == "eager"
    assert "ONNX Runtime is not used" in backend.note


def test_only_methods_without_gradients_wait_for_an_export(exports):
    model = load(large())
    assert ws.explain(model, picture(), "gradient").record.backend == "eager"
    assert not exports
    found = ws.explain(model, picture(), "shap", evaluations=40)
    expected = ws.explain(load(large(), backend="eager"), picture(), "shap", evaluations=40)
    assert (found.record.backend, len(exports)) == ("onnxruntime", 1)
    assert_same_map(found.values, expected.values)


class AsInHalf(nn.Module):
    """The CPU has autocast too, which stands in for a GPU's here."""

    def __init__(self, scale):
        super().__init__()
        self.dense, self.scale = seeded(nn.Linear, 24, 5), scale

    def forward(self, x):
        return self.dense(x.mean((1, 2)) * self.scale)


def test_mixed_precision_is_used_only_where_it_agrees_with_float32():
    probes = backends.probe_images(SHAPE, torch.device("cpu"))
    mixed, overflowing = (backends._mixed_precision(AsInHalf(scale), probes) for scale in (1, 1e6))
    assert (mixed.precision, mixed.forward(probes).dtype) == ("mixed float16", torch.float32)
    assert not torch.equal(mixed.forward(probes), AsInHalf(1)(probes))
    assert overflowing.precision == "float32"
    assert "Mixed precision is not used, because its scores differed" in overflowing.note
