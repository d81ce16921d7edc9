"""Openly licensed photos that come with scikit-image, so they need no download."""

from dataclasses import dataclass

from PIL import Image

from whyscope.inputs.images import Photo, read_photo


@dataclass(frozen=True)
class Sample:
    name: str
    credit: str
    skimage_name: str

    @property
    def python(self) -> str:
        """An expression for the picture, given `from PIL import Image` and `from skimage import data`."""
        return f"Image.fromarray(data.{self.skimage_name}())"

    def photo(self) -> Photo:
        from skimage import data

        return read_photo(Image.fromarray(getattr(data, self.skimage_name)()), self.name)


SAMPLES: dict[str, Sample] = {
    sample.name: sample
    for sample in (
        Sample("cat", "Stefan van der Walt, CC0", "chelsea"),
        Sample("coffee", "Rachel Michetti, CC0", "coffee"),
        Sample("tripod", "Lav Varshney, CC0", "camera"),
        Sample("rocket", "SpaceX, public domain", "rocket"),
        Sample("astronaut", "NASA, public domain", "astronaut"),
    )
}
