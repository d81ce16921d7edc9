import numpy as np
from PIL import Image

from whyscope.inputs.datasets import open_data


def test_class_folders(real_data):
    data = open_data(real_data / "imagenette")
    assert np.bincount(data.labels).tolist() == [387, 395, 357, 386, 409, 394, 389, 419, 399, 390]
    assert data.classes[0] == "n01440764" and data.photo(0).image.size == (224, 224)


def test_class_folders_with_a_split_table(real_data):
    data = open_data(real_data / "birds")
    assert (len(data), len(data.classes), data.held_out.sum(), data.skipped) == (1183, 20, 600, ())
    assert data.columns["species"] == tuple(data.classes[label] for label in data.labels)


def test_boxes(real_data):
    data = open_data(real_data / "localisation/imagenet-boxes", label="wnid")
    assert np.bincount(data.labels).tolist() == [50] * 10 and data.columns["label"][0] == "tench"
    assert data.region(0).sum() == 146 * 95 + 119 * 32  # two boxes that overlap


def test_masks(real_data):
    folder = real_data / "localisation/pets"
    data = open_data(folder / "labels.csv", label="breed")
    assert (len(data), len(data.classes), data.skipped) == (231, 25, ())
    with Image.open(folder / "masks/Egyptian_Mau_10.png") as mask:
        assert np.array_equal(
            data.region(data.names.index("images/Egyptian_Mau_10.jpg")), np.asarray(mask) > 0
        )
