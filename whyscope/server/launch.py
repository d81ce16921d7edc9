"""`whyscope serve`."""

import importlib.util
import os
import secrets
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from explainers.errors import WhyscopeError
from whyscope.paths import bundled
from whyscope.server.gate import is_loopback

if TYPE_CHECKING:
    import streamlit as st
    import uvicorn

_PING_SECONDS = 30


def serve(
    host: str = "127.0.0.1",
    port: int = 8501,
    token: str | None = None,
    open_browser: bool = True,
    models: Sequence[str] = (),
) -> None:
    with _listen(host, port) as listener:
        token = token or (None if is_loopback(host) else secrets.token_urlsafe(18))
        os.environ["WHYSCOPE_TOKEN"] = token or ""
        print("Starting Whyscope…", flush=True)

        import uvicorn
        from streamlit.web import bootstrap

        from whyscope.jobs import served
        from whyscope.jobs.models import budget
        from whyscope.model import default_device

        default_device()  # a wrong one is refused now, and not on every visit
        budget()
        served.offer(models)
        app, port = _load_app(), listener.getsockname()[1]
        bootstrap.load_config_options({"server.address": host, "server.port": port})
        settings = uvicorn.Config(
            app,
            lifespan="on",
            log_level="warning",
            ws_ping_interval=_PING_SECONDS,
            ws_ping_timeout=_PING_SECONDS,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=3,
        )
        server = uvicorn.Server(settings)
        address = _address(host, port, token)
        threading.Thread(target=_announce, args=(server, app, address, open_browser), daemon=True).start()
        server.run([listener])
        if not server.started:
            raise WhyscopeError("The app could not start. The lines above say why.")


def _listen(host: str, port: int) -> socket.socket:
    """First of all, so that a port in use is reported before the slow imports."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise WhyscopeError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another with --port or --host."
        ) from error


def _load_app() -> "st.App":
    """By its path: on `sys.path`, the folder's `app` and `models` would hide a user's own."""
    spec = importlib.util.spec_from_file_location("_whyscope_app", bundled("app.py"))
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.app


def _address(host: str, port: int, token: str | None) -> str:
    name = "localhost" if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/" + (f"?{urlencode({'token': token})}" if token else "")


def _announce(server: "uvicorn.Server", app: "st.App", address: str, open_browser: bool) -> None:
    while not server.started:
        time.sleep(0.05)
    print(f"Whyscope is at {address}  (Ctrl-C stops it)", flush=True)
    example = app.state["example"]
    if not example.wait(1):
        print("Preparing the example. The first start downloads its model and takes longest.", flush=True)
    example.wait()
    if server.should_exit:
        return
    print(
        f"The example is not ready. {example.error}" if example.error else "The example is ready.", flush=True
    )
    # Without a screen, `webbrowser` would start a text browser in this terminal.
    has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if open_browser and has_screen:
        webbrowser.open(address)
