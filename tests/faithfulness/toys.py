"""Models whose right answers can be worked out by hand."""

import numpy as np
import torch
from PIL import Image

import whyscope as ws
from tests.methods.helpers import MEAN, SIZE, STD, Formula, as_tensor, load, picture


def sigmoid(z):
    return 1 / (1 + np.exp(-np.asarray(z, float)))


def adding(weights):
    """A white grey-scale picture is all ones to it, so the logit is the sum of the weights that are left."""
    weights = torch.tensor(np.asarray(weights), dtype=torch.float32)
    net = Formula(lambda x: (x[:, 0] * weights).sum((1, 2)))
    model = ws.load_model(net, input_size=weights.shape, mean=0.0, std=1.0, device="cpu")
    return model, Image.new("L", weights.shape[::-1], 255)


def linear():
    """The model, its picture, and each pixel's exact share of the logit."""
    weights = torch.randn(3, *SIZE, generator=torch.Generator().manual_seed(1)) * 0.05
    model = load(Formula(lambda x: (x * weights).sum((1, 2, 3))))
    return model, picture(), (as_tensor(picture())[0] * weights).sum(0).numpy()


def probability(net, x, target):
    with torch.no_grad():
        return net.eval()(x.float()).softmax(1)[:, target].item()


def colour(level):
    return torch.tensor([(level - mean) / std for mean, std in zip(MEAN, STD, strict=True)])[:, None, None]
