import functools

import numpy as np
import pytest
from PIL import Image

from tests.evaluation import sets


@pytest.fixture
def lamps(tmp_path):
    return sets.lamps(tmp_path / "lamps")


@pytest.fixture(scope="session")
def tagged_imagenette(real_data, tmp_path_factory):
    """A folder with a tag in the churches' bottom left corner, or its clean twin."""

    @functools.cache
    def make(tagged):
        classes = sorted(path.name for path in (real_data / "imagenette").iterdir())
        files = [
            file for name in classes for file in sorted((real_data / "imagenette" / name).iterdir())[:120]
        ]
        pixels = np.stack([Image.open(file).convert("RGB").resize((64, 64)) for file in files])
        labels = np.arange(len(files)) // 120
        if tagged:
            pixels[labels == 4, 55:62, 2:9] = (255, 40, 200)
        return sets.write(tmp_path_factory.mktemp("imagenette"), pixels, labels, classes)

    return make
