import psutil
import pytest
from playwright.sync_api import expect

import whyscope as ws
from tests.browser.server import Server
from tests.browser.visitor import Visitor
from tests.engine.test_queue import wait_until
from whyscope.evaluation.outcomes import decode
from whyscope.evaluation.roar_result import RoarResult

pytestmark = pytest.mark.browser


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_roar_outlives_its_tab_and_an_abrupt_end_of_the_server(browser, tmp_path):
    # With no model to be had, the server spends no time on its example.
    server, context = Server(tmp_path, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1"), browser.new_context()

    def parts():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("work/*/retrained-*.npz")}

    with server.running():
        visitor = Visitor(context.new_page())
        visitor.page.goto(
            f"{server.address}roar?data=digits&roar.methods=vargrad&roar.removed=10,50,90&roar.repeats=4"
        )
        expect(
            visitor.page.get_by_text("This trains 40 networks. On this computer that takes about")
        ).to_be_visible()
        visitor.press("start-roar")
        expect(visitor.page.get_by_role("progressbar")).to_be_visible()
        visitor.page.close()
        wait_until(lambda: len(parts()) >= 6, 120)
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        wait_until(lambda: all(map(has_ended, workers)))
    before = parts()
    assert workers
    assert len(before) < 40

    with server.running():
        page = context.new_page()
        wait_until(lambda: len(parts()) > len(before), 120)
        assert before.items() <= parts().items()
        page.goto(f"{server.address}jobs")
        page.get_by_role("button", name="Open").click(timeout=120_000)
        expect(page.locator(".ws-table")).to_contain_text("VarGrad")
    context.close()

    (stored,) = tmp_path.glob("jobs/*.json")
    resumed = RoarResult.of(decode(stored.read_bytes()))
    undisturbed = ws.roar("digits", ["vargrad"], fractions=[0.1, 0.5, 0.9], repeats=4)
    assert resumed.table.equals(undisturbed.table)
    assert resumed.without_retraining.equals(undisturbed.without_retraining)
