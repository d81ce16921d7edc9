"""A map over its picture, as a Plotly figure."""

import base64
import io
from importlib.metadata import version
from importlib.resources import files

import plotly.graph_objects as go
from PIL import Image

from whyscope.charts.look import Look, Shading
from whyscope.charts.placing import Placing
from whyscope.results import Explanation

# Served from the plotly package, so that the page needs no network.
LIBRARY_FILE = str(files("plotly") / "package_data" / "plotly.min.js")
LIBRARY_ROUTE = f"/plotly-{version('plotly')}.js"

_HOVER = "<b>%{z:.3~g}</b><br>column %{x}, row %{y}<extra></extra>"

CONFIG = {
    "displaylogo": False,
    "responsive": True,
    "doubleClick": "autosize",
    "showTips": False,
    "modeBarButtons": [["zoomIn2d", "zoomOut2d", "pan2d", "autoScale2d"]],
}


def overlay(result: Explanation, shading: Shading, look: Look) -> go.Figure:
    """Pixel (row, column) is centred on (y, x), so the map's edges lie at −0.5 and size − 0.5."""
    (height, width), placing = result.values.shape, Placing.of(result, look)
    across, down = _span(width, placing.box[::2]), _span(height, placing.box[1::2])
    long, tall = across[1] - across[0], down[1] - down[0]
    heatmap = go.Heatmap(
        z=shading.values,
        zmin=shading.low,
        zmax=shading.high,
        colorscale=shading.css_stops(),
        showscale=False,
        customdata=result.values if look.smooth else None,  # hovering tells the value as computed
        hovertemplate=_HOVER.replace("%{z", "%{customdata") if look.smooth else _HOVER,
    )
    picture = {
        "source": data_uri(
            placing.backdrop(result.signed, look), "jpeg" if result.whole and look.on_original else "png"
        ),
        **{"xref": "x", "yref": "y", "x": across[0], "y": down[0], "sizex": long, "sizey": tall},
        **{"sizing": "stretch", "layer": "below"},
    }
    crop = {
        "x0": -0.5,
        "y0": -0.5,
        "x1": width - 0.5,
        "y1": height - 0.5,
        "line": {"color": "white", "width": 1.5},
    }
    layout = go.Layout(
        template="none",
        images=[picture],
        shapes=[crop] * placing.is_cropped,
        xaxis=_axis(across, flipped=False),
        yaxis={**_axis(down, flipped=True), "scaleanchor": "x", "scaleratio": long / tall / placing.ratio},
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        modebar={"bgcolor": "rgba(20,20,30,0.65)", "color": "#ddd", "activecolor": "#fff"},
        meta=f"{result.record.input_digest} {placing.box}",
    )
    return go.Figure(heatmap, layout)


def data_uri(image: Image.Image, kind: str = "png") -> str:
    buffer = io.BytesIO()
    image.save(buffer, kind, compress_level=1, quality=88)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _span(pixels: int, shares: tuple[float, ...]) -> list[float]:
    """The ends of the picture, in the pixels of a map that lies between these shares of it."""
    whole = pixels / (shares[1] - shares[0])
    return [-0.5 - shares[0] * whole, -0.5 + (1 - shares[0]) * whole]


def _axis(ends: list[float], flipped: bool) -> dict[str, object]:
    limits = {"minallowed": ends[0], "maxallowed": ends[1]}
    return {"visible": False, "range": ends[::-1] if flipped else ends, "constrain": "domain", **limits}
