"""The models that Whyscope knows by name."""

from whyscope import paths
from whyscope.loading.card_file import read_card
from whyscope.loading.cards import ModelCard

__all__ = ["DEFAULT_MODEL", "ModelCard", "catalogue"]

DEFAULT_MODEL = "timm/resnet18.a1_in1k"


def catalogue() -> dict[str, ModelCard]:
    """The default first, then from the smallest download to the largest."""
    cards = [read_card(path) for path in paths.bundled("models").glob("*.toml")]
    cards.sort(key=lambda card: (card.name != DEFAULT_MODEL, card.download_megabytes, card.title))
    return {card.name: card for card in cards}
