import numpy as np
import pytest
import torch
import torchvision
from torch import nn

import whyscope as ws
from explainers.concepts import pieces
from explainers.concepts.cuts import cuts
from explainers.engine.run import Run
from explainers.features.image import ImageFeatures
from tests.editing.test_weighting import TRANSFORMERS, loaded, randomised
from tests.evaluation import sets
from tests.fixtures import tiny
from tests.methods.helpers import seeded, tiny_net
from whyscope.concepts.reader import Reader


def test_only_layers_that_everything_passes_through_are_offered():
    model = loaded(seeded(torchvision.models.resnet18), 64)
    found = {cut.layer.name: cut.signed for cut in cuts(model.engine, Run())}
    assert list(found)[:4] == ["conv1", "bn1", "relu", "maxpool"] and list(found)[-2:] == [
        "layer4.0",
        "layer4",
    ]
    assert (len(found), found["bn1"], found["layer3"]) == (12, True, False)
    with pytest.raises(ws.WhyscopeError, match=r"none called 'layer4\.0\.conv1'.*layer4\.0"):
        Reader.at(model, "layer4.0.conv1", Run())
    last, for_tcav = (Reader.at(model, "auto", Run(), nonlinear=nonlinear) for nonlinear in (False, True))
    assert (last.head.pools, last.head.is_linear, last.front.earlier.layer.name) == (True, True, "layer3")
    assert (for_tcav.head.cut.layer.name, for_tcav.head.pools, for_tcav.head.is_linear) == (
        "layer4.0",
        False,
        False,
    )


class CountsItsBatch(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.head = nn.Conv2d(3, 4, 8, 8), nn.Linear(64, 3)

    def forward(self, x):
        count = len(x)
        return self.head(self.conv(x).reshape(count, -1))


NETS = {name: lambda build=build: randomised(build)[0] for name, build in TRANSFORMERS.items()}
NETS |= {"skip connection": tiny_net, "counts its batch": CountsItsBatch, "plain": tiny.net}


@pytest.mark.parametrize("name", NETS)
def test_at_every_cut_the_two_halves_give_the_models_logits(name):
    model, run = loaded(seeded(NETS[name])), Run()
    predictions = [ws.predict(model, tiny.picture(seed)) for seed in range(3)]
    for cut in cuts(model.engine, run):
        reader = Reader.at(model, cut.layer.name, run)
        states = reader.head.compact(torch.stack(reader.states([one.seen for one in predictions], run)))
        found = reader.head.logits(3, states.__getitem__, run)
        np.testing.assert_allclose(found, [one.logits for one in predictions], atol=2e-5)


def test_a_model_without_a_grid_is_told_so():
    with pytest.raises(ws.WhyscopeError, match="Concepts cannot be found in"):
        Reader.at(sets.lamp_reader(), "auto", Run())


def test_crops_are_the_papers_and_are_not_transposed():
    cut, x = pieces.crops((224, 128), pieces.crop_side((224, 224))), seeded(torch.rand, 3, 224, 128)
    expected = x.unfold(1, 64, 51).unfold(2, 64, 51).permute(1, 2, 0, 3, 4).flatten(0, 1)
    enlarged = nn.functional.interpolate(expected, (224, 128), mode="bilinear")
    torch.testing.assert_close(cut.inputs(x, slice(None)), enlarged, atol=1e-6, rtol=0)
    assert pieces.cell_windows((28, 56), (2, 4))[[1, 4]].tolist() == [[14, 0, 28, 14], [0, 14, 14, 28]]


def test_segments_come_in_three_sizes_without_near_duplicates_each_alone_in_its_box(model):
    x = ws.predict(tiny.live_model(input_size=96), tiny.picture()).seen.tensor
    cut = pieces.segments(ImageFeatures(x, tiny.FIELDS["mean"], tiny.FIELDS["std"]))
    flat = cut.masks.reshape(len(cut.masks), -1).astype(int)
    shared, sizes = flat @ flat.T, flat.sum(1)
    assert np.triu(shared / (sizes + sizes[:, None] - shared), 1).max() <= 0.5
    assert flat.sum(0).max() == 3 and flat.sum(0).min() >= 1
    for mask, (left, top, right, bottom) in zip(cut.masks, cut.boxes, strict=True):
        assert mask[top:bottom, left:right].sum() == mask.sum() and min(right - left, bottom - top) >= 27
    assert (cut.inputs(x, slice(-1, None)) == 0).float().mean() > 0.5
