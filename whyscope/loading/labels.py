"""Names for a model's classes."""

from explainers.errors import WhyscopeError
from whyscope.loading.cards import IMAGENET_LABELS


def class_labels(
    given: tuple[str, ...] | str | None, classes: int, name: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The labels, and a note if they are made up."""
    if given is None:
        note = "The classes have no names, so they are numbered. Pass labels to name them."
        return tuple(f"class {index}" for index in range(classes)), (note,)
    labels = _imagenet_labels() if isinstance(given, str) else given
    if len(labels) != classes:
        raise WhyscopeError(
            f"{name} has {classes} outputs, but {len(labels)} labels were given. "
            "Give one label for each output, in class order."
        )
    return labels, ()


def _imagenet_labels() -> tuple[str, ...]:
    from timm.data import ImageNetInfo

    return tuple(ImageNetInfo(IMAGENET_LABELS).label_descriptions())
