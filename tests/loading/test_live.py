import copy
import threading

import numpy as np
import pytest
import torch
from torch import nn

import whyscope as ws
from tests.fixtures.tiny import FIELDS, net, own_logits, picture, timm_net


def state_of(module):
    return (
        {key: (value.dtype, value.tolist()) for key, value in module.state_dict().items()},
        [(one.requires_grad, one.grad) for one in module.parameters()],
        [
            (
                layer.training,
                getattr(layer, "inplace", None),
                sorted(vars(layer)),
                [len(value) for key, value in vars(layer).items() if key.endswith("hooks")],
            )
            for layer in module.modules()
        ],
    )


def test_the_users_module_is_unchanged_after_every_method_and_after_errors():
    module = net().double().train()
    before, generator = state_of(module), torch.get_rng_state()
    model = ws.load_model(module, **FIELDS)
    for method in ("gradient", "gradcam", "occlusion", "deeplift"):
        ws.explain(model, picture(), method)
    with pytest.raises(ws.WhyscopeError):
        ws.explain(model, picture(), "gradcam", layer="nowhere")
    with pytest.raises(ws.WhyscopeError):
        ws.load_model(module, labels=["too", "few"])
    assert state_of(module) == before
    assert torch.equal(torch.get_rng_state(), generator)


def test_scores_are_those_of_evaluation_mode_at_the_time_of_loading():
    module = net().train()
    snapshot, model = copy.deepcopy(module).eval(), ws.load_model(module, **FIELDS)
    nn.init.zeros_(module[-1].weight)
    prediction = ws.predict(model, picture())
    np.testing.assert_allclose(prediction.logits, own_logits(snapshot, prediction), atol=1e-5)


@pytest.mark.parametrize(
    "wrap", [nn.DataParallel, lambda module: torch.compile(module, backend="eager"), nn.Module.half]
)
def test_wrappers_and_half_precision_change_nothing(model, wrap):
    found = ws.predict(ws.load_model(wrap(net()), **FIELDS), picture()).logits
    np.testing.assert_allclose(found, ws.predict(model, picture()).logits, atol=1e-3)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_module_that_holds_part_of_a_graph_is_copied():
    module = net().eval()
    nn.utils.weight_norm(module[0])
    module.kept = module(torch.ones(1, 3, 32, 32))
    prediction = ws.predict(ws.load_model(module, **FIELDS), picture())
    np.testing.assert_allclose(prediction.logits, own_logits(module, prediction), atol=1e-5)


def with_lock():
    module = net()
    module.lock = threading.Lock()
    return module


def with_closure():
    module = net()
    module.forward = lambda images: nn.Sequential.forward(module, images)
    return module


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (with_lock, "cannot be copied"),
        (with_closure, "tied to the original"),
        (lambda: net().to("meta"), "without weights"),
        (lambda: nn.Sequential(nn.Flatten(), nn.LazyLinear(3)), "without weights"),
        (lambda: nn.Sequential(nn.Flatten(), nn.Linear(7, 3)), r"\(3, 3, 32, 32\).*Check input_size"),
    ],
)
def test_a_module_that_cannot_be_used_says_why(build, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        ws.load_model(build(), **FIELDS)


def test_every_guess_is_noted_on_the_model_and_its_results(model):
    guessed = ws.load_model(net())
    assert [note.split()[1] for note in guessed.notes] == ["input", "normalisation", "classes"]
    assert set(guessed.notes) <= set(ws.explain(guessed, picture(), "gradient").notes)
    assert model.notes == ()


def test_a_timm_module_brings_its_own_size_and_normalisation():
    module, _ = timm_net()
    preprocessing, own = ws.load_model(module).network.preprocessing, module.pretrained_cfg
    assert (preprocessing.input_size, preprocessing.mean) == (own["input_size"][1:], own["mean"])


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("fields", [{}, {"mean": 0.5, "std": 0.25}])
def test_the_number_of_channels_is_found(channels, fields):
    model = ws.load_model(net(channels=channels), input_size=32, **fields)
    assert ws.explain(model, picture(), "gradient").picture.shape == (32, 32, channels)


@pytest.mark.parametrize(
    "labels", [("a", "b"), np.array(["a", "b"]), {1: "b", 0: "a"}, dict.fromkeys("ab").keys(), iter("ab")]
)
def test_labels_come_in_any_ordered_form(labels):
    assert ws.load_model(net(classes=2), labels=labels, **FIELDS).labels == ("a", "b")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"labels": ["a", "b"]}, "5 outputs, but 2 labels"),
        ({"labels": set("abcde")}, "in class order"),
        ({"labels": "abcde"}, "Give a list of names"),
        ({"size": 32}, "no field 'size'"),
        ({"progress": True}, "no field 'progress'"),
        ({"backend": "fast"}, "auto or eager"),
        ({"device": "abacus"}, "not available"),
    ],
)
def test_a_wrong_keyword_is_refused(fields, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        ws.load_model(net(), **FIELDS | fields)
