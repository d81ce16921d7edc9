import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from torch import nn

import whyscope as ws
from explainers.engine.run import Run
from tests.evaluation import sets
from tests.fixtures import tiny
from tests.methods import helpers
from tests.methods.helpers import seeded
from whyscope.editing.model_meanings import Weighted

CELLS = torch.rand(4, 4, generator=torch.Generator().manual_seed(0))


def loaded(net, size=32):
    return ws.load_model(net.eval(), **{**tiny.FIELDS, "input_size": size}, device="cpu")


def weighted(model, cells):
    side = model.engine.input_shape[1] // len(cells)
    return ws.what_if(model, tiny.picture(), np.kron(cells, np.ones((side, side))), mode="features")


def assert_scores(found, logits):
    np.testing.assert_allclose(found.scores, logits.softmax(1)[0].detach(), rtol=2e-5)
    assert np.abs(found.scores / found.before - 1).max() > 1e-3


def test_average_pooling_becomes_a_weighted_average_and_only_the_head_runs_again(monkeypatch):
    net = seeded(timm.create_model, "test_resnet", num_classes=5, zero_init_last=False)
    model = loaded(net, 128)
    prediction = ws.predict(model, tiny.picture())
    features = net.forward_features(prediction.seen.tensor[None])
    expected = net.fc((features * CELLS).sum((2, 3)) / CELLS.sum())
    meaning = Weighted(model, prediction, Run())
    monkeypatch.setattr(nn.Conv2d, "_conv_forward", None)
    for _ in range(2):
        assert_scores(meaning.respond(np.kron(CELLS, np.ones((32, 32), np.float32)), Run()), expected)


def test_a_module_that_is_used_before_and_after_the_layer_still_runs_after_it():
    net = helpers.tiny_net()
    model, cells = helpers.load(net), torch.rand(4, 6, generator=torch.Generator().manual_seed(0))
    found = ws.what_if(model, helpers.picture(), np.kron(cells, np.ones((4, 4))), mode="features")
    net.late.register_forward_hook(lambda _module, _inputs, output: output * cells / cells.mean())
    assert_scores(found, net.eval()(ws.predict(model, helpers.picture()).seen.tensor[None]))


class Doubling(nn.Module):
    def forward(self, x):
        x.mul_(2)


class SideEffect(nn.Module):
    def __init__(self):
        super().__init__()
        self.doubling, self.conv, self.head = Doubling(), nn.Conv2d(3, 4, 8, 8), nn.Linear(7, 3)

    def forward(self, x, weights=1):
        self.doubling(x)
        return self.head(torch.cat([(self.conv(x) * weights).mean((2, 3)), x.mean((2, 3))], 1))


def test_a_network_with_a_side_effect_runs_whole():
    net = seeded(SideEffect)
    x = ws.predict(model := loaded(net), tiny.picture()).seen.tensor[None]
    assert_scores(weighted(model, CELLS), net(x.clone(), CELLS / CELLS.mean()))


def timm_vit(fused=True, **more):
    net = timm.models.VisionTransformer(32, 8, num_classes=5, embed_dim=24, depth=2, num_heads=2, **more)
    for block in net.blocks:
        block.attn.fused_attn = fused
    return net, net.blocks[0]


def torchvision_vit():
    net = torchvision.models.VisionTransformer(32, 8, 2, 2, 24, 48, num_classes=5)
    return net, net.encoder.layers[0]


def hugging_face_vit(attention):
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    config = transformers.ViTConfig(
        image_size=32, patch_size=8, num_labels=5, attn_implementation=attention, **sizes
    )
    net = transformers.ViTForImageClassification(config)
    return net, next(module for module in net.modules() if type(module).__name__ == "ViTLayer")


TRANSFORMERS = {
    "timm": timm_vit,
    "timm, unfused": lambda: timm_vit(fused=False),
    "timm, registers": lambda: timm_vit(reg_tokens=2),
    "torchvision": torchvision_vit,
    "transformers": lambda: hugging_face_vit("sdpa"),
    "transformers, eager": lambda: hugging_face_vit("eager"),
}


def randomised(build):
    net, first_block = build()
    for parameter in net.parameters():
        nn.init.normal_(parameter, std=0.3)
    return net.eval(), first_block


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_a_patch_of_weight_zero_is_as_good_as_left_out(name):
    (net, first_block), kept = seeded(randomised, TRANSFORMERS[name]), CELLS > 0.5
    model = loaded(net)
    found, whole, none = (weighted(model, cells) for cells in (kept, kept | True, kept & False))

    def drop(_module, inputs):
        tokens, *rest = inputs
        return torch.cat([tokens[:, :-16], tokens[:, -16:][:, kept.flatten()]], 1), *rest

    first_block.register_forward_pre_hook(drop)
    output = net(ws.predict(model, tiny.picture()).seen.tensor[None])
    assert_scores(found, getattr(output, "logits", output))
    np.testing.assert_allclose(whole.scores, whole.before, rtol=2e-5)
    assert "attends" in found.meaning and np.isfinite(none.scores).all()


def test_a_transformer_that_pools_its_patches_has_those_weighted():
    net, _ = seeded(randomised, lambda: timm_vit(global_pool="avg"))
    model = loaded(net)
    patches = net.forward_features(ws.predict(model, tiny.picture()).seen.tensor[None])[:, 1:]
    assert_scores(weighted(model, CELLS), net.head(net.fc_norm(CELLS.flatten() @ patches / CELLS.sum())))


def test_a_model_without_a_grid_is_sent_to_the_mask():
    with pytest.raises(ws.WhyscopeError, match=r"cannot be weighted.*Mask the picture"):
        ws.what_if(sets.lamp_reader(), tiny.picture(), np.ones((8, 8)), mode="features")
