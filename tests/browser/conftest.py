import os
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser import chromium
from tests.browser.visitor import Visitor

expect.set_options(timeout=60_000)


@dataclass(frozen=True)
class Server:
    address: str
    home: Path


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """`whyscope serve` as a user starts it, with the real default model."""
    home = tmp_path_factory.mktemp("served")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = home / "errors.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "whyscope", "serve", "--port", str(port), "--no-browser"],
            env=os.environ | {"WHYSCOPE_HOME": str(home), "WHYSCOPE_TOKEN": ""},
            cwd=home,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            said = ""
            for line in process.stdout:
                said += line
                if line.startswith("The example is"):
                    break
            assert "The example is ready" in said, said + log.read_text()
            yield Server(f"http://127.0.0.1:{port}/", home)
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(60)
            finally:
                process.kill()
    assert "Traceback" not in log.read_text()


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium.find(), args=chromium.FLAGS)


@pytest.fixture
def visit(server, browser):
    """Each call is another person, with cookies of their own."""
    visitors = []

    def arrive(query="", width=1440):
        context = browser.new_context(viewport={"width": width, "height": 1000})
        visitors.append(Visitor(context.new_page()))
        visitors[-1].page.goto(server.address + query)
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.page.context.close()
    assert [url for each in visitors for url in each.requested if not url.startswith(server.address)] == []
    assert [error for each in visitors for error in each.script_errors] == []
