import io
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from explainers.errors import WhyscopeError
from tests.datasets.helpers import grey_of, png
from whyscope.inputs.datasets import SAMPLE_SETS, fetching, open_data

PICTURES = {
    "train/n01/a.JPEG": png(1),
    "train/n02/a.JPEG": png(2),
    "val/n01/b.JPEG": png(3),
    "noisy_imagenette.csv": b"path,label\ntrain/n01/a.JPEG,wrong\n",
    "val/n02/link.JPEG": None,
}


def tgz(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(f"imagenette2-160/{name}")
            if content is None:
                member.type, member.linkname = tarfile.SYMTYPE, "../n01/b.JPEG"
            member.size = len(content or b"")
            tar.addfile(member, io.BytesIO(content or b""))
    return buffer.getvalue()


GOOD = tgz(PICTURES)


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        self.send_response(server.status)
        self.send_header("Content-Length", str(len(server.body) + server.withheld))
        self.end_headers()
        self.wfile.write(server.body)
        if server.stalls:
            server.finished.wait(5)

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        vars(server).update(body=GOOD, status=200, withheld=0, stalls=False, requests=0)
        server.finished = threading.Event()
        monkeypatch.setenv("WHYSCOPE_HOME", str(tmp_path))
        monkeypatch.setenv("WHYSCOPE_IMAGENETTE_URL", f"http://127.0.0.1:{server.server_port}/set.tgz")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def leftovers(home):
    return [path for path in home.rglob("*") if path.name != "datasets" and path.suffix != ".lock"]


def test_it_is_downloaded_once(publisher, tmp_path):
    assert not SAMPLE_SETS["imagenette"].is_ready()
    reports = []
    with ThreadPoolExecutor(3) as pool:
        data, *_ = pool.map(lambda _: open_data("imagenette", progress=lambda *at: reports.append(at)), "abc")
    assert publisher.requests == 1 and SAMPLE_SETS["imagenette"].is_ready()
    assert (len(GOOD), len(GOOD)) in reports
    assert data.classes == ("n01", "n02") and data.labels.tolist() == [0, 1, 0] and not data.skipped
    assert data.held_out.tolist() == [False, False, True] and grey_of(data, 2) == 3
    assert "non-commercial" in data.credit
    assert sum(path.is_file() for path in leftovers(tmp_path)) == 3


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 404}, "answered 404"),
        ({"withheld": 9}, "closed early"),
        ({"withheld": 9, "stalls": True}, "stalled"),
        ({"withheld": 10**9}, "larger than 200 MB"),
        ({"body": b"<html>Sign in</html>"}, "damaged"),
        ({"body": GOOD[:-8] + bytes(8)}, "damaged"),
        ({"body": tgz(PICTURES | {"../../../x.png": png()})}, "unsafe path"),
        ({"body": tgz({"a.png": png()})}, "no class folders"),
        ({"body": tgz(PICTURES | {"a": bytes(90_000), "b": bytes(90_000)})}, "unpacks to more"),
    ],
)
def test_a_failure_leaves_nothing_and_can_be_retried(publisher, tmp_path, monkeypatch, fault, message):
    monkeypatch.setattr(fetching, "MAX_UNPACKED_BYTES", 100_000)
    if "stalls" in fault:
        monkeypatch.setenv("WHYSCOPE_DOWNLOAD_TIMEOUT", "0.3")
    vars(publisher).update(fault)
    with pytest.raises(WhyscopeError, match=f"Cannot download Imagenette.*{message}"):
        open_data("imagenette")
    assert leftovers(tmp_path) == [] and not SAMPLE_SETS["imagenette"].is_ready()
    monkeypatch.delenv("WHYSCOPE_DOWNLOAD_TIMEOUT", raising=False)
    vars(publisher).update(body=GOOD, status=200, withheld=0)
    publisher.finished.set()
    assert len(open_data("imagenette")) == 3


def test_progress_can_cancel(publisher, tmp_path):
    def cancel(done, total):
        if done:
            raise LookupError

    with pytest.raises(LookupError):
        open_data("imagenette", progress=cancel)
    assert leftovers(tmp_path) == []
