"""A model of your own: a class that no library knows, and the function that its card names."""

from torch import Tensor, nn


class DigitReader(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(1, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 3, stride=2, padding=1),
            nn.ReLU(),
        )
        self.head = nn.Linear(2 * width * 4 * 4, 10)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images).flatten(1))


def build(width: int) -> nn.Module:
    """Whyscope calls it with the card's arguments, and then fills in the card's weights."""
    return DigitReader(width)
