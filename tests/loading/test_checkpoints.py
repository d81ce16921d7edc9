import argparse
import copy
import functools
import pathlib
import zipfile
from collections import OrderedDict

import numpy as np
import pytest
import timm
import torch
import torchvision
from torch import nn

import whyscope as ws
from explainers.engine.seeding import global_randomness
from tests.fixtures.tiny import own_logits, picture
from whyscope.inputs.preprocessing import Preprocessing
from whyscope.loading import suggestions
from whyscope.loading.architectures import called

NAME = "shufflenet_v2_x0_5"
FIELDS = {"input_size": 32, "mean": 0.5, "std": 0.2, "labels": list("abc")}


def as_if_trained(build):
    with global_randomness(0), torch.no_grad():
        module = build()
        for weights in module.parameters():
            weights += 0.02 * torch.randn_like(weights)
    return module.eval()


@functools.cache
def net():
    return as_if_trained(lambda: torchvision.models.get_model(NAME, num_classes=3))


def weights(prefix=""):
    return {prefix + key: one for key, one in net().state_dict().items()}


@pytest.fixture
def load(tmp_path):
    def saved_and_loaded(contents, **keywords):
        torch.save(contents, tmp_path / "best.pt")
        return ws.load_model(tmp_path / "best.pt", **{"architecture": NAME, **FIELDS, **keywords})

    return saved_and_loaded


def is_same(model, module):
    prediction = ws.predict(model, picture())
    return np.allclose(prediction.logits, own_logits(module, prediction), atol=1e-4)


SAVINGS = {
    "parallel": lambda: weights("module."),
    "compiled": lambda: weights("_orig_mod."),
    "both, in a wrapper": lambda: weights("module.net._orig_mod."),
    "compiled in part": lambda: {
        key.replace("stage2.", "stage2._orig_mod."): one for key, one in weights().items()
    },
    "with its loss": lambda: {"state_dict": weights("model.") | {"criterion.weight": torch.ones(3)}},
    "with its optimiser": lambda: {
        "model_state_dict": weights(),
        "optimizer": torch.optim.Adam(net().parameters()).state_dict(),
    },
    "with notes": lambda: {
        "mine": weights(),
        "torch": torch.__version__,
        "best": np.float64(0.9),
        "losses": np.arange(3.0),
        "args": argparse.Namespace(out=pathlib.Path("runs")),
    },
    "without counters": lambda: {key: one for key, one in weights().items() if "num_batches" not in key},
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_checkpoint_as_scripts_save_it_fills_every_weight(load, saving):
    model = load(SAVINGS[saving]())
    assert is_same(model, net()) and model.notes == ()


def test_lightnings_settings_are_read_without_lightning(tmp_path):
    torch.save(
        {"state_dict": weights("model."), "hyper_parameters": Settings(classes=list("xyz"))}, tmp_path / "a"
    )
    with zipfile.ZipFile(tmp_path / "a") as old, zipfile.ZipFile(tmp_path / "b.ckpt", "w") as new:
        for name in old.namelist():
            new.writestr(
                name,
                old.read(name).replace(
                    f"{__name__}\nSettings".encode(), b"lightning.fabric.utilities.data\nAttributeDict"
                ),
            )
    assert ws.load_model(tmp_path / "b.ckpt", architecture=NAME).labels == ("x", "y", "z")


class Settings(dict):
    pass


def test_half_precision_weights_and_a_head_behind_a_dropout(load):
    model = load(
        {
            key.replace("fc.", "fc.1."): one.half() if one.is_floating_point() else one
            for key, one in weights().items()
        }
    )
    rounded = torchvision.models.get_model(NAME, num_classes=3).half().eval()
    rounded.load_state_dict(weights())
    assert is_same(model, rounded.float()) and "ended in a sigmoid" in model.notes[0]


HEADS = {
    "plain": lambda: nn.Sequential(
        nn.Linear(1024, 9), nn.GELU(), nn.Dropout(), nn.Linear(9, 3), nn.LogSoftmax(1)
    ),
    "norm first": lambda: nn.Sequential(
        nn.Linear(1024, 9), nn.BatchNorm1d(9), nn.GELU(), nn.Linear(9, 3), nn.Softmax(1)
    ),
    "norm after": lambda: nn.Sequential(
        nn.BatchNorm1d(1024), nn.Linear(1024, 9), nn.GELU(), nn.BatchNorm1d(9), nn.Linear(9, 3), nn.Sigmoid()
    ),
    "named": lambda: nn.Sequential(
        OrderedDict(one=nn.Linear(1024, 9), act=nn.GELU(), two=nn.Linear(9, 3), end=nn.Sigmoid())
    ),
}


@pytest.mark.parametrize("name", HEADS)
def test_a_head_of_several_layers_needs_its_activation_and_then_gives_the_models_own_scores(load, name):
    module = copy.deepcopy(net())
    module.fc = as_if_trained(HEADS[name])
    for norm in (layer for layer in module.fc if isinstance(layer, nn.BatchNorm1d)):
        norm.running_mean += 0.5
    with pytest.raises(ws.WhyscopeError, match="Set head_activation"):
        load(module.state_dict())
    output = {"plain": "log_probabilities", "norm first": "probabilities"}.get(
        name, "multi_label_probabilities"
    )
    prediction = ws.predict(
        model := load(module.state_dict(), head_activation="gelu", output=output), picture()
    )
    own = own_logits(module, prediction)
    np.testing.assert_allclose(prediction.scores, np.exp(own) if name == "plain" else own, atol=1e-5)
    assert load(module.state_dict(), head_activation="relu").network.digest != model.network.digest


def test_a_step_that_came_before_the_model_is_said(load):
    module = nn.Sequential(torchvision.transforms.Normalize(0.5, 0.2), net())
    assert "a step without weights came first" in load(module.state_dict()).notes[0]


@pytest.mark.parametrize("architecture", [NAME, None])
def test_what_a_wrapper_holds_beside_the_model_is_named_and_can_be_left(load, architecture):
    contents = {"state_dict": weights("model.") | {"mean": torch.ones(3)}}
    with pytest.raises(ws.WhyscopeError, match=r"Extra: mean\..*weights_key to state_dict\.model"):
        load(contents, architecture=architecture)
    assert is_same(load(contents, weights_key="state_dict.model"), net())


def test_a_checkpoints_own_settings_are_the_guesses(load):
    contents = {"model": weights(), "arch": NAME, "img_size": 40, "mean": [0.1] * 3, "std": [0.3] * 3}
    model = load(contents, architecture=None, input_size=None, mean=None, std=None)
    assert model.network.preprocessing == Preprocessing((40, 40), (0.1,) * 3, (0.3,) * 3)
    assert "a guess, from the entries of best.pt" in model.notes[0]


def test_a_live_backbone_is_refused():
    module = copy.deepcopy(net())
    module.fc = nn.Identity()
    with pytest.raises(ws.WhyscopeError, match="no classification head"):
        ws.load_model(module)


def test_of_several_sets_of_weights_the_usual_is_used_and_said_or_else_one_is_asked_for(load):
    other = weights() | {"fc.bias": torch.ones(3)}
    assert "those under 'state_dict_ema'" in load({"state_dict_ema": other, "state_dict": weights()}).notes[0]
    with pytest.raises(ws.WhyscopeError, match=r"'teacher', 'student'\. Set weights_key"):
        load({"teacher": other, "student": weights()})
    assert is_same(load({"teacher": other, "student": weights()}, weights_key="student"), net())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"conv5.0.weight": None}, r"Missing: conv5\.0\.weight"),
        ({"extra.weight": torch.ones(1)}, r"Extra: extra\.weight"),
        (
            {"conv1.0.weight": torch.ones(24, 3, 5, 5)},
            r"conv1\.0\.weight is \[24, 3, 5, 5\], not \[24, 3, 3, 3\]",
        ),
        ({"fc.bias": torch.ones(4)}, r"Misshapen: fc\.bias"),
        ({"fc.weight": None, "fc.bias": None}, "backbone without a trained head"),
        ({"fc.weight": torch.zeros(3, 1024)}, "all zeros"),
        (
            {
                "fc.weight": None,
                "fc.bias": None,
                "fc.0.weight": torch.ones(9, 1024),
                "fc.2.weight": torch.ones(3, 8),
            },
            r"Extra: fc\.0\.weight.*factory",
        ),
        ({"fc.weight": torch.full((3, 1024), torch.nan)}, r"NaN\) in fc.weight"),
        ({"fc.weight": torch.ones(1, 1).expand(10**9, 1024)}, "sparse, quantised or empty"),
    ],
)
def test_weights_that_do_not_fit_are_named(load, change, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        load({key: one for key, one in (weights() | change).items() if one is not None})


def test_a_head_that_was_never_trained_is_said_on_every_result(load):
    with global_randomness(0):
        fresh = {f"fc.{key}": one for key, one in nn.Linear(1024, 3).state_dict().items()}
    assert "freshly drawn" in ws.explain(load(weights() | fresh), picture(), "gradient").notes[0]


def test_the_architecture_is_suggested_and_never_assumed(load):
    for architecture in (None, "resnet18"):
        with pytest.raises(ws.WhyscopeError, match=f"fit torchvision/{NAME}"):
            load(weights("module."), architecture=architecture)
    with pytest.raises(ws.WhyscopeError, match=f"Did you mean {NAME}"):
        load(weights(), architecture="shufflenet_v2_x05")
    with pytest.raises(
        ws.WhyscopeError, match="no architecture of torchvision or timm has its keys, such as 0"
    ):
        load(nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2)).state_dict() | {}, architecture=None)


@pytest.mark.parametrize(
    ("name", "arguments", "twin"),
    [
        ("torchvision/resnet50", {}, None),
        ("torchvision/densenet121", {}, None),
        ("torchvision/inception_v3", {"aux_logits": False}, None),
        ("torchvision/mobilenet_v3_small", {"in_chans": 1}, None),
        ("timm/efficientnet_b0", {}, "timm/tf_efficientnet_b0"),
        ("timm/convnext_atto", {"in_chans": 1}, None),
        ("timm/vit_tiny_patch16_224", {"img_size": 96}, "timm/deit_tiny_patch16_224"),
    ],
)
def test_the_index_knows_it_whatever_its_classes_channels_and_size(name, arguments, twin):
    found = suggestions.fitting(called(name, None)[0].given(num_classes=7, **arguments).shapes())
    assert {name, twin or name} <= set(found)


@pytest.mark.parametrize(
    ("name", "build", "shape"),
    [
        (
            "test_vit",
            lambda: timm.create_model("test_vit", num_classes=3, img_size=48, in_chans=1),
            (1, 48, 48),
        ),
        ("squeezenet1_1", lambda: torchvision.models.squeezenet1_1(num_classes=3), (3, 224, 224)),
    ],
)
def test_classes_channels_and_size_are_read_from_the_weights(load, name, build, shape):
    module = as_if_trained(build)
    model = load(module.state_dict(), architecture=name, input_size=None, mean=None, std=None)
    assert model.engine.input_shape == shape and is_same(model, module)
    assert "normalisation is a guess" in model.notes[-1]


def test_loading_twice_gives_equal_scores_and_new_weights_another_digest(load):
    first, again, other = load(weights()), load(weights()), load(weights() | {"fc.bias": torch.ones(3)})
    np.testing.assert_array_equal(*(ws.predict(one, picture()).logits for one in (first, again)))
    assert first.network.digest == again.network.digest != other.network.digest
    with pytest.raises(ws.WhyscopeError, match="have changed since its card"):
        load(weights(), weights_sha256="0" * 64)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("protocol", [2, 4])
def test_an_object_is_refused_and_never_built(tmp_path, zipped, protocol):
    contents = {"state_dict": weights(), "note": Trap(tmp_path / "ran")}
    torch.save(contents, tmp_path / "a.pt", pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
    with pytest.raises(ws.WhyscopeError, match="could run any code"):
        ws.load_model(tmp_path / "a.pt", architecture=NAME)
    assert not (tmp_path / "ran").exists()


def test_a_whole_model_is_refused_with_two_lines_that_convert_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save(net(), "it's whole.pt")
    with pytest.raises(ws.WhyscopeError, match="could run any code") as refusal:
        ws.load_model("it's whole.pt")
    _, first, second = str(refusal.value).splitlines()
    exec(f"{first}\n{second}", {"torch": torch})
    assert is_same(ws.load_model("weights.pt", architecture=NAME, **FIELDS), net())


def test_a_torchscript_archive_is_refused_by_its_members(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.pt", "w") as archive:
        for name in ("data.pkl", "constants.pkl"):
            archive.writestr(f"a/{name}", "")
    with pytest.raises(ws.WhyscopeError, match=r"TorchScript.*\nmodel = torch\.jit\.load"):
        ws.load_model(tmp_path / "a.pt")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data[: len(data) // 2], "damaged or incomplete"),
        (lambda data: data[:3], "no model file"),
        (lambda data: b"", "empty"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda data: b"<!doctype html>", "web page"),
    ],
)
def test_a_file_that_is_no_whole_checkpoint_says_what_it_is(tmp_path, change, words):
    torch.save(weights(), path := tmp_path / "a.pt")
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(ws.WhyscopeError, match=words):
        ws.load_model(path, architecture=NAME)


@pytest.mark.parametrize(
    "arguments", [{"pretrained": True}, {"checkpoint_path": "x"}, {"stem": "/etc/x"}, {"a": {"file": "x"}}]
)
def test_arguments_name_no_file(load, arguments):
    with pytest.raises(ws.WhyscopeError, match="'arguments'"):
        load(weights(), arguments=arguments)
