"""A network whose features are known, and pictures with known parts."""

import numpy as np
import torch
from PIL import Image
from torch import nn

import whyscope as ws
from explainers.concepts.dictionaries import Dictionary
from explainers.concepts.game import ConceptGame
from explainers.engine.run import Run
from whyscope.concepts.reader import Reader

RED, GREEN, BLUE = range(3)
SLOPES = torch.tensor([6.0, 1.0, -2.0])  # of the logit of "yes", by colour


class Colours(nn.Module):
    """The channels of `late` are each cell's amounts of red, green and blue."""

    def __init__(self, then=None):
        super().__init__()
        self.early, self.late, self.then = nn.AvgPool2d(2), nn.AvgPool2d(2), then

    def forward(self, x):
        means = self.late(self.early(x.relu())).mean((2, 3))
        logit = 10 * means @ SLOPES - 1 if self.then is None else self.then(means)
        return torch.stack([torch.zeros_like(logit), logit], 1)


def colours(then=None):
    fields = {"input_size": 28, "mean": (0,) * 3, "std": (1,) * 3, "labels": ["no", "yes"]}
    return ws.load_model(Colours(then), **fields, device="cpu")


def spots(seed, shown=(RED, GREEN, BLUE)):
    """Squares of pure colour on black, each in a row of its own."""
    generator, pixels = np.random.default_rng(seed), np.zeros((28, 28, 3), np.uint8)
    for colour, row in zip(shown, generator.permutation(3), strict=False):
        left = generator.integers(19)
        pixels[9 * row : 9 * row + 8, left : left + 8, colour] = generator.integers(150, 256)
    return Image.fromarray(pixels)


def spot_folders(folder, count=24):
    for name, shown in (("yes", (RED, GREEN, BLUE)), ("no", (GREEN, BLUE))):
        (folder / name).mkdir(parents=True)
        for seed in range(count):
            spots(seed + count * (name == "no"), shown).save(folder / name / f"{seed:02}.png")
    return folder


def game_of(model, atoms, pictures=6):
    """With these atoms for a dictionary."""
    reader, run = Reader.at(model, "auto", Run()), Run()
    states = reader.states([ws.predict(model, spots(seed)).seen for seed in range(pictures)], run)
    dictionary = Dictionary("nmf", nn.functional.normalize(atoms, dim=1), torch.zeros(3), torch.zeros(0))
    return ConceptGame.of(reader.head, dictionary, torch.stack(states), 1, run)
