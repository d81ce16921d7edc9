"""Names for a model's classes."""

import functools
import re

from explainers.errors import WhyscopeError
from whyscope.loading.cards import IMAGENET_LABELS


def class_labels(
    given: tuple[str, ...] | str | None, classes: int, name: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The labels, and a note if they are made up."""
    if given is None:
        note = "The classes have no names, so they are numbered. Pass labels to name them."
        return tuple(f"class {index}" for index in range(classes)), (note,)
    labels = imagenet_labels() if isinstance(given, str) else given
    if len(labels) != classes:
        raise WhyscopeError(
            f"{name} has {classes} outputs, but {len(labels)} labels were given. "
            "Give one label for each output, in class order."
        )
    return labels, ()


def are_numbered(labels: tuple[str, ...]) -> bool:
    """Whether they were made up here, or by transformers."""
    return all(label in (f"class {index}", f"LABEL_{index}") for index, label in enumerate(labels))


def spelled_out(name: str) -> str:
    """ImageNet's label for a WordNet id, such as n01440764. Any other name stays as it is."""
    return labels_by_wordnet_id().get(name, name) if re.fullmatch(r"n\d{8}", name) else name


@functools.cache
def labels_by_wordnet_id() -> dict[str, str]:
    from timm.data import ImageNetInfo

    return ImageNetInfo(IMAGENET_LABELS).label_descriptions(as_dict=True)


def imagenet_labels() -> tuple[str, ...]:
    return tuple(labels_by_wordnet_id().values())
