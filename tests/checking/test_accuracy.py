import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import whyscope as ws
from explainers.engine.run import Run
from tests.checking.colours import NAMES, nearest_colour, write_pictures
from tests.fixtures.tiny import net
from tests.loading.exports import to_onnx
from whyscope.checking.accuracy import accuracy, does_much_better
from whyscope.checking.conclusions import concluded, labels_of_folders
from whyscope.findings.model_check import on_labelled
from whyscope.inputs.datasets import open_data
from whyscope.inputs.normalisations import IMAGENET, NORMALISATIONS
from whyscope.inputs.preprocessing import Preprocessing
from whyscope.loading.card_file import encode_card

RIGHT = {"input_size": 8, "mean": 0.5, "std": 0.5, "labels": NAMES}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return open_data(write_pictures(tmp_path_factory.mktemp("colours")))


def checked(module, data, **fields):
    return accuracy(ws.load_model(module, device="cpu", **RIGHT | fields), data, Run())


def test_a_model_that_is_fed_rightly_gets_no_warning(data):
    found = checked(nearest_colour(), data)
    assert (found.right, found.pictures, found.remedy) == (60, 60, None)
    assert on_labelled(found, "colours").tone == "good"


@pytest.mark.parametrize(
    ("trained", "given", "changed"),
    [
        *(((name, "rgb"), {}, {"mean", "std"}) for name in ("imagenet", "none", "bytes")),
        (("half", "bgr"), {}, {"mean", "std", "channel_order"}),
        (("half", "rgb"), {"channel_order": "bgr"}, {"mean", "std", "channel_order"}),
        (("caffe", "bgr"), {}, {"mean", "std", "channel_order"}),
        (("imagenet", "bgr"), {"mean": 0, "std": 1}, {"mean", "std", "channel_order"}),
        (("none", "bgr"), {}, {"mean", "std", "channel_order"}),
        (("half", "rgb"), {"labels": sorted(NAMES, key=int)}, {"labels"}),
        (("half", "rgb"), {"labels": None}, {"labels"}),
        (("half", "rgb"), {"labels": ["2", "4", "1", "5", "10", "3"]}, {"labels"}),
        (("none", "rgb"), {"labels": sorted(NAMES, key=int)}, {"mean", "std", "labels"}),
    ],
)
def test_what_is_set_wrongly_is_found_and_its_remedy_mends_it(data, trained, given, changed):
    found = checked(nearest_colour(*trained), data, **given)
    assert found.share < 0.85 and set(found.remedy.fields) == changed
    assert on_labelled(found, "colours").tone == "warning"
    mended = checked(nearest_colour(*trained), data, **given | dict(found.remedy.fields))
    assert (mended.share, found.remedy.accuracy, mended.remedy) == (1, 1, None)


def test_a_model_that_answers_at_random_gets_no_remedy_and_is_said_to_guess(data):
    def noise(images, seed):
        return torch.stack(
            [
                torch.randn(6, generator=torch.Generator().manual_seed(seed + int(1e4 * one.abs().sum())))
                for one in images
            ]
        )

    found = [checked(lambda images, seed=seed: noise(images, seed), data) for seed in range(12)]
    assert [one.remedy for one in found] == [None] * 12
    assert "no better than guessing" in on_labelled(found[0], "colours").headline


@pytest.mark.parametrize("given", ["half", "imagenet"])
def test_a_batch_norm_shows_a_wrong_normalisation_that_costs_no_accuracy(tmp_path, given):
    generator = np.random.default_rng(0)
    for number in range(40):
        (folder := tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        pixels = generator.integers(0, 156, (8, 8, 3)) + 100 * np.eye(3, dtype=int)[number % 2]
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    module = nn.Sequential(
        nn.BatchNorm2d(3, momentum=None), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.ZeroPad1d((0, -1))
    )
    steps, data = Preprocessing((8, 8), IMAGENET.mean, IMAGENET.std), open_data(tmp_path)
    module(torch.stack([steps.prepare(data.photo(index).image).tensor for index in range(40)]))
    found = checked(module, data, labels=["a", "b"], **NORMALISATIONS[given].for_model(3, "rgb"))
    assert found.share == 1
    if given == "imagenet":
        assert found.remedy is None
    else:
        assert found.remedy.fields["std"] == IMAGENET.std and "looks wrong" in on_labelled(found, "").headline


def test_a_gain_must_be_large_and_beyond_chance():
    def gain(won, lost, pictures):
        before = np.arange(pictures) >= won
        return does_much_better(np.arange(pictures) < pictures - lost, before)

    assert [gain(7, 0, 100), gain(6, 0, 100), gain(20, 12, 100), gain(40, 0, 1000)] == [
        True,
        False,
        False,
        False,
    ]


def test_one_channel_has_no_order_and_unknown_classes_are_named(data):
    grey = checked(net(channels=1, classes=6), data, **NORMALISATIONS["none"].for_model(1, "rgb"))
    assert grey.remedy is None or "channel_order" not in grey.remedy.fields
    with pytest.raises(ws.WhyscopeError, match="no class called"):
        checked(nearest_colour(), open_data("shortcut"))


def test_a_failed_check_stays_with_the_model_until_one_passes(data, tmp_path):
    def kept(model):
        card = concluded(model.network.loaded.located, accuracy(model, data, Run())).card
        (tmp_path / "a.toml").write_text(encode_card(card.model_copy(update={"weights": "model.onnx"})))
        return ws.load_model(tmp_path / "a.toml")

    path = to_onnx(nearest_colour(), tmp_path, (3, 8, 8))
    wrong = kept(ws.load_model(path, mean=0, std=1, **labels_of_folders(len(NAMES), data)))
    assert "failed its check" in ws.explain(wrong, data.photo(0).image, "occlusion").notes[0]
    assert "order of the labels is a guess" in wrong.notes[-1]
    mended = kept(ws.load_model(tmp_path / "a.toml", mean=0.5, std=0.5))
    assert (mended.notes, mended.labels) == ((), tuple(NAMES))
