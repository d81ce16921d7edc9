"""Each kind of operator either adds up or is refused by name."""

import gc

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from explainers.errors import WhyscopeError
from explainers.operators.deeplift import contributions, why_unsupported
from explainers.operators.trace import trace
from tests.operators.helpers import Formula, explain, frozen, logit_change, row, scrambled

SHAPE = (1, 4, 4, 4)


class Swish(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * x.sigmoid()


def overwrite(x):
    y = x.tanh()
    y[:, 1] = y[:, 0] * y[:, 2]
    y[:, 2:].relu_()
    y[..., 0] = 0
    return y


def edited_weight(x, dense):
    weight = dense.weight.clone()
    weight[1].zero_()
    weight[2] = x[0, 0, 0]
    return x @ weight


def causal_mask(x):
    return torch.ones(4, 4, dtype=torch.bool, device=x.device).tril(-1)  # the first row sees nothing


def self_attention(x, layer):
    tokens = x[0].reshape(1, 16, 4)
    return layer(tokens, tokens, tokens, need_weights=False)[0]


def block(function, *parts):
    return lambda: Formula(function, *(part() for part in parts))


def layer(kind, *args, **options):
    return block(lambda x, part: part(x), lambda: kind(*args, **options))


ACTIVATIONS = (
    "ReLU ReLU6 LeakyReLU PReLU ELU SELU CELU GELU SiLU Mish Softplus Hardswish Hardsigmoid Softsign"
)

# Every block keeps the number of values, so that they can be chained.
BLOCKS = {
    **{name: layer(getattr(nn, name)) for name in ACTIVATIONS.split()},
    "conv": layer(nn.Conv2d, 4, 4, 3, padding=1, padding_mode="reflect"),
    "dense": layer(nn.Linear, 4, 4),
    "batch norm": layer(nn.BatchNorm2d, 4),
    "batch statistics": layer(nn.BatchNorm2d, 4, track_running_stats=False),
    "layer norm": layer(nn.LayerNorm, 4),
    "group norm": layer(nn.GroupNorm, 2, 4),
    "instance norm": layer(nn.InstanceNorm2d, 4),
    "rms norm": layer(nn.RMSNorm, 4, eps=1e-3),
    "response norm": layer(nn.LocalResponseNorm, 2),
    "max pool": layer(nn.MaxPool2d, 3, 1, 1),
    "softmax": layer(nn.Softmax, 1),
    "reused in place": block(lambda x, relu: relu(relu(x + 0.5) - 1) + x, lambda: nn.ReLU(inplace=True)),
    "overwritten": block(overwrite),
    "edited weight": block(edited_weight, lambda: nn.Linear(4, 4)),
    "custom function": block(Swish.apply),
    "gate": block(lambda x, mix: x * mix(x.mean((2, 3), True)).sigmoid(), lambda: nn.Conv2d(4, 4, 1)),
    "glu": block(lambda x: F.glu(torch.cat([x, x.flip(1)], 1), 1)),
    "square": block(lambda x: x * x / 4),
    "quotient": block(lambda x: x / (1 + x.flip(1).abs())),
    "powers": block(lambda x: (x**2 + 1).log() + 2 ** x.clamp(-1, 1)),
    "length": block(lambda x: x.norm(dim=1, keepdim=True) + x.std((2, 3), keepdim=True) - x),
    "moments": block(lambda x: x + sum(torch.var_mean(x, 1, keepdim=True))),
    "extremes": block(lambda x: torch.maximum(x, x.amin((1, 3), True) + 1) - x.max(2, True).values),
    "dynamic convolution": block(lambda x: F.conv2d(x, x[0, :, :, :1, None].tanh()) + x),
    "detached": block(lambda x: x.detach() * x.data.sigmoid()),
    "fixed condition": block(lambda x: torch.where(causal_mask(x), x, x.exp().clamp(max=2))),
    "resized": block(lambda x: F.interpolate(F.adaptive_max_pool2d(x, 3), size=4, mode="bilinear")),
    "attention": block(lambda x: F.scaled_dot_product_attention(x, x.flip(1), x, scale=0.3)),
    "causal attention": block(lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True)),
    "masked attention": block(lambda x: F.scaled_dot_product_attention(x, x, x, causal_mask(x))),
    "multi-head attention": block(self_attention, lambda: nn.MultiheadAttention(4, 2, batch_first=True)),
    "encoder": block(
        lambda x, part: part(x[0]), lambda: nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    ),
}


def chain(names):
    def forward(x, *parts):
        for part in parts:
            x = part(x).reshape(SHAPE)
        return x

    return scrambled(Formula(forward, *(BLOCKS[name]() for name in names)))


def assert_adds_up(model, x, reference, rule="rescale"):
    weights = torch.randn(model(x).shape[1])
    result = explain(model, x, reference, weights, rule)
    expected = pytest.approx(logit_change(model, x, reference, weights), rel=1e-3, abs=1e-3)
    assert float(result.values.sum()) == expected
    assert float(result.output - result.reference_output) == expected


@pytest.mark.parametrize("name", BLOCKS)
def test_each_operator_adds_up(name):
    model = chain([name])
    x, reference = 2 * torch.randn(2, *SHAPE)
    assert_adds_up(model, x, reference)
    assert_adds_up(model, x, 0 * x)


@given(
    names=st.lists(st.sampled_from(sorted(BLOCKS)), min_size=2, max_size=4),
    seed=st.integers(0, 1000),
    rule=st.sampled_from(["rescale", "reveal_cancel"]),
)
def test_random_networks_add_up(names, seed, rule):
    torch.manual_seed(seed)
    assert_adds_up(chain([*names, "dense", "ReLU"]), *torch.randn(2, *SHAPE), rule)


@pytest.mark.parametrize("scale", [1e-6, 1, 30, 300])
def test_softmax_adds_up_however_far_its_scores_move(scale):
    assert_adds_up(Formula(lambda x: x.softmax(-1)), *scale * torch.randn(2, *SHAPE))


@pytest.mark.parametrize("factor", [0, -1, 1, 1 + 1e-6, 1e-3])
def test_layer_norm_adds_up_on_a_line_through_a_flat_row(factor):
    x = torch.randn(SHAPE)
    assert_adds_up(Formula(lambda x: F.layer_norm(x, [4, 4], eps=1e-6)), x, factor * x)


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (torch.sign, "sign"),
        (torch.round, "round"),
        (lambda x: x.sort().values, "sort"),
        (lambda x: x.cumprod(1), "cumprod"),
        (lambda x: x * (x > 0), "gt"),
        (lambda x: F.threshold(x, 1, 0), "threshold"),
        (lambda x: x.long().float(), "a cast to torch.int64"),
        (lambda x: x.view(torch.int32).float(), "a cast to torch.int32"),
        (lambda x: x.div(2, rounding_mode="floor"), "div with rounding"),
        (lambda x: torch.where(x > 0, x, 2 * x), "where with a condition"),
        (lambda x: x.gather(1, x.max(1, True).indices), "the indices or statistics that max returns"),
        (lambda x: x.clamp(min=x.flip(1)), "clamp with a condition, index or parameter"),
        (lambda x: F.grid_sample(x, x[..., :2], align_corners=True), "grid_sampler_2d with"),
        (lambda x: x.norm(3, 1), "linalg_vector_norm"),
        (lambda x: F.batch_norm(x[0], None, None, training=True), "batch norm with statistics"),
    ],
)
def test_an_operator_without_a_rule_is_named(function, named):
    x = torch.randn(SHAPE)
    graph = trace(Formula(function), x)
    assert named in why_unsupported(graph, "rescale")
    with pytest.raises(WhyscopeError, match=named):
        contributions(graph, x, 0 * x, torch.ones(graph(x).shape[1]))


def test_operators_off_the_inputs_path_need_no_rule():
    def model(x):
        x.argsort()
        return (x * torch.full_like(x, -2.5).sign().cumprod(-1)).sum()

    assert explain(model, row(3, 1), row(0, 0)).values.flatten().tolist() == [-3, 1]


@pytest.mark.parametrize(
    ("function", "x", "reference", "message"),
    [
        (torch.log, row(1), row(0), "infinite or undefined"),
        (lambda x: x.softmax(-1)[..., 0], row(1e6, 0), row(0, 1e6), "softmax"),
        (torch.sum, row(1, 2), row(0), "shape"),
    ],
)
def test_says_what_it_cannot_compute(function, x, reference, message):
    with pytest.raises(WhyscopeError, match=message):
        explain(function, x, reference)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_works_in_any_grad_mode(mode):
    model, (x, reference) = chain(["conv", "gate", "GELU"]), torch.randn(2, *SHAPE)
    expected = explain(model, x, reference, torch.ones(64))
    with mode():
        result = explain(model, x.clone(), reference.clone(), torch.ones(64))
    assert torch.equal(result.values, expected.values)
    assert not (expected.values.requires_grad or expected.output.requires_grad)


def everything():
    steps = ["conv", "batch norm", "max pool", "gate", "extremes", "group norm", "encoder", "dense", "ReLU"]
    return chain(steps)


@pytest.mark.parametrize("rule", ["rescale", "reveal_cancel"])
def test_leaves_no_tensor_for_the_garbage_collector(rule):
    def live_tensors():
        return sum(type(thing) is torch.Tensor for thing in gc.get_objects())

    x, weights = torch.randn(SHAPE), torch.ones(64)
    graph = trace(everything(), x)
    gc.disable()
    try:
        before = live_tensors()
        contributions(graph, x, 0 * x, weights, rule=rule)
        assert live_tensors() == before
    finally:
        gc.enable()


@pytest.mark.parametrize("rule", ["rescale", "reveal_cancel"])
def test_stays_on_the_models_device(rule):
    x = torch.empty(SHAPE, device="meta")
    result = explain(frozen(everything().to("meta")), x, x, x.new_ones(64), rule)
    assert (result.values.device, result.values.shape) == (x.device, x.shape)


@pytest.mark.gpu
@pytest.mark.parametrize("rule", ["rescale", "reveal_cancel"])
def test_a_gpu_agrees_with_the_cpu(rule):
    device = "cuda" if torch.cuda.is_available() else "mps"
    model, tensors = everything(), (*torch.randn(2, *SHAPE), torch.randn(64))
    expected = explain(model, *tensors, rule).values
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        values = explain(model.to(device), *(tensor.to(device) for tensor in tensors), rule).values
    assert values.device.type == device
    torch.testing.assert_close(values.cpu(), expected, rtol=1e-2, atol=1e-3)
