import pytest
import torch
from captum.attr import DeepLift
from torch import nn
from torch.nn import functional as F

from tests.operators.helpers import Formula, explain, row, scrambled


def minimum(x):
    a, b = x.flatten()
    return a - torch.relu(a - b)


def pooled(x):
    return F.max_pool2d(x, (1, 3))


def shares(*args, **options):
    return explain(*args, **options).values.flatten().tolist()


@pytest.mark.parametrize(("rule", "expected"), [("rescale", [0, 1]), ("reveal_cancel", [0.5, 0.5])])
def test_the_papers_minimum(rule, expected):
    assert shares(minimum, row(3, 1), row(0, 0), rule=rule) == pytest.approx(expected)


def test_a_tied_minimum_ignores_the_order_of_its_arguments():
    assert shares(lambda x: torch.minimum(*x.flatten()), row(3, 1), row(0, 0)) == [0, 1]
    assert shares(lambda x: torch.minimum(*x.flatten()), row(1, 3), row(0, 0)) == [1, 0]


@pytest.mark.parametrize(
    "maximum",
    [
        pooled,
        lambda x: F.adaptive_max_pool2d(x, 1),
        lambda x: x.amax((2, 3)),
        lambda x: x.max(-1).values,
        lambda x: x.max(),
        lambda x: -(-x).amin(-1),
        lambda x: torch.maximum(x[..., 0], x[..., 1]),
    ],
)
def test_a_rise_goes_to_the_inputs_winner_and_a_fall_to_the_references(maximum):
    assert shares(maximum, row(5, 1, 0), row(0, 3, 2)) == pytest.approx([2, 0, 0])
    assert shares(maximum, row(2, 1, 0), row(0, 6, 2)) == pytest.approx([0, -4, 0])


def test_a_product_gets_its_shapley_values():
    assert shares(lambda x: x[..., 0] * x[..., 1], row(3, 5), row(1, 2)) == pytest.approx([7, 6])


def test_a_quotient_by_hand():
    def quotient(x):
        return x[..., 0] / x[..., 1]

    assert shares(quotient, row(9, 3), row(1, 1)) == pytest.approx([4, -2])
    assert shares(quotient, row(3, 1), row(1, -1)) == pytest.approx([0, 4])


@pytest.mark.parametrize("activation", [torch.sigmoid, F.gelu, F.silu, F.elu, F.hardswish, F.leaky_relu])
@pytest.mark.parametrize("gap", [0, 5e-7, 1e-5, 1e-3])
def test_large_terms_that_nearly_cancel_keep_their_size(activation, gap):
    def model(x):
        return activation(x[..., 0] - x[..., 1] - 2.5)

    at = torch.tensor(-2.5, requires_grad=True)
    gradient = float(torch.autograd.grad(activation(at), at)[0])
    assert shares(model, row(1 + gap, 1), row(0, 0)) == pytest.approx([gradient, -gradient], rel=2e-3)


def test_batch_norm_followed_by_a_transpose():
    def transposed(x, norm):
        return (norm(x).flatten(2).mT.contiguous() * torch.arange(4.0)).sum(-1)

    model = scrambled(Formula(transposed, nn.BatchNorm2d(4)))
    x, weights = torch.randn(1, 4, 3, 3), torch.randn(9)
    norm = model.parts[0]
    scale = torch.arange(4.0) * norm.weight / (norm.running_var + norm.eps).sqrt()
    expected = x * scale.reshape(4, 1, 1) * weights.reshape(3, 3)
    torch.testing.assert_close(explain(model, x, 0 * x, weights).values, expected)


def test_a_kink_is_seen_at_any_scale():
    assert shares(F.leaky_relu, row(1e-9), row(-3e-9)) == pytest.approx([1.03e-9], rel=1e-5, abs=0)


def test_a_model_that_ignores_its_input_gets_zeros():
    assert shares(lambda x: torch.ones_like(x).sum(), row(3, 1), row(0, 0)) == [0, 0]


@pytest.mark.filterwarnings("ignore:Setting forward, backward hooks")
@pytest.mark.parametrize("activation", [nn.ReLU, nn.Sigmoid, nn.Tanh])
def test_equals_captum_where_captum_is_right(activation):
    convolutions = [nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), activation(), nn.Conv2d(4, 4, 3), activation()]
    head = [nn.AvgPool2d(2), nn.Flatten(), nn.Linear(16, 8), activation(), nn.Linear(8, 3)]
    model = scrambled(nn.Sequential(*convolutions, *head))
    x, reference = 3 * torch.randn(2, 1, 3, 8, 8)
    expected = DeepLift(model).attribute(x.clone().requires_grad_(), reference, target=1).detach()
    values = explain(model, x, reference, torch.eye(3)[1]).values
    torch.testing.assert_close(values, expected, rtol=1e-3, atol=1e-4 * float(expected.abs().max()))


@pytest.mark.parametrize(
    "layer",
    [
        lambda: nn.Softmax(1),
        lambda: nn.LogSoftmax(2),
        lambda: Formula(lambda x: x @ x.mT),
        lambda: Formula(lambda x: x.var(1)),
    ],
)
def test_one_operator_equals_integrated_gradients(layer):
    model = scrambled(Formula(lambda x, part: part(x), layer())).double()
    x, reference = 2 * torch.randn(2, 1, 4, 3, 4, dtype=torch.float64)
    weights = torch.randn_like(model(x)[0])
    line = reference + ((torch.arange(400) + 0.5) / 400).reshape(-1, 1, 1, 1, 1) * (x - reference)
    line.requires_grad_()
    (gradients,) = torch.autograd.grad(sum(model(point)[0] @ weights for point in line), line)
    expected = gradients.mean(0) * (x - reference)
    torch.testing.assert_close(explain(model, x, reference, weights).values, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("norm", "row_size"),
    [
        (lambda x: F.layer_norm(x, [3, 4]), 12),
        (lambda x: F.group_norm(x, 2), 24),
        (F.instance_norm, 12),
    ],
)
def test_a_built_in_norm_equals_one_written_by_hand(norm, row_size):
    def by_hand(x):
        rows = x.reshape(-1, row_size)
        return (rows - rows.mean(1, True)) * torch.rsqrt(rows.var(1, correction=0, keepdim=True) + 1e-5)

    x, weights = torch.randn(1, 4, 3, 4), torch.randn(48)
    for reference in (torch.randn_like(x), 0 * x):
        values = explain(norm, x, reference, weights).values
        torch.testing.assert_close(values, explain(by_hand, x, reference, weights).values)
