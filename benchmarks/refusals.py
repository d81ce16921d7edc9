"""How soon bad files are refused, in a process whose memory and processor time are capped."""

import io
import json
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import psutil
import safetensors.torch
import torch
from PIL import Image

import whyscope as ws
from benchmarks.measure import Line
from explainers.engine.onnx_runtime import export
from whyscope.inputs.images import read_photo
from whyscope.inputs.samples import SAMPLES
from whyscope.model import Model

SPARE_BYTES, CPU_SECONDS, LIMIT_SECONDS = 500_000_000, 60, 2.0
_PICTURES = ("jpg", "png", "webp", "avif", "heic", "tif", "gif", "bmp")


def measure(model: Model) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in _bad_files(model).items():
            Path(folder, name).write_bytes(data)
        command = [sys.executable, "-m", "benchmarks.refusals", folder]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for start, what, cause in (
        ("cut-picture", "A cut-off picture, in each of eight formats", "damaged"),
        ("cut-model", "A cut-off checkpoint, safetensors or ONNX file", "damaged or incomplete"),
        ("huge", "A PNG of 400 megapixels", "too many pixels"),
        ("object", "A checkpoint with an object, and a whole pickled model", "could run any code"),
    ):
        own = [one for name, one in found.items() if name.startswith(start)]
        slowest, is_named = max(seconds for seconds, _ in own), all(cause in words for _, words in own)
        measured = f"{slowest:.2f} s at most" + ("" if is_named else ", but not with its cause")
        yield Line(what, measured, "2 s, with the cause", slowest < LIMIT_SECONDS and is_named)


def _bad_files(model: Model) -> dict[str, bytes]:
    def saved(contents: object) -> bytes:
        torch.save(contents, buffer := io.BytesIO())
        return buffer.getvalue()

    module, photo = model.network.module, SAMPLES["cat"].photo().image.resize((2000, 1500))
    whole = {
        "cut-model.pt": saved(module.state_dict()),
        "cut-model.safetensors": safetensors.torch.save(module.state_dict()),
        "cut-model.onnx": export(module, torch.zeros(2, *model.engine.input_shape)),
    }
    read_photo(_blank_png(8))  # which teaches Pillow HEIC
    for ending in _PICTURES:
        photo.save(buffer := io.BytesIO(), Image.registered_extensions()[f".{ending}"])
        whole[f"cut-picture.{ending}"] = buffer.getvalue()
    return {name: data[: len(data) * 2 // 3] for name, data in whole.items()} | {
        "huge.png": _blank_png(20_000),
        "object.ckpt": saved({"state_dict": module.state_dict(), "rate": Fraction(1, 3)}),
        "object.pt": saved(module),
    }


def _blank_png(side: int) -> bytes:
    """A valid one in colour, written row by row since it would not fit in memory."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    packer = zlib.compressobj(1)
    rows = b"".join(packer.compress(bytes(1 + 3 * side)) for _ in range(side)) + packer.flush()
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def _refuse_all(folder: Path) -> None:
    most = psutil.Process().memory_info().vms + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    found = {}
    for path in sorted(folder.iterdir()):
        started, words = time.perf_counter(), ""
        try:
            read_photo(path) if path.suffix[1:] in _PICTURES else Model.load(path)
        except ws.WhyscopeError as error:
            words = str(error)
        found[path.name] = time.perf_counter() - started, words
    print(json.dumps(found))


if __name__ == "__main__":
    _refuse_all(Path(sys.argv[1]))
