import pytest
import torch
from torch import nn
from torch.nn import functional as F

from explainers.errors import WhyscopeError
from explainers.operators.trace import trace
from tests.operators.helpers import Formula, frozen, scrambled


def network():
    layers = [nn.ReLU(inplace=True), nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True)]
    return scrambled(nn.Sequential(*layers, nn.Flatten(), nn.Linear(16, 2)))


def test_the_graph_has_the_models_logits_and_gradients_and_nothing_in_place():
    model, example = network(), -torch.ones(1, 3, 4, 4)
    graph = trace(model, example)
    x = torch.randn(1, 4, 4, 3).permute(0, 3, 1, 2).requires_grad_()
    logits = graph(x), model(x.clone())
    torch.testing.assert_close(*logits)
    torch.testing.assert_close(*(torch.autograd.grad(each[0, 1], x)[0] for each in logits))
    targets = [node.target for node in graph.graph.nodes if hasattr(node.target, "_schema")]
    assert targets.count(torch.ops.aten.relu.default) == 2
    assert not any(target._schema.is_mutable for target in targets)
    assert (example == -1).all()


def test_the_graph_shares_the_models_weights():
    model = network()
    graph = trace(model, torch.zeros(1, 3, 4, 4))
    assert {p.data_ptr() for p in graph.parameters()} == {p.data_ptr() for p in model.parameters()}


class Stateful(nn.Module):
    def __init__(self, action):
        super().__init__()
        self.action, self.seen = action, None
        self.weight = nn.Parameter(torch.ones(2), requires_grad=False)
        self.register_buffer("count", torch.ones(()))

    def forward(self, x):
        self.seen = x
        self.action(self)
        return x.flatten(1) * self.weight * (2 if self.count > 0 else 3)


def test_a_model_may_store_things_and_branch_on_its_buffers():
    model, x = Stateful(lambda model: None), torch.ones(1, 1, 1, 2)
    assert trace(model, x)(x).tolist() == [[2, 2]]
    assert model.seen is None


@pytest.mark.parametrize(
    "action", [lambda model: model.weight.data.mul_(2), lambda model: model.count.add_(1)]
)
def test_a_model_that_changes_itself_is_refused_and_left_unchanged(action):
    model = Stateful(action)
    with pytest.raises(WhyscopeError, match="changes its own weights"):
        trace(model, torch.ones(1, 1, 1, 2))
    assert (model.weight.tolist(), model.count.item(), model.seen) == ([1, 1], 1, None)


def branch_on_a_written_copy(x):
    copy = torch.zeros(2, 2)
    copy[0] = x[0, 0, 0]
    return x if copy.sum() > -100 else -x


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (branch_on_a_written_copy, "input's values"),
        (lambda x: x if x.sum() > -100 else -x, "input's values"),
        (lambda x: x / x.max().item(), "input's values"),
        (lambda x: x if x.tolist()[0][0][0][0] > -100 else -x, "input's values"),
        (lambda x: torch.from_numpy(x.numpy() ** 2), "input's values"),
        (lambda x: torch.from_dlpack(x.__dlpack__()).clone(), "outside torch"),
        (lambda x: F.dropout(x, training=True), "random numbers"),
        (lambda x: x @ torch.ones(7, 7), "RuntimeError"),
    ],
)
def test_an_untraceable_model_names_the_cause(function, cause):
    with pytest.raises(WhyscopeError, match=cause):
        trace(frozen(Formula(function)), torch.ones(1, 1, 2, 2))
