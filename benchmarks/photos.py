"""The ten photos that RISE is judged on, and their converged maps."""

import os
from pathlib import Path

import numpy as np
import platformdirs
import torch

from benchmarks.paper_rise import converged
from explainers.engine.run import Run
from whyscope.inputs.images import read_photo
from whyscope.model import Model
from whyscope.results import digest_of

CONVERGED_MASKS = 8000
CONVERGED_SEED = 20181


def real_data() -> Path:
    return Path(os.environ.get("WHYSCOPE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def ten_photos() -> list[Path]:
    """The first validation photo of each Imagenette class."""
    root = real_data()
    folders = sorted((root / "imagenette").glob("n*"))
    if len(folders) != 10:
        raise SystemExit(
            f"{root / 'imagenette'} does not hold Imagenette's ten class folders. "
            "Set WHYSCOPE_TEST_DATA to the folder above them."
        )
    return [min(folder.glob("ILSVRC2012_val*")) for folder in folders]


def converged_map(model: Model, photo: Path) -> np.ndarray:
    """For the top class. It takes minutes, so it is kept in the user's cache folder."""
    prediction = model.predict(read_photo(photo))
    key = digest_of([model.network.digest, prediction.seen.pixels.tolist(), CONVERGED_MASKS, CONVERGED_SEED])
    path = platformdirs.user_cache_path("whyscope-benchmarks", ensure_exists=True) / f"{key}.npy"
    if not path.exists():
        forward, top = model.engine.backend(Run()).forward, int(prediction.logits.argmax())

        def score(images: torch.Tensor) -> torch.Tensor:
            return forward(images.to(model.engine.device)).softmax(1)[:, top].cpu()

        with torch.no_grad():
            np.save(path, converged(score, prediction.seen.tensor, CONVERGED_MASKS, CONVERGED_SEED).numpy())
    return np.load(path)
