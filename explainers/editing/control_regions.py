"""Places to set a suspected region against: the same shape, moved to where it overlaps itself least."""

import numpy as np


class ControlRegions:
    def __init__(self, region: np.ndarray) -> None:
        """`region` is (H, W) bool, with some pixels in it and some not."""
        self._region = region
        spectrum = np.fft.rfft2(region)
        shared = np.rint(np.fft.irfft2(spectrum * spectrum.conj(), region.shape))  # at each cyclic shift
        stays_whole = np.outer(_in_frame(region.max(1)), _in_frame(region.max(0)))
        least = shared == shared.min()
        # A large region has no room to move, and then wraps round the edges.
        self._shifts = np.argwhere(least & stays_whole if (least & stays_whole).any() else least)
        self.overlap = float(shared.min() / region.sum())

    def draw(self, generator: np.random.Generator) -> np.ndarray:
        return np.roll(self._region, self._shifts[generator.integers(len(self._shifts))], (0, 1))


def _in_frame(occupied: np.ndarray) -> np.ndarray:
    """For each cyclic shift along one axis, whether the region stays in one piece."""
    places, size = np.flatnonzero(occupied), len(occupied)
    return (places[0] + np.arange(size)) % size + places[-1] - places[0] < size
