"""Pieces of a picture: CRAFT's crops and ACE's segments, each enlarged to the model's input size."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explainers.features.image import ImageFeatures

_CROP_SHARE = 64 / 224
_STRIDE = 0.8  # of a crop's side
_SCALES = (15, 50, 80)  # segments a picture
_BLUR = 1 / 224  # of the side. A whole pixel of a tiny picture would draw rings round each edge
_SAME_SEGMENT = 0.5  # Jaccard
_LEAST_SEGMENT = 0.001  # of the picture


@dataclass(frozen=True)
class Pieces:
    boxes: np.ndarray  # (N, 4): left, top, right, bottom, in pixels
    masks: np.ndarray | None = None  # (N, H, W) bool, for segments

    def inputs(self, x: Tensor, rows: slice) -> Tensor:
        """Around a segment is the mean colour, which is within a few levels of ACE's grey."""
        if self.masks is None:  # all of one size, so two matrix products enlarge them, at twice the speed
            same = torch.stack(
                [x[:, top:bottom, left:right] for left, top, right, bottom in self.boxes[rows]]
            )
            down, across = (
                functional.interpolate(torch.eye(same.shape[-1])[None], side, mode="linear")[0].to(x)
                for side in x.shape[1:]
            )
            return down.T @ (same @ across)
        enlarged = []
        for row in range(len(self.boxes))[rows]:
            left, top, right, bottom = self.boxes[row]
            whole = x * torch.from_numpy(self.masks[row]).to(x)
            enlarged.append(
                functional.interpolate(whole[None, :, top:bottom, left:right], x.shape[1:], mode="bilinear")
            )
        return torch.cat(enlarged)


def crop_side(shape: tuple[int, ...]) -> int:
    return min(max(round(_CROP_SHARE * min(shape[:2])), 2), *shape[:2])


def crops(shape: tuple[int, ...], side: int) -> Pieces:
    stride = max(int(_STRIDE * side), 1)
    tops, lefts = (range(0, size - side + 1, stride) for size in shape[:2])
    return Pieces(np.array([(left, top, left + side, top + side) for top in tops for left in lefts]))


def segments(features: ImageFeatures) -> Pieces:
    """SLIC at three scales. A segment that an earlier one nearly equals is left out."""
    kept = np.zeros((0, math.prod(features.shape)), bool)
    for wanted in _SCALES:
        regions = features.superpixels(wanted, _BLUR * max(features.shape))
        index = regions.index.flatten().cpu().numpy()
        sizes = np.bincount(index)
        shared = np.array([np.bincount(index[mask], minlength=len(sizes)) for mask in kept]).reshape(
            -1, len(sizes)
        )
        jaccard = shared / (kept.sum(1)[:, None] + sizes - shared)
        is_new = (jaccard <= _SAME_SEGMENT).all(0) & (sizes > _LEAST_SEGMENT * len(index))
        kept = np.concatenate([kept, index == np.flatnonzero(is_new)[:, None]])
    masks = kept.reshape(-1, *features.shape)
    places = [np.argwhere(mask)[:, ::-1] for mask in masks]
    low, high = np.array([(one.min(0), one.max(0) + 1) for one in places]).transpose(1, 0, 2)
    # No more enlarged than a crop is. Blown up further, a small thing no longer excites what it did in place.
    sides = np.maximum(high - low, crop_side(features.shape))
    corners = ((low + high - sides) // 2).clip(0, np.array(features.shape[::-1]) - sides)
    return Pieces(np.concatenate([corners, corners + sides], 1), masks)


def cell_windows(shape: tuple[int, ...], grid: tuple[int, int]) -> np.ndarray:
    """A box of a crop's size round each cell, since a cell sees well beyond its own pixels."""
    sizes, counts = np.array(shape[1::-1]), np.array(grid[::-1])
    side = np.minimum(np.ceil(np.maximum(crop_side(shape), sizes / counts)), sizes)
    centres = (np.indices(grid).reshape(2, -1).T[:, ::-1] + 0.5) * sizes / counts
    corners = np.rint(centres - side / 2).clip(0, sizes - side)
    return np.concatenate([corners, corners + side], 1).astype(int)
