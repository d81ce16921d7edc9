"""Which layers count as a grid, and which one Grad-CAM picks by itself."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import whyscope as ws
from explainers.engine.run import Run
from explainers.layers import grid_layers
from tests.methods.helpers import as_tensor, assert_same_map, load, picture, seeded, tiny_net

CLASSES = {"num_classes": 5}
SMALL_VIT = {"patch_size": 8, "embed_dim": 24, "depth": 2, "num_heads": 2, **CLASSES}


def timm_model(name, **config):
    import timm

    return timm.create_model(name, **config)


def transformers_model(family, **config):
    import transformers

    settings = getattr(transformers, f"{family}Config")(num_labels=5, **config)
    return getattr(transformers, f"{family}ForImageClassification")(settings)


def torchvision_vit():
    from torchvision.models import VisionTransformer

    net = VisionTransformer(32, 8, num_layers=2, num_heads=2, hidden_dim=24, mlp_dim=32, **CLASSES)
    nn.init.normal_(net.heads.head.weight)  # it starts at zero
    return net


def timm_vit(**config):
    return lambda: timm_model("vit_tiny_patch16_224", **SMALL_VIT, **config)


def channels_first(output):
    return output


def channels_last(output):
    return output.permute(0, 3, 1, 2)


def tokens(leading, rows, columns):
    return lambda output: output[:, leading:].transpose(1, 2).reshape(1, -1, rows, columns)


# How to build it, its input size, the layer that an expert would pick, and how that layer holds its grid.
ARCHITECTURES = {
    "cnn": (tiny_net, (16, 24), "late", channels_first),
    "timm-vit": (timm_vit(img_size=32), (32, 32), "blocks.1.norm1", tokens(1, 4, 4)),
    "timm-vit-oblong-registers": (
        timm_vit(img_size=(24, 40), reg_tokens=4),
        (24, 40),
        "blocks.1.norm1",
        tokens(5, 3, 5),
    ),
    "timm-vit-mean-pooled": (
        timm_vit(img_size=32, global_pool="avg", fc_norm=False),
        (32, 32),
        "norm",
        tokens(1, 4, 4),
    ),
    "torchvision-vit": (torchvision_vit, (32, 32), "encoder.layers.encoder_layer_1.ln_1", tokens(1, 4, 4)),
    "transformers-vit": (
        lambda: transformers_model(
            "ViT",
            image_size=32,
            patch_size=8,
            hidden_size=24,
            num_hidden_layers=2,
            num_attention_heads=2,
            intermediate_size=32,
        ),
        (32, 32),
        "1.layernorm_before",
        tokens(1, 4, 4),
    ),
    "transformers-resnet": (
        lambda: transformers_model("ResNet", embedding_size=8, hidden_sizes=[12, 20], depths=[1, 1]),
        (32, 48),
        "resnet.encoder.stages.1",
        channels_first,
    ),
    "timm-convnext": (
        lambda: timm_model("convnext_tiny", depths=(1, 1, 1, 1), dims=(16, 16, 24, 24), **CLASSES),
        (64, 64),
        "norm_pre",
        channels_first,
    ),
    "timm-swin": (
        lambda: timm_model(
            "swin_tiny_patch4_window7_224",
            img_size=32,
            window_size=4,
            embed_dim=12,
            depths=(2, 2),
            num_heads=(2, 2),
            **CLASSES,
        ),
        (32, 32),
        "norm",
        channels_last,
    ),
}


def gradcam_by_hand(net, path, as_grid, size):
    def keep(module, inputs, output):
        seen.append(output)
        return output.clone()  # an in-place ReLU may follow

    seen = []
    net.eval().get_submodule(path).register_forward_hook(keep)
    output = net(as_tensor(picture(size)))
    logits = getattr(output, "logits", output)[0]
    (gradient,) = torch.autograd.grad(logits.max(), seen[0])
    cam = (as_grid(gradient).mean((2, 3), keepdim=True) * as_grid(seen[0])).sum(1, keepdim=True).relu()
    return functional.interpolate(cam, size, mode="bilinear")[0, 0]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_gradcam_finds_its_layer(architecture):
    build, size, layer, as_grid = ARCHITECTURES[architecture]
    net = seeded(build)
    result = ws.explain(load(net, size), picture(size), "gradcam")
    assert result.diagnostics["layer"].endswith(layer)
    assert any("transformer's tokens" in note for note in result.notes) == ("vit" in architecture)
    assert_same_map(result.values, gradcam_by_hand(net, result.diagnostics["layer"], as_grid, size))


def offered(net, size):
    return {layer.name: layer for layer in grid_layers(load(net, size).engine, Run())}


def test_attention_weights_are_not_taken_for_a_grid():
    """Here they are 17 × 17, square like the picture and smaller, and the last layer that has a gradient."""
    net = seeded(timm_vit(img_size=32))
    for block in net.blocks:
        block.attn.fused_attn = False
    layers = offered(net, (32, 32))
    assert {layer.grid for layer in layers.values()} == {(4, 4)}
    assert ws.explain(load(net, (32, 32)), picture(), "gradcam").diagnostics["layer"] == "blocks.1.norm1"


class Rearranged(nn.Module):
    def __init__(self, rearrange):
        super().__init__()
        self.early, self.late, self.head = nn.Conv2d(3, 5, 4, stride=4), nn.Tanh(), nn.Linear(5 * 8 * 8, 2)
        self.rearrange = rearrange

    def forward(self, x):
        return self.head(self.late(self.rearrange(self.early(x))).flatten(1))


@pytest.mark.parametrize(
    ("rearrange", "expected"),
    [
        pytest.param(lambda x: x + x.mean((2, 3), keepdim=True), "late", id="in place"),
        pytest.param(lambda x: x.mT, "early", id="transposed"),
        pytest.param(lambda x: x.flip(3), "early", id="mirrored"),
        pytest.param(lambda x: functional.pixel_unshuffle(x, 2).reshape(x.shape), "early", id="as in Hiera"),
        pytest.param(lambda x: x.mT @ x, "early", id="cell by cell, as in attention"),
    ],
)
def test_a_layer_whose_cells_have_left_their_places_is_not_offered(rearrange, expected):
    model = load(seeded(Rearranged, rearrange), (32, 32))
    assert ws.explain(model, picture(), "gradcam").diagnostics["layer"] == expected


def test_an_output_whose_channels_could_be_either_axis_is_not_offered():
    """The first stage is 16 × 16 × 16, and permutes its channels to the end and back."""
    layers = offered(seeded(ARCHITECTURES["timm-convnext"][0]), (64, 64))
    assert layers["stages.0.blocks.0.conv_dw"].layout == "channels_first"
    assert "stages.0.blocks.0.norm" not in layers
    assert layers["stages.1.blocks.0.norm"].layout == "channels_last"


def test_a_cube_is_channels_first_in_a_model_that_never_permutes():
    net = seeded(lambda: nn.Sequential(nn.Conv2d(3, 8, 1), nn.ReLU(), nn.Flatten(), nn.Linear(512, 2)))
    assert offered(net, (8, 8))["1"].layout == "channels_first"


def test_unpadded_convolutions_on_an_oblong_picture_keep_their_grid():
    def lenet():
        layers = [nn.Conv2d(3, 4, 5), nn.Tanh(), nn.MaxPool2d(2), nn.Conv2d(4, 6, 5), nn.Tanh()]
        return nn.Sequential(*layers, nn.Flatten(), nn.Linear(6 * 8 * 22, 2))

    result = ws.explain(load(seeded(lenet), (28, 56)), picture(), "gradcam")
    assert result.diagnostics == {"layer": "4", "grid": [8, 22]}


@pytest.mark.parametrize("name", ["gradcam", "layer", "neuron"])
def test_a_reused_or_unknown_layer_is_refused_with_others_to_try(name):
    model = load(tiny_net())
    for layer in ("relu", "lat"):
        with pytest.raises(ws.WhyscopeError, match=rf"no layer '{layer}' that runs once.*late"):
            ws.explain(model, picture(), name, layer=layer)


def test_an_in_place_activation_does_not_overwrite_the_layer_before_it():
    in_place, apart = tiny_net(), tiny_net()
    apart.relu.inplace = False
    found, expected = (ws.explain(load(net), picture(), "gradcam", layer="norm") for net in (in_place, apart))
    assert np.ptp(expected.values) > 0
    np.testing.assert_array_equal(found.values, expected.values)


@pytest.mark.parametrize("pooled", [True, False])
def test_gradcam_warns_where_the_head_treats_places_differently(pooled):
    def build():
        head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3)]
        head = head if pooled else [nn.Flatten(), nn.Linear(4 * 16 * 24, 3)]
        return nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), *head)

    notes = ws.explain(load(seeded(build)), picture(), "gradcam").notes
    assert any("treats places differently" in note for note in notes) != pooled
