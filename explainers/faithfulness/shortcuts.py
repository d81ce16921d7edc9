"""Looking for a shortcut: a fixed place where one class's maps gather, and whose content makes the class.

Maps only propose a place. The model then has to confirm it, on pictures with that place pasted in.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

GRID = 24
FEWEST_A_CLUSTER = 5
_MOST_CLUSTERS = 4
_WINDOW, _STRIDES = 0.25, 6  # a window's side as a share of the picture's; its steps along a side
_LEAST_SHARE = 2.0  # times the window's area, and times what other classes put there
_LEAST_BORDER_SHARE = 4.0  # times its area
_FALSE_ALARM = 0.01
_MOST_TRIED = 48
_LEAST_TURNED, _LEAST_LOST = 0.25, 0.1
_ALIKE = 0.05  # of the variance between other pictures

Box = tuple[float, float, float, float]  # left, top, right, bottom, as shares

BOXES: list[Box] = [
    (float(left), float(top), float(left) + _WINDOW, float(top) + _WINDOW)
    for top in np.linspace(0, 1 - _WINDOW, _STRIDES + 1)
    for left in np.linspace(0, 1 - _WINDOW, _STRIDES + 1)
]


@dataclass(frozen=True)
class Place:
    box: Box
    members: np.ndarray  # the pictures whose maps gather there, the strongest first
    share: float
    share_elsewhere: float


@dataclass(frozen=True)
class Confirmation:
    pasted_on: int
    turned: float
    turned_by_control: float
    right: float
    right_when_covered: float


def evidence(maps: Tensor, raised: bool) -> np.ndarray:
    """Each map's positive part on a coarse grid, adding up to 1, or all zeros where there is none."""
    above = (maps - maps.amin((1, 2), keepdim=True) if raised else maps).clamp(min=0).double()
    cells = functional.adaptive_avg_pool2d(above, (min(GRID, maps.shape[1]), min(GRID, maps.shape[2])))
    return (cells / cells.sum((1, 2), keepdim=True)).nan_to_num().float().numpy()


def clusters(maps: np.ndarray, seed: int) -> list[np.ndarray]:
    """Indices of similar maps: the largest group first, and in each the most typical map first."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    points = np.sqrt(maps.reshape(len(maps), -1)).astype(float)  # distances are then Hellinger's
    most = min(_MOST_CLUSTERS, len(points) // FEWEST_A_CLUSTER, len(np.unique(points, axis=0)))
    splits = [KMeans(count, n_init=4, random_state=seed).fit_predict(points) for count in range(2, most + 1)]
    split = max(splits, key=lambda labels: silhouette_score(points, labels), default=np.zeros(len(points)))
    groups = [np.flatnonzero(split == label) for label in np.unique(split)]
    ordered = [
        g[np.linalg.norm(points[g] - points[g].mean(0), axis=1).argsort(kind="stable")] for g in groups
    ]
    return sorted(ordered, key=len, reverse=True)


def gathering_places(
    maps: np.ndarray, members: np.ndarray, others: np.ndarray, classes: int
) -> Iterator[Place]:
    """Where these maps gather and other classes' do not; then where on the border they gather at all.

    The second is for a corner in which each class has a mark of its own, such as its hospital's.
    """
    from scipy.stats import mannwhitneyu

    if len(members) < FEWEST_A_CLUSTER or not len(others):
        return
    windows = _windows(maps.shape[1:])
    own, rest = (maps[rows].reshape(len(rows), -1) @ windows.T for rows in (members, others))
    areas, shares, elsewhere = windows.mean(1), own.mean(0), rest.mean(0)

    def place_at(window: int, least: float) -> Iterator[Place]:
        gathered = (-own[:, window]).argsort(kind="stable")[: (own[:, window] >= least).sum()]
        if shares[window] >= least and len(gathered) >= FEWEST_A_CLUSTER:
            share = float(own[gathered, window].mean())
            yield Place(BOXES[window], members[gathered], share, float(elsewhere[window]))

    best = int((shares - elsewhere).argmax())
    chance = mannwhitneyu(own[:, best], rest[:, best], alternative="greater").pvalue * len(BOXES) * classes
    if chance < _FALSE_ALARM:
        yield from place_at(best, _LEAST_SHARE * max(areas[best], elsewhere[best]))
    best = int(np.where(list(map(_is_central, BOXES)), 0, shares / areas).argmax())
    yield from place_at(best, _LEAST_BORDER_SHARE * areas[best])


def is_bound_to_place(maps: np.ndarray, place: Place, classes: int) -> bool:
    """Whether more of a whole class's maps gather there than in a typical window.

    A thing that moves about also fills some window in a few pictures, and clustering finds those few.
    """
    from scipy.stats import binom

    windows = _windows(maps.shape[1:])
    counts = (maps.reshape(len(maps), -1) @ windows.T >= _LEAST_SHARE * windows.mean(1)).sum(0)
    usual = (np.median(counts) + 0.5) / (len(maps) + 1)
    chance = binom.sf(counts[BOXES.index(place.box)] - 1, len(maps), usual)
    return bool(chance * len(BOXES) * classes < _FALSE_ALARM)


def confirm(
    place: Place,
    others: np.ndarray,
    inputs: Callable[[np.ndarray], Tensor],
    says_class: Callable[[Tensor], np.ndarray],
    seed: int,
) -> Confirmation | None:
    """None unless what lies there turns other classes' pictures into this class."""
    from scipy.stats import fisher_exact

    generator = np.random.default_rng(seed)
    own = inputs(generator.permutation(place.members)[:_MOST_TRIED])
    hosts = inputs(generator.permutation(others)[:_MOST_TRIED])
    hosts = hosts[torch.from_numpy(~says_class(hosts))]
    inside = torch.from_numpy(_inside(place.box, own.shape[2:]))
    right, covered = says_class(own), says_class(torch.where(inside, 0, own))
    if len(hosts) < 2:
        return None
    # The middle of a picture is usually the thing itself, unless it is the same in all and is needed.
    is_stamp = (
        _look_alike(own[..., inside], hosts[..., inside]) and right.mean() - covered.mean() > _LEAST_LOST
    )
    if _is_central(place.box) and not is_stamp:
        return None
    turned, control = (
        says_class(torch.where(inside, donors, hosts))
        for donors in (own[torch.arange(len(hosts)) % len(own)], hosts.roll(1, 0))
    )
    counts = [[found.sum(), (~found).sum()] for found in (turned, control)]
    if turned.mean() - control.mean() < _LEAST_TURNED or fisher_exact(counts, "greater")[1] > _FALSE_ALARM:
        return None
    shares = (turned, control, right, covered)
    return Confirmation(len(hosts), *(float(found.mean()) for found in shares))


def _windows(shape: tuple[int, ...]) -> np.ndarray:
    return np.stack([_inside(box, shape).ravel() for box in BOXES])


def _inside(box: Box, shape: tuple[int, ...]) -> np.ndarray:
    left, top, right, bottom = np.array(box) * (shape[1], shape[0], shape[1], shape[0])
    inside = np.zeros(shape, bool)
    inside[
        round(top) : max(round(bottom), round(top) + 1), round(left) : max(round(right), round(left) + 1)
    ] = True
    return inside


def _is_central(box: Box) -> bool:
    return min(box) > 0 and max(box) < 1


def _look_alike(own: Tensor, others: Tensor) -> bool:
    """Whether a quarter of the window is nearly the same in all the class's pictures. (N, C, pixels)."""
    return bool(own.var(0).mean(0).quantile(0.25) < _ALIKE * others.var(0).mean())
