"""The strategic cluster graph (Fel et al. 2023): pictures that the model decides by the same concepts."""

import numpy as np

_FEWEST_TO_EMBED = 8


def embed(importances: np.ndarray, seed: int) -> np.ndarray:
    """(N, 2), by t-SNE. Of the importances, since two pictures can hold a concept and use it differently."""
    from sklearn.manifold import TSNE

    points = np.pad(importances, ((0, 0), (0, max(2 - importances.shape[1], 0))))
    if len(np.unique(points, axis=0)) < _FEWEST_TO_EMBED:
        return points[:, :2]
    neighbours = min(20, (len(points) - 1) / 3)
    return TSNE(perplexity=neighbours, max_iter=400, random_state=seed, n_jobs=1).fit_transform(points)


def prevalence(importances: np.ndarray) -> np.ndarray:
    """The share of pictures in which each concept matters most."""
    return np.bincount(importances.argmax(1), minlength=importances.shape[1]) / len(importances)


def reliability(importances: np.ndarray, is_right: np.ndarray) -> list[float | None]:
    """The accuracy on those pictures. None where there are none."""
    groups = (is_right[importances.argmax(1) == concept] for concept in range(importances.shape[1]))
    return [float(group.mean()) if len(group) else None for group in groups]
