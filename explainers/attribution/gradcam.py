"""Grad-CAM (Selvaraju et al. 2017): ReLU(Σₖ mean(∂f/∂Aₖ) · Aₖ), enlarged to the picture.

On a vision transformer A is the patch tokens, put back on their grid. For a contrast it is signed:
the negative part is the Grad-CAM of the rival over the class.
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
_UNEVEN = (
    "Grad-CAM averages the gradient over all places, but at this layer the model treats places differently. "
    "The map may point to the wrong ones, so compare it with RISE or DeepLIFT."
)
_MOST_LOST_TO_AVERAGING = 0.5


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

    tapped, x, contrast = Tapped(game, options.layer), game.features.x, game.target.versus is not None
    cells = tapped.once(LayerGradCam(tapped.logit, tapped.window).attribute, x)[0]
    local = tapped.flow().sum(0)
    misled = float((cells - local).norm()) > _MOST_LOST_TO_AVERAGING * float(local.norm())
    whose = "one class over the other" if contrast else "the class"
    yield Estimate(
        values=tapped.enlarge(cells if contrast else cells.relu()),
        meaning=f"Each value is the layer's evidence for {whose} at that place.",
        output="logit",
        signed=contrast,
        caveat=_ON_TOKENS if tapped.layer.layout == "tokens" else _UNEVEN if misled else "",
        diagnostics=tapped.describe(),
    )
