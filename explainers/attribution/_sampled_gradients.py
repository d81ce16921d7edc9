"""Running moments of randomly drawn gradients, for SmoothGrad's family and Gradient SHAP."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from explainers.declare.estimate import root_mean_square, sampling_error
from explainers.engine.seeding import global_randomness
from explainers.game import Game

_SAMPLES_A_ROUND = 4

Draw = Callable[[Callable[[Tensor], Tensor], Tensor], Tensor]


@dataclass(frozen=True)
class Moments:
    count: int = 0
    total: Tensor | float = 0.0
    total_square: Tensor | float = 0.0

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.count + other.count, self.total + other.total, self.total_square + other.total_square
        )

    @classmethod
    def of(cls, samples: Tensor) -> "Moments":
        wide = samples.detach().double()  # a variance is a small difference of these sums
        return cls(len(wide), wide.sum(0), wide.square().sum(0))

    @property
    def mean(self) -> Tensor:
        return torch.as_tensor(self.total / self.count)

    @property
    def mean_square(self) -> Tensor:
        return torch.as_tensor(self.total_square / self.count)

    @property
    def variance(self) -> Tensor:
        return (self.mean_square - self.mean.square()).clamp(min=0)


def sampled_maps(
    game: Game, samples: int, draw: Draw, statistic: Callable[[Moments], Tensor]
) -> Iterator[tuple[Tensor, dict[str, float]]]:
    """Yield the map after each round, with its error as the two halves of the samples show it.

    `draw(logit, copies)` returns one sample for each copy of the input. The copies are on the CPU,
    because that is the generator which `global_randomness` seeds.
    """
    game.run.begin("Sampling gradients", samples)
    seeds = game.generator()
    even, odd = Moments(), Moments()
    for start in range(0, samples, _SAMPLES_A_ROUND):
        copies = game.features.x.cpu().repeat(min(_SAMPLES_A_ROUND, samples - start), 1, 1, 1)
        with global_randomness(int(torch.randint(2**31, (), generator=seeds))) as pause:
            drawn = draw(game.differentiable("logit", pause), copies.requires_grad_())
        even, odd = even + Moments.of(drawn[0::2]), odd + Moments.of(drawn[1::2])
        values = statistic(even + odd)
        error = root_mean_square(statistic(even) - statistic(odd)) / 2
        yield values, sampling_error(values, error, even.count + odd.count)
