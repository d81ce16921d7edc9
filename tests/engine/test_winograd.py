import onnx
import pytest
import torch
from torch import nn

from explainers.engine import backends, onnx_runtime, winograd
from tests.methods.helpers import seeded


def convolutions(graph):
    return sum(node.op_type == "Conv" for node in onnx.load_from_string(graph).graph.node)


def mixed_layers():
    """Only the first two are plain 3 × 3 convolutions."""
    return nn.Sequential(
        nn.Conv2d(16, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 12, 3, padding=1, bias=False),
        nn.Conv2d(12, 12, 3, padding=1, groups=2),
        nn.Conv2d(12, 12, 3, padding=2, dilation=2),
        nn.Conv2d(12, 12, 3, padding=1, padding_mode="reflect"),
        nn.Conv2d(12, 12, 1),
        nn.Conv2d(12, 12, 3, padding=1, stride=2),
    ).eval()


@pytest.mark.parametrize("size", [(8, 8), (7, 13), (15, 2)])
def test_the_rewritten_graph_gives_torchs_convolution_at_any_size_and_batch(size, monkeypatch):
    monkeypatch.setattr(winograd, "_MOST_COST", float("inf"))
    module, images = seeded(mixed_layers), seeded(torch.randn, 3, 16, *size)
    graph = onnx_runtime.export(module, images[:2])
    rewritten = winograd.rewrite(graph)
    assert (convolutions(graph), convolutions(rewritten)) == (7, 5)
    forward = onnx_runtime.Session(rewritten)
    for batch in (images[:1], images):
        torch.testing.assert_close(forward(batch), module(batch).detach(), rtol=0, atol=1e-5)


def test_layers_too_narrow_to_gain_are_left_alone():
    assert winograd.rewrite(onnx_runtime.export(seeded(mixed_layers), torch.zeros(2, 16, 8, 8))) is None


def test_a_rewrite_that_disagrees_gives_way_to_the_plain_graph(monkeypatch):
    module = seeded(lambda: nn.Sequential(nn.Conv2d(256, 256, 3, padding=1), nn.Flatten()).eval())
    probes = backends.probe_images((256, 8, 8), torch.device("cpu"))
    stored = onnx_runtime.export(module, probes[:2])
    monkeypatch.setattr(onnx_runtime, "export", lambda *_: stored)
    assert backends.fastest(module, probes, None).batch_factor > 1

    right = winograd._tiling

    def mirrored(*size):
        tiling = right(*size)
        tiling.order[:] = tiling.order[::-1].copy()
        return tiling

    monkeypatch.setattr(winograd, "_tiling", mirrored)
    backend = backends.fastest(module, probes, None)
    assert (backend.name, backend.batch_factor) == ("onnxruntime", 1)
    torch.testing.assert_close(backend.forward(probes), module(probes).detach(), rtol=0, atol=1e-4)
