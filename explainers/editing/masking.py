"""An edit as removal: the model is given the picture with what is not kept filled in."""

from typing import Literal

import torch
from torch import Tensor

from explainers.engine.run import Run
from explainers.features.image import Baseline, ImageFeatures
from explainers.features.imputation import imputation_noise, impute

Filling = Baseline | Literal["road"]


class Masking:
    def __init__(self, features: ImageFeatures, fill: Filling) -> None:
        self._features, self._imputes = features, isinstance(fill, str) and fill == "road"
        self._reference = features.reference("mean" if self._imputes else fill)  # type: ignore[arg-type]

    def inputs(self, keep: Tensor, run: Run) -> Tensor:
        """(N, H, W) shares in 0..1 to a batch for the model."""
        keep = keep.to(self._features.x.device)
        if not self._imputes:
            return self._features.keeping(keep, self._reference)
        return torch.stack([self._imputed(one < 0.5, run) for one in keep])

    def _imputed(self, removed: Tensor, run: Run) -> Tensor:
        """ROAD removes a pixel whole or not at all, and needs one left to fill the others from."""
        run.check()
        if bool(removed.all()):
            return self._reference
        x = self._features.x
        return (
            impute(x, removed) + imputation_noise(x.shape, torch.Generator().manual_seed(0)).to(x) * removed
        )
