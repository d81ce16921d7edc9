"""The analyst's app. Start it with `whyscope serve`."""

import streamlit as st

from whyscope.server.wiring import MIDDLEWARE, ROUTES, lifespan
from whyscope.ui import frame, link


def main() -> None:
    link.synchronise()
    frame.dress()
    st.navigation([st.Page("pages/explain.py", title="Explain", default=True)]).run()


# Given a function, Streamlit never runs a page without it, not even for a deep link on a cold server.
app = st.App(
    main, lifespan=lifespan, routes=ROUTES, middleware=MIDDLEWARE, on_script_error=frame.show_failure
)
