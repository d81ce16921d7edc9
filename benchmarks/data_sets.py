"""Whole data sets: default ROAR on the digits, and how time and memory grow with the pictures.

Each is a fresh process with an empty data folder, as a user's first run is.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import Line, seconds
from whyscope.inputs.datasets import open_data
from whyscope.model import Model

FEW = 300
TURNS = 3


def roar_on_digits(_model: Model) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        taken = seconds(lambda: _python(folder, "whyscope", "roar", "digits", "--out", folder))
    yield Line("`whyscope roar digits`, 155 networks", f"{taken:.0f} s", "under 120 s", taken < 120)


def growth(_model: Model) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        sets = [_copies_of_shortcut(Path(folder, str(count)), count) for count in (FEW, 10 * FEW)]
        for kind in ("survey", "leaderboard", "roar"):
            turns = [
                [json.loads(_python(folder, "benchmarks.one_job", kind, str(path))) for path in sets]
                for _ in range(TURNS)
            ]
            few, many = (
                {key: median(run[key] for run in runs) for key in runs[0]}
                for runs in zip(*turns, strict=True)
            )
            what = f"{kind.capitalize().replace('Roar', 'ROAR')} on {FEW} and {10 * FEW:,} pictures"
            for key, unit, most in (("seconds", "s", 12), ("megabytes", "MB", 1.2)):
                ratio = many[key] / few[key]
                figures = f"{ratio:.2f} times ({few[key]:,.4g} and {many[key]:,.4g} {unit})"
                yield Line(
                    f"{what}: {'time' if unit == 's' else 'peak memory'}",
                    figures,
                    f"at most {most}",
                    ratio <= most,
                )


def _copies_of_shortcut(folder: Path, count: int) -> Path:
    data = open_data("shortcut")
    for number in range(count):
        path = folder / data.classes[data.labels[number % len(data)]] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        data.photo(number % len(data)).image.save(path)
    return folder


def _python(home: str, module: str, *arguments: str) -> str:
    command, environment = [sys.executable, "-m", module, *arguments], os.environ | {"WHYSCOPE_HOME": home}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
