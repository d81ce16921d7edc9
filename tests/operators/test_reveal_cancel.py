import pytest
import torch
from torch import nn

from explainers.errors import WhyscopeError
from explainers.operators.deeplift import why_unsupported
from explainers.operators.trace import trace
from tests.operators.helpers import Formula, explain, frozen, row, scrambled


def naive(layers, x, reference, weights):
    """The paper, a neuron at a time. A layer is (affine function, activation, whether it reveals)."""
    passes = []
    for affine, f, reveals in layers:
        matrix = torch.autograd.functional.jacobian(affine, x)
        passes.append((matrix, x - reference, affine(reference), f, reveals))
        x, reference = f(affine(x)), f(affine(reference))

    multipliers = weights
    for matrix, change, starts, f, reveals in reversed(passes):
        below = torch.zeros_like(change)
        for w, z, above in zip(matrix, starts, multipliers, strict=True):
            terms = w * change
            # A side with no terms takes the limit of a vanishing one.
            plus, minus = terms[terms > 0].sum() + 1e-9, terms[terms < 0].sum() - 2e-9
            if reveals:
                m_plus = (f(z + plus) - f(z) + f(z + minus + plus) - f(z + minus)) / 2 / plus
                m_minus = (f(z + minus) - f(z) + f(z + plus + minus) - f(z + plus)) / 2 / minus
            else:
                m_plus = m_minus = (f(z + plus + minus) - f(z)) / (plus + minus)
            below += above * w * ((terms > 0) * m_plus + (terms < 0) * m_minus)
            below += above * w * (terms == 0) * (m_plus + m_minus) / 2
        multipliers = below
    return multipliers * passes[0][1]


def flat(layer, *shape):
    return lambda values: layer(values.reshape(1, *shape)).flatten()


def assert_equals_the_paper(model, layers):
    x, reference = torch.randn(2, 1, 2, 4, 4, dtype=torch.float64)
    weights = torch.tensor([1.0, -1.0, 0.0], dtype=torch.float64)
    expected = naive(layers, x.flatten(), reference.flatten(), weights).reshape(x.shape)
    values = explain(model, x, reference, weights, "reveal_cancel").values
    torch.testing.assert_close(values, expected, rtol=1e-4, atol=1e-6)
    assert not torch.allclose(values, explain(model, x, reference, weights).values, rtol=1e-2)


@pytest.mark.parametrize("f", [nn.ReLU(), nn.Tanh(), nn.GELU()], ids=str)
def test_a_dense_head_reveals_and_the_convolution_rescales(f):
    conv, first, last = nn.Conv2d(2, 3, 3), nn.Linear(12, 9), nn.Linear(8, 3)
    second = nn.Sequential(nn.Linear(9, 8, bias=False), nn.BatchNorm1d(8))
    model = scrambled(nn.Sequential(conv, f, nn.Flatten(), first, f, second, f, last)).double()
    hidden = [(flat(conv, 2, 4, 4), f, False), (first, f, True), (flat(second, 9), f, True)]
    assert_equals_the_paper(model, [*hidden, (last, nn.Identity(), False)])


def test_without_a_dense_head_the_last_residual_block_reveals():
    def merge(both, branch):
        return branch(both[:, :3]) - 0.5 * both[:, 3:]

    def network(x, stem, branch, head):
        return head(merge(stem(x).relu(), branch).relu())

    stem = nn.Conv2d(2, 6, 3, padding=1)
    branch = nn.Sequential(nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3))
    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 3))
    model = scrambled(Formula(network, stem, branch, head)).double()
    layers = [
        (flat(stem, 2, 4, 4), torch.relu, False),
        (flat(lambda both: merge(both, branch), 6, 4, 4), torch.relu, True),
        (flat(head, 3, 4, 4), nn.Identity(), False),
    ]
    assert_equals_the_paper(model, layers)


@pytest.mark.parametrize(
    "layers",
    [[nn.Linear(4, 4)], [nn.ReLU(), nn.Linear(4, 4)], [nn.Linear(4, 4), nn.GELU(), nn.LayerNorm(4)]],
)
def test_says_where_it_does_not_apply(layers):
    model, x = frozen(nn.Sequential(nn.Flatten(), *layers)), torch.randn(1, 1, 2, 2)
    assert why_unsupported(trace(model, x), "rescale") is None
    with pytest.raises(WhyscopeError, match="RevealCancel is not defined"):
        explain(model, x, 0 * x, torch.ones(4), "reveal_cancel")


def test_refuses_contributions_that_outgrow_float32():
    def with_a_dead_unit(x):
        a, b = x.flatten()
        return a + 1e10 * torch.relu(a - b)

    x, reference = row(3.1, 3.3), row(0, 0)
    assert explain(with_a_dead_unit, x, reference).values.flatten().tolist() == pytest.approx([3.1, 0])
    with pytest.raises(WhyscopeError, match="too large"):
        explain(with_a_dead_unit, x, reference, rule="reveal_cancel")
