"""From lifting the pointer to new scores on screen, in Chromium, counted in eager forward passes."""

import math
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from playwright.sync_api import Page, sync_playwright

from benchmarks.measure import Line, seconds
from tests.browser import chromium
from tests.browser.server import Server
from whyscope.model import Model

STROKES = 60
_MOVES, _SECONDS_A_MOVE = 12, 1 / 60
_ENDLESS_RISE = "?picture=cat&methods=rise&rise.tolerance=0&rise.masks=20000"
# The frame callback runs just before the new scores are painted, and the message just after.
_STOPWATCH = """editor => {
  let released;
  editor.addEventListener("pointerup", (event) => (released = event.timeStamp), true);
  window.nextDelay = (count) => new Promise((resolve) => {
    const watcher = new MutationObserver(() => {
      if (Number(editor.dataset.answered) < count) return;
      watcher.disconnect();
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve((performance.now() - released) / 1000);
      requestAnimationFrame(() => port2.postMessage(0));
    });
    watcher.observe(editor, { attributeFilter: ["data-answered"] });
  });
}"""


def measure(model: Model) -> Iterator[Line]:
    with (
        tempfile.TemporaryDirectory() as home,
        Server(Path(home)).running() as server,
        sync_playwright() as playwright,
    ):
        server.wait_for("The example is ready")
        browser = playwright.chromium.launch(executable_path=chromium.find(), args=chromium.FLAGS)
        page, other = (browser.new_page(viewport={"width": 1440, "height": 900}) for _ in range(2))
        other.goto(server.address)
        other.locator(".ws-badge .ws-verdict").nth(2).wait_for(timeout=300_000)  # the server is then idle
        page.goto(server.address + "edit")
        page.locator(".headline").wait_for(timeout=120_000)
        page.locator(".editor").evaluate(_STOPWATCH)

        passes, quiet = [], []
        for number in range(STROKES):
            passes.append(_eager_pass(model))
            quiet.append(_stroke(page, number))
        other.goto(server.address + _ENDLESS_RISE)
        other.locator(".heatmaplayer image").wait_for()
        busy = [_stroke(page, STROKES + number) for number in range(STROKES)]
        if not other.get_by_role("progressbar").count():
            raise SystemExit("RISE ended before the strokes did, so they were not measured beside it.")
    one = float(np.median(passes))
    yield Line("One eager forward pass", f"{1000 * one:.0f} ms")
    for when, delays in (("alone", quiet), ("beside RISE", busy)):
        for title, percentile, most in (("median", 50, 4), ("95th percentile", 95, 8)):
            delay = float(np.percentile(delays, percentile))
            found = f"{delay / one:.1f} passes ({1000 * delay:.0f} ms)"
            yield Line(f"Stroke to scores, {when}: {title}", found, f"at most {most}", delay <= most * one)


def _eager_pass(model: Model) -> float:
    """The quickest of three, on one picture."""
    x = torch.randn(1, *model.engine.input_shape, device=model.engine.device)
    with torch.no_grad():
        return min(seconds(lambda: model.engine.module(x).cpu()) for _ in range(3))


def _stroke(page: Page, number: int) -> float:
    """Lifted while still moving, so a preview is under way and cannot stand in for the answer."""
    time.sleep(0.3)
    box = page.locator(".stage").bounding_box()
    assert box is not None
    page.evaluate("count => void (window.delay = nextDelay(count))", number + 1)
    page.keyboard.press("12"[number % 2])
    for move in range(_MOVES):
        reach = 0.4 * move / _MOVES
        x, y = 0.5 + reach * math.cos(number), 0.5 + reach * math.sin(number)
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if move == 0:
            page.mouse.down()
        time.sleep(_SECONDS_A_MOVE * (move < _MOVES - 1))
    page.mouse.up()
    return page.evaluate("window.delay")
