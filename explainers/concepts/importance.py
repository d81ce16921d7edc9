"""How much each concept matters to the class's logit. Each function gives (pictures, concepts)."""

import torch
from torch import Tensor

from explainers.concepts.game import ConceptGame

DESIGNS = 32


def each_removed(concepts: int) -> Tensor:
    """Strengths with none removed, and then with one at a time."""
    return torch.cat([torch.ones(1, concepts), 1 - torch.eye(concepts)])


def occlusion(game: ConceptGame) -> Tensor:
    """How far the logit falls without it."""
    scores = game.scores(each_removed(game.concepts))
    return scores[:, :1] - scores[:, 1:]


def gradient_x_input(game: ConceptGame) -> Tensor:
    return ((game.gradients() @ game.atoms.T) * game.codes).sum(1).cpu().double()


def ice_weights(game: ConceptGame) -> Tensor:
    """(R,). ICE (Zhang et al. 2021) takes this derivative by central differences; here it is exact."""
    return (game.slopes().mean(0) @ game.atoms.T).cpu().double()


def ice_contributions(game: ConceptGame) -> Tensor:
    return game.amounts.cpu() * ice_weights(game)


def fidelity_error(game: ConceptGame) -> tuple[float, float]:
    """How far the logit moves with only what the concepts explain: ICE's share of its mean, and the gap."""
    whole, rebuilt = (one.logits(torch.ones(game.concepts))[:, game.target] for one in (game, game.rebuilt()))
    gap = float((whole - rebuilt).abs().mean())
    return gap / (abs(float(whole.mean())) + 1e-6), gap


def total_sobol(game: ConceptGame, seed: int, designs: int = DESIGNS) -> Tensor:
    """CRAFT's (Fel et al. 2023), by Jansen's estimator on Halton points. It has no sign."""
    from scipy.stats import qmc

    count = game.concepts
    first, second = torch.from_numpy(qmc.Halton(2 * count, seed=seed).random(designs)).split(count, 1)
    mixed = torch.where(torch.eye(count, dtype=torch.bool)[:, None], second, first)
    strengths = torch.cat([first[None], second[None], mixed]).flatten(0, 1).float()
    scores = game.within_budget(len(strengths)).rebuilt().scores(strengths).unflatten(1, (-1, designs))
    variance = scores[:, :2].flatten(1).var(1, correction=0)[:, None]
    indices = (scores[:, :1] - scores[:, 2:]).square().mean(2) / (2 * variance)
    return torch.where(variance > 1e-10 * scores.square().mean((1, 2))[:, None], indices, 0)
