"""`whyscope serve`."""

import os
from typing import Annotated

import typer

from whyscope.cli.model_flags import DeviceFlag


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    token: Annotated[
        str | None, typer.Option(envvar="WHYSCOPE_TOKEN", help="A secret that visitors must bring.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model", metavar="MODEL", help="A card or a name to offer on the pages. Repeat it for several."
        ),
    ] = None,
    device: DeviceFlag = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Start the app."""
    if device is not None:
        from explainers.engine.devices import choose_device

        choose_device(device)  # a wrong name is reported here, not to the first visitor
        os.environ["WHYSCOPE_DEVICE"] = device

    from whyscope.server import launch

    launch.serve(host=host, port=port, token=token or None, open_browser=browser, models=model or ())
