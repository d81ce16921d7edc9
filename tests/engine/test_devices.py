import numpy as np
import pytest
import torch

import whyscope as ws
from explainers.declare.method import Needs, find_method
from explainers.engine.devices import available_devices, choose_device, full_precision
from explainers.engine.engine import Engine
from explainers.engine.run import Run
from explainers.features.image import ImageFeatures
from explainers.game import Game, Target
from tests.engine.pretend_gpu import DEVICE, PretendGpu
from tests.methods.helpers import MEAN, SIZE, STD, assert_same_map, load, needs, picture, tiny_net, variants


@pytest.fixture
def machine_with(monkeypatch):
    def pretend(cuda=0, mps=False):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
        monkeypatch.setattr(torch.mps, "is_available", lambda: mps)

    return pretend


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"),
    [(0, False, ["cpu"]), (0, True, ["mps", "cpu"]), (2, True, ["cuda", "cuda:1", "mps", "cpu"])],
)
def test_the_fastest_device_is_chosen(machine_with, cuda, mps, expected):
    machine_with(cuda, mps)
    assert available_devices() == expected
    assert choose_device() == torch.device(expected[0])


@pytest.mark.parametrize(
    ("name", "expected"), [(" CPU", "cpu"), ("cuda:0", "cuda"), (torch.device("cuda:1"), "cuda:1")]
)
def test_a_named_device_overrides_the_choice(machine_with, name, expected):
    machine_with(cuda=2)
    assert choose_device(name) == torch.device(expected)


@pytest.mark.parametrize("name", ["mps", "cuda:1", "gpu"])
def test_a_missing_device_is_refused_with_those_there_are(machine_with, name):
    machine_with(cuda=1)
    with pytest.raises(ws.WhyscopeError, match=f"'{name}' is not available.*cuda, cpu"):
        load(tiny_net(), device=name)


def test_the_keyword_overrides_the_environment_which_overrides_the_choice(machine_with, monkeypatch):
    machine_with(mps=True)
    monkeypatch.setenv("WHYSCOPE_DEVICE", "cpu")
    assert load(tiny_net(), device=None).device == "cpu"
    monkeypatch.setenv("WHYSCOPE_DEVICE", "mps")
    assert load(tiny_net(), device="cpu").device == "cpu"


def test_cudnn_keeps_full_precision_for_a_turn_only():
    before = torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic
    with full_precision(torch.device("cuda")):
        assert (torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic) == (False, True)
    assert (torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic) == before == (True, False)


def game_on(device, run):
    engine = Engine(tiny_net().eval(), (3, *SIZE), 4, device, accelerate=False)
    return Game(engine, ImageFeatures(torch.ones(3, *SIZE, device=device), MEAN, STD), Target(0), run)


@pytest.mark.parametrize(
    "baseline", ["mean", "black", "blur", torch.ones(3, *SIZE)], ids=lambda b: str(b)[:6]
)
def test_scoring_masks_reads_no_value_and_mixes_in_no_cpu_tensor(baseline):
    """A meta tensor has no values, and raises when it is read or meets a CPU tensor."""
    game = game_on(torch.device("meta"), Run(batch_size=4))
    regions, switches = game.features.cells(2, 3), torch.ones(10, 6)
    logits = game.logits_keeping(
        10, lambda rows: regions.paint(switches[rows]), game.features.reference(baseline)
    )
    assert logits.is_meta
    assert logits.shape == (10, 4)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda x: x + torch.ones(2),
        lambda x: x.double(),
        lambda x: x.numpy(),
        lambda x: torch.ones(2)[x.long()],
    ],
    ids=["mixing", "float64", "numpy", "indexing"],
)
def test_the_pretend_gpu_refuses_what_a_real_one_would(misuse):
    with PretendGpu(), pytest.raises(AssertionError):
        misuse(torch.ones(2).to(DEVICE) * 1)


def on_pretend_gpu(name, options, **keywords):
    with PretendGpu() as gpu:
        model = load(tiny_net(), device=DEVICE.type, backend="eager")
        return ws.explain(model, picture(), name, **options, **keywords), gpu.waits


def test_guided_backprop_stays_on_the_models_device():
    method = find_method("guided_backprop")
    (estimate,) = method.compute(game_on(torch.device("meta"), Run()), method.options())
    assert (estimate.values.is_meta, estimate.values.shape) == (True, SIZE)


# Tracing needs real tensors; tests/operators checks DeepLIFT's placement on meta ones.
@pytest.mark.parametrize(
    ("name", "options"), [case for case in variants() if needs(*case.values) < Needs.OPERATORS]
)
def test_every_method_keeps_a_gpus_rules(machine_with, name, options):
    machine_with(mps=True)
    result, _ = on_pretend_gpu(name, options)
    assert result.record.device == DEVICE.type
    assert_same_map(result.values, ws.explain(load(tiny_net()), picture(), name, **options).values)


@pytest.mark.parametrize(
    ("name", "options"), [case for case in variants() if needs(*case.values) is Needs.SCORES]
)
def test_more_batches_mean_no_more_waits_for_the_device(machine_with, name, options):
    machine_with(mps=True)
    (_, few), (_, many) = (on_pretend_gpu(name, options, batch_size=size) for size in (64, 5))
    assert few == many > 0


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "options"), variants())
def test_a_gpu_agrees_with_the_cpu(name, options):
    on_gpu, on_cpu = (
        ws.explain(load(tiny_net(), device=device, backend="eager"), picture(), name, **options)
        for device in ("auto", "cpu")
    )
    assert on_gpu.record.device != "cpu"
    assert_same_map(on_gpu.values, on_cpu.values, tolerance=2e-3)


@pytest.mark.gpu
def test_mixed_precision_scores_masks_and_agrees_with_float32():
    mixed, full = (load(tiny_net(), device="auto", backend=backend) for backend in ("auto", "eager"))
    found, expected = (ws.explain(model, picture(), "occlusion", window=0.4) for model in (mixed, full))
    assert (found.record.precision, expected.record.precision) == ("mixed float16", "float32")
    assert np.corrcoef(found.values.ravel(), expected.values.ravel())[0, 1] > 0.999
    assert ws.explain(mixed, picture(), "deeplift").record.precision == "float32"


@pytest.mark.gpu
def test_a_model_that_overflows_float16_stays_in_float32():
    net = tiny_net()
    net.stem.weight.data *= 1e6
    result = ws.explain(load(net, device="auto"), picture(), "occlusion")
    assert result.record.precision == "float32"
    assert any("Mixed precision is not used" in note for note in result.notes)
