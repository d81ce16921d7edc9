"""A model that tells colours by their exact levels, so that any wrong feeding misleads it."""

import numpy as np
import torch
from PIL import Image
from torch import nn

from whyscope.inputs.normalisations import NORMALISATIONS

COLOURS = {
    "1": (200, 90, 60),
    "10": (60, 90, 200),
    "2": (150, 100, 80),
    "3": (110, 105, 95),
    "4": (80, 100, 150),
    "5": (40, 40, 30),
}
NAMES = sorted(COLOURS)


def nearest_colour(normalisation="half", order="rgb"):
    known = NORMALISATIONS[normalisation]
    centres = (
        torch.tensor([COLOURS[name] for name in NAMES]) / 255 - torch.tensor(known.mean)
    ) / torch.tensor(known.std)
    head = nn.Linear(3, len(NAMES))
    head.load_state_dict(
        {"weight": centres.flip(1) if order == "bgr" else centres, "bias": -centres.square().sum(1) / 2}
    )
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)


def write_pictures(folder, each=10):
    generator = np.random.default_rng(0)
    for name, colour in COLOURS.items():
        (folder / name).mkdir(parents=True)
        for number in range(each):
            Image.fromarray((colour + generator.integers(-9, 10, (8, 8, 3))).astype(np.uint8)).save(
                folder / name / f"{number}.png"
            )
    return folder
