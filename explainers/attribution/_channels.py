"""Turning a gradient on colour channels into one number a pixel."""

from typing import Literal

from torch import Tensor

from explainers.declare.options import Options, option

Channels = Literal["largest", "signed_sum"]


class ChannelOptions(Options):
    channels: Channels = option(
        "largest", "Show the size of each pixel's largest colour gradient, or their sum with its sign."
    )

    @property
    def signed(self) -> bool:
        return self.channels == "signed_sum"

    @property
    def ends(self) -> tuple[str, str] | None:
        return ("Brighter lowers it", "Brighter raises it") if self.signed else None

    def pool(self, gradients: Tensor) -> Tensor:
        return gradients.sum(-3) if self.signed else gradients.abs().amax(-3)
