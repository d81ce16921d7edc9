"""Grad-CAM (Selvaraju et al. 2017): ReLU(Σₖ mean(∂f/∂Aₖ) · Aₖ), enlarged to the picture.

On a vision transformer A is the patch tokens, put back on their grid.
"""

from collections.abc import Iterator

from explainers.attribution._tapped import Tapped, layer_option
from explainers.declare.estimate import Estimate
from explainers.declare.method import Cost, Needs, method
from explainers.declare.options import Layer, Options
from explainers.game import Game

_ON_TOKENS = (
    "Grad-CAM is made for convolutions. On a transformer's tokens it often lights up the background, "
    "so compare it with RISE or SHAP."
)


class GradCamOptions(Options):
    layer: Layer = layer_option()


@method(
    "gradcam",
    title="Grad-CAM",
    summary="Where a late layer finds the features that raise the score.",
    paper="Selvaraju et al. 2017",
    signed=False,
    cost=Cost.ONE_PASS,
    needs=Needs.LAYERS,
    recommended=True,
)
def gradcam(game: Game, options: GradCamOptions) -> Iterator[Estimate]:
    from captum.attr import LayerGradCam

    tapped = Tapped(game, options.layer)
    cam = LayerGradCam(tapped.logit, tapped.window)
    cells = tapped.once(lambda image: cam.attribute(image, relu_attributions=True), game.features.x)
    yield Estimate(
        values=tapped.enlarge(cells[0]),
        meaning="Each value is the layer's evidence for the class at that place.",
        output="logit",
        caveat=_ON_TOKENS if tapped.layer.layout == "tokens" else "",
        diagnostics=tapped.describe(),
    )
