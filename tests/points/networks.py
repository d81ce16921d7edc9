"""Small networks of the usual designs, with seeded weights."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import whyscope as ws
from explainers.engine.seeding import global_randomness

LABELS = ["a", "b", "c"]
WIDTH = 40


def cloud(count=WIDTH, seed=0):
    """By default as many points as channels, so that no shape tells the two apart."""
    return np.random.default_rng(seed).uniform(-1, 1, (count, 3)).astype(np.float32)


def built(design):
    with global_randomness(0):
        return design().eval().requires_grad_(False)


def load(design, **keywords):
    return ws.load_model(built(design), kind="points", **{"labels": LABELS} | keywords)


class Plain(nn.Module):
    def __init__(self, inputs=3, pooled=WIDTH):
        super().__init__()
        self.each, self.head = nn.Linear(inputs, WIDTH), nn.Linear(pooled, len(LABELS))

    def features(self, x):
        """(batch, points, channels), of both signs."""
        return self.each(x).tanh()

    def forward(self, x):
        return self.head(self.features(x).max(1)[0])


class Mean(Plain):
    def forward(self, x):
        return self.head(self.features(x).mean(1))


class Aligned(Plain):
    """As the usual PointNet: channels first, an earlier pooling, log-probabilities and a second output."""

    def __init__(self):
        super().__init__()
        self.first, self.turn = nn.Conv1d(3, 16, 1), nn.Linear(16, 9)

    def features(self, x):
        turn = self.turn(self.first(x.transpose(1, 2)).amax(2)).view(-1, 3, 3) + torch.eye(3)
        return super().features(x @ turn)

    def forward(self, x):
        pooled = functional.adaptive_max_pool1d(self.features(x.transpose(1, 2)).transpose(1, 2), 1)
        return self.head(pooled.flatten(1).relu_()).log_softmax(1), x


class Graph(Plain):
    """As DGCNN: a maximum over five neighbours, then the same features pooled in two ways."""

    def __init__(self):
        super().__init__(6, 2 * WIDTH)

    def features(self, x):
        nearest = (x[:, :, None] - x[:, None]).norm(dim=-1).topk(5, largest=False).indices
        around, own = x[torch.arange(len(x))[:, None, None], nearest], x[:, :, None].expand(-1, -1, 5, -1)
        return super().features(torch.cat([around - own, own], -1)).amax(2)

    def forward(self, x):
        features = self.features(x)
        return self.head(torch.cat([features.amax(1), features.mean(1)], 1))


class TwoLayers(Plain):
    def __init__(self):
        super().__init__(3, 2 * WIDTH)

    def features(self, x):
        return torch.cat([self.each(x).tanh(), self.each(x).relu()], -1)

    def forward(self, x):
        return self.head(torch.cat([half.amax(1) for half in self.features(x).split(WIDTH, -1)], 1))


class Fixed(Plain):
    def forward(self, x):
        assert x.shape[1] == WIDTH
        return self.head(functional.max_pool1d(self.features(x).transpose(1, 2), WIDTH)[..., 0])


class Window(Plain):
    """As with `MaxPool1d(num_points)`, which passes over the points beyond its last whole window."""

    def __init__(self, size=512):
        super().__init__()
        self.pool = nn.MaxPool1d(size)

    def forward(self, x):
        return self.head(self.pool(self.features(x).transpose(1, 2)).reshape(-1, WIDTH))


class Squeezed(Plain):
    def forward(self, x):
        return self.head(self.features(x).amax(1).squeeze()).log_softmax(1)


class FixedMean(Mean):
    def forward(self, x):
        assert x.shape[1] == WIDTH
        return super().forward(x)


class Thinned(Plain):
    """As PointNet++, it pools over some points only. Its centring is a pooling too, but not the last word."""

    def forward(self, x):
        x = x - x.mean(1, keepdim=True)
        outermost = x.norm(dim=-1).argsort(1)[:, -6:, None].expand(-1, -1, 3)
        return super().forward(x.gather(1, outermost))


class Counting(nn.Module):
    """The first logit counts the points with x over 0.5, so each one's due is known."""

    def forward(self, x):
        x, _, _ = x.unbind(2)
        return (x > 0.5).sum(1, keepdim=True) * torch.tensor([1.0, 0.0, 0.0])
