"""A map over its picture, as a Plotly figure."""

import base64
import io
from importlib.metadata import version
from importlib.resources import files

import plotly.graph_objects as go
from PIL import Image

from whyscope.charts.look import Look, Shading, backdrop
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
    """Pixel (row, column) is centred on (y, x), so the picture's edges lie at −0.5 and size − 0.5."""
    height, width = result.values.shape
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
        "source": data_uri(backdrop(result, look)),
        **{"xref": "x", "yref": "y", "x": -0.5, "y": -0.5, "sizex": width, "sizey": height},
        **{"sizing": "stretch", "layer": "below"},
    }
    layout = go.Layout(
        template="none",
        images=[picture],
        xaxis=_axis(width, flipped=False),
        yaxis={**_axis(height, flipped=True), "scaleanchor": "x"},
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        modebar={"bgcolor": "rgba(20,20,30,0.65)", "color": "#ddd", "activecolor": "#fff"},
        meta=result.record.input_digest,
    )
    return go.Figure(heatmap, layout)


def data_uri(image: Image.Image, kind: str = "png") -> str:
    buffer = io.BytesIO()
    image.save(buffer, kind, compress_level=1, quality=88)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _axis(size: int, flipped: bool) -> dict[str, object]:
    ends = [-0.5, size - 0.5]
    limits = {"minallowed": ends[0], "maxallowed": ends[1]}
    return {"visible": False, "range": ends[::-1] if flipped else ends, "constrain": "domain", **limits}
