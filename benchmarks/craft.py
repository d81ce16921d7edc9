"""CRAFT beside its authors' package, on the same pictures. Each run is a process of its own."""

import json
import os
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from benchmarks.measure import Line
from benchmarks.photos import real_data
from whyscope.inputs.images import read_photo
from whyscope.model import Model

PICTURES, FEW = 100, 25
TENCH = 0
TURNS = 2
_NOISE = 0.03  # of a process's memory


def measure(model: Model) -> Iterator[Line]:
    files = sorted((real_data() / "imagenette" / "n01440764").iterdir())
    predictions = {str(file): model.predict(read_photo(file)) for file in files[: 2 * PICTURES]}
    chosen = [file for file, one in predictions.items() if one.logits.argmax() == TENCH][:PICTURES]
    with tempfile.TemporaryDirectory() as home:
        np.save(
            inputs := Path(home, "inputs.npy"), [predictions[file].seen.tensor.numpy() for file in chosen]
        )
        own = partial(_run, home, sys.executable, "one_craft", model.name)
        peer = partial(_run, home, _peers_python(), "craft_peer", model.name, str(inputs))
        compiling, few = own(*chosen[:5]), own(*chosen[:FEW])
        turns = [(own(*chosen), peer()) for _ in range(TURNS)]
    ours, theirs = (min(runs, key=lambda run: run["seconds"]) for runs in zip(*turns, strict=True))
    ratio, gap = theirs["seconds"] / ours["seconds"], ours["error"] / theirs["error"] - 1
    speed = f"{ratio:.2f} times as fast ({ours['seconds']:.0f} s against {theirs['seconds']:.0f} s)"
    yield Line(f"CRAFT on {len(chosen)} pictures against craft-xai", speed, "2 times", ratio >= 2)
    yield Line("Compiling the layer, once", f"{compiling['compiling']:.0f} s")
    errors = f"{gap:+.2%} ({ours['error']:.4f} against {theirs['error']:.4f})"
    yield Line("Its reconstruction error against scikit-learn's NMF", errors, "at most +2%", gap <= 0.02)
    share = ours["again"] / ours["seconds"]
    yield Line(
        "Again with 20 concepts", f"{share:.0%} of the time ({ours['again']:.1f} s)", "under 20%", share < 0.2
    )
    grown, stored = (ours[figure] - few[figure] for figure in ("memory", "stored"))
    yield Line(
        f"Peak memory from {FEW} to {len(chosen)} pictures",
        f"{grown:+.0f} MB at {ours['memory']:,.0f} MB; activations {stored:+.0f} MB",
        "the activations, and 3% for noise",
        grown <= stored + _NOISE * few["memory"],
    )


def _run(home: str, python: str, module: str, *arguments: str) -> dict[str, Any]:
    command, root = [python, "-m", f"benchmarks.{module}", *arguments], Path(__file__).parents[1]
    done = subprocess.run(
        command, cwd=root, env=os.environ | {"WHYSCOPE_HOME": home}, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def _peers_python() -> str:
    """craft-xai imports TensorFlow, so it gets an environment of its own, which borrows this one's torch."""
    folder = platformdirs.user_cache_path("whyscope-benchmarks", ensure_exists=True) / "craft-xai"
    python, done = str(folder / "bin" / "python"), folder / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        for wanted in (["tensorflow-cpu"], ["--no-deps", "craft-xai==0.0.3"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
        (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])
        done.touch()
    return python
