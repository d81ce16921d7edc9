"""Small data sets with a known truth."""

import numpy as np
import torch
from PIL import Image
from torch import nn

import whyscope as ws
from explainers.engine.run import Run
from whyscope.evaluation.work import Work
from whyscope.inputs.datasets import open_data
from whyscope.store.parts import KeptParts

CLASSES = ("left", "right")
SIDE = 8


def write(folder, pixels, labels, classes=CLASSES):
    for number, (picture, label) in enumerate(zip(pixels, labels, strict=True)):
        (folder / classes[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / classes[label] / f"{number:04}.png", compress_level=0)
    return folder


def lamps(folder, count=48, classes=CLASSES):
    """Noise with a bright 2 × 2 lamp, at any height, at the left or the right edge."""
    generator, labels = np.random.default_rng(0), np.arange(count) % 2
    pixels = generator.integers(60, 140, (count, SIDE, SIDE, 3), np.uint8)
    for picture, label, row in zip(pixels, labels, generator.integers(SIDE - 1, size=count), strict=True):
        picture[row : row + 2, 6 * label : 6 * label + 2] = 255
    return write(folder, pixels, labels, classes)


def lamp_reader(labels=CLASSES):
    """Compares the brightness of the two edges. Further classes are never its answer."""
    head = nn.Linear(3 * SIDE * SIDE, len(labels))
    with torch.no_grad():
        weights = torch.zeros(len(labels), 3, SIDE, SIDE)
        weights[labels.index("left"), ..., :2] = weights[labels.index("right"), ..., 6:] = 0.12
        head.weight.copy_(weights.flatten(1))
        head.bias.copy_(torch.tensor([0.0 if label in CLASSES else -9 for label in labels]))
    net = nn.Sequential(nn.Flatten(), head)
    return ws.load_model(net, input_size=SIDE, mean=(0.4,) * 3, std=(0.25,) * 3, labels=labels, device="cpu")


def perform(source, model=None, settings=None):
    return Work(open_data(source), model, settings, "cpu").perform(KeptParts(Run()))
