"""The analyst's app. Start it with `whyscope serve`."""

import streamlit as st

from whyscope import WhyscopeError
from whyscope.server.wiring import MIDDLEWARE, ROUTES, lifespan
from whyscope.ui import frame, link

PAGES = {
    "explain": "Explain",
    "edit": "Edit",
    "faithfulness": "Faithfulness",
    "concepts": "Concepts",
    "data": "Data set",
    "roar": "ROAR",
    "models": "Models",
    "jobs": "Jobs",
    "report": "Report",
}


def main() -> None:
    link.synchronise()
    frame.dress()
    pages = [
        st.Page(f"pages/{name}.py", title=title, default=name == "explain") for name, title in PAGES.items()
    ]
    try:
        st.navigation(pages, position="top").run()
    except WhyscopeError as error:  # Streamlit would log a traceback for what is only a stale link
        frame.notice(error)


# Given a function, Streamlit never runs a page without it, not even for a deep link on a cold server.
app = st.App(
    main, lifespan=lifespan, routes=ROUTES, middleware=MIDDLEWARE, on_script_error=frame.show_failure
)
