"""The normalisations that most image models are trained with, for pixels from 0 to 1."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Normalisation:
    title: str
    mean: tuple[float, ...]  # red, green, blue
    std: tuple[float, ...]

    def for_model(self, channels: int, order: str) -> dict[str, tuple[float, ...]]:
        """As a card's fields, which follow the model's own order of channels."""
        if channels == 1:
            return {
                name: (round(sum(one) / 3, 10 if len(set(one)) == 1 else 3),)
                for name, one in self._fields.items()
            }
        return {name: one[:: -1 if order == "bgr" else 1] for name, one in self._fields.items()}

    @property
    def _fields(self) -> dict[str, tuple[float, ...]]:
        return {"mean": self.mean, "std": self.std}


_A_LEVEL = (round(1 / 255, 10),) * 3

IMAGENET = Normalisation("ImageNet's", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
NORMALISATIONS = {
    "imagenet": IMAGENET,
    "half": Normalisation("−1 to 1 (both 0.5)", (0.5,) * 3, (0.5,) * 3),
    "none": Normalisation("0 to 1 (none)", (0.0,) * 3, (1.0,) * 3),
    "bytes": Normalisation("0 to 255", (0.0,) * 3, _A_LEVEL),
    "caffe": Normalisation(
        "Caffe's (0 to 255, less ImageNet's mean)", (0.48502, 0.457957, 0.407604), _A_LEVEL
    ),
    "clip": Normalisation(
        "CLIP's", (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
    ),
}


def name_of(mean: tuple[float, ...], std: tuple[float, ...]) -> str | None:
    """For numbers in the order red, green, blue."""
    for name, known in NORMALISATIONS.items():
        own = known.for_model(len(mean), "rgb")
        if all(
            math.isclose(a, b, rel_tol=1e-4)
            for a, b in zip(own["mean"] + own["std"], mean + std, strict=True)
        ):
            return name
    return None
