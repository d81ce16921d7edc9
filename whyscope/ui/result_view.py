"""One result on the page: its map, its captions and its downloads."""

import functools

import plotly.graph_objects as go
import streamlit as st

from whyscope.charts import captions
from whyscope.charts.look import Look, shade
from whyscope.charts.overlay import CONFIG, overlay
from whyscope.charts.panel import panel_html
from whyscope.formats import FORMATS, file_stem
from whyscope.reproduce import python_for
from whyscope.results import Explanation


@functools.lru_cache(maxsize=32)
def _drawn(result: Explanation, look: Look) -> tuple[go.Figure, str]:
    """A waiting page asks twice a second, mostly for a map that has not changed."""
    shading = shade(result, look)
    return overlay(result, shading, look), panel_html(result, shading, look)


def show_map(result: Explanation, look: Look, key: str) -> None:
    height, width = result.values.shape
    st.html(f"<style>.st-key-map-{key} {{ --ratio: {width / height:.4f}; }}</style>")
    described = f"{captions.title(result)} map of {captions.subject(result)}"
    figure = _drawn(result, look)[0]
    st.plotly_chart(figure, theme=None, height="stretch", config=CONFIG, key=f"map-{key}", alt=described)


def show_captions(result: Explanation, look: Look) -> None:
    st.html(_drawn(result, look)[1])


def downloads(result: Explanation, look: Look, key: str) -> None:
    with st.grid(2, min_column_width=150, gap="xsmall"):
        for ending, form in FORMATS.items():
            st.download_button(
                f"{form.title} ({ending})",
                functools.partial(form.render, result, look),
                file_name=file_stem(result) + ending,
                mime=form.mime,
                key=f"download-{key}{ending}",
                on_click="ignore",
                width="stretch",
            )
    st.html('<p class="ws-label">The Python that reproduces it</p>')
    st.code(python_for(result), wrap_lines=True)
