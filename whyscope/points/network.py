"""From the sample's name or a live module to a network that scores clouds, and what is known of it."""

import bisect
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import safetensors.torch
import torch
from pydantic import BaseModel, ConfigDict, Field, StrictBool
from torch import Tensor, nn

from explainers.engine.seeding import global_randomness
from explainers.errors import WhyscopeError, in_brief
from explainers.links import Link
from explainers.points.dropping import Dropping, laid_out, probe_clouds
from explainers.points.pointnet import PointNet
from whyscope.inputs.clouds import FEWEST_POINTS, MAX_POINTS
from whyscope.inputs.shapes import SHAPES
from whyscope.loading import card_values, live, point_sample
from whyscope.loading.adapter import KINDS
from whyscope.loading.cards import ImageFields, OutputKind, validated
from whyscope.loading.feeding import GUESSED, STATED
from whyscope.loading.label_files import read_labels
from whyscope.loading.labels import class_labels
from whyscope.loading.network import frozen, guesses
from whyscope.loading.outputs import probe_on
from whyscope.paths import bundled
from whyscope.results import digest_of

SAMPLE_WEIGHTS = bundled("models") / "points" / "shapes.safetensors"
PROBE_POINTS = 601  # a prime, so that no layer is as wide


class PointFields(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    labels: card_values.Labels | None = None
    output: OutputKind | None = None
    output_key: card_values.OutputKey | None = None
    channels_first: StrictBool | None = None
    points: Annotated[int, Field(ge=FEWEST_POINTS, le=MAX_POINTS, strict=True)] | None = None


@dataclass(frozen=True)
class PointNetwork:
    name: str
    module: Dropping
    labels: tuple[str, ...]
    link: Link
    digest: str
    keywords: dict[str, Any]  # what else `load_model` needs to load it again
    notes: tuple[str, ...] = ()
    points: int | None = None  # the only number that it takes
    normalises: bool = False  # whether a cloud is first centred, and scaled into the unit sphere


def load_point_network(source: Any, fields: Mapping[str, Any]) -> PointNetwork:
    stated = {name: value for name, value in fields.items() if value is not None}
    if isinstance(source, nn.Module):
        return _live(source, stated)
    if not point_sample.is_named(source):
        given = str(source)[:200] if isinstance(source, str | os.PathLike) else f"A {type(source).__name__}"
        raise WhyscopeError(
            f"{given} is no model of point clouds. Give {point_sample.NAME} or, in Python, a torch module: "
            'ws.load_model(net, kind="points").'
        )
    if stated:
        raise WhyscopeError(f"{point_sample.NAME} takes no keywords, such as {min(stated)}.")
    with global_randomness(0):
        network = PointNet(len(SHAPES))
    network.load_state_dict(safetensors.torch.load_file(SAMPLE_WEIGHTS))
    module = Dropping(frozen(network), len(SHAPES))
    return PointNetwork(source, module, SHAPES, "softmax", live.weights_sha256(network), {}, normalises=True)


def _live(original: nn.Module, stated: dict[str, Any]) -> PointNetwork:
    name = type(live.unwrapped(original)).__name__
    if isinstance(labels := stated.get("labels"), os.PathLike | str):
        stated["labels"] = read_labels(labels)
    given, built = validated(PointFields, stated, f"The keywords for {name}"), live.from_module(original)
    network, clouds = frozen(built.module), probe_clouds(3, given.points or PROBE_POINTS)
    of_output = ImageFields(labels=given.labels, output=given.output, output_key=given.output_key)
    with torch.no_grad(), global_randomness(0):
        channels_first = _layout(network, clouds, given.channels_first, name)
        probed = probe_on(network, laid_out(clouds, channels_first), of_output, name, noun="cloud")
        labels = class_labels(given.labels, probed.outputs, probed.kind, name)
        module = Dropping(probed.module, len(labels), channels_first)
        module.fewest = given.points or _fewest_points(module, clouds)
        points = given.points or _window(module)
        repeats = _about_repeats(module, clouds[0, :points], given.points, name)
    origins = {"labels": STATED, "output": STATED if given.output or probed.is_evident else GUESSED}
    keywords = {"kind": "points", **given.model_dump(exclude={"labels"}, exclude_none=True)}
    return PointNetwork(
        name,
        module,
        labels,
        KINDS[probed.kind].link,
        digest_of([built.identity, labels, keywords]),
        keywords,
        (*repeats, *probed.notes, *guesses(of_output, origins, probed, None)),
        points,
    )


def _layout(network: nn.Module, clouds: Tensor, stated: bool | None, name: str) -> bool:
    """Whether it takes (batch, 3, points)."""
    running, faults, remedy = [], [], "If it takes a fixed number of points, give that as points."
    for channels_first in (False, True) if stated is None else (stated,):
        try:
            for given in (laid_out(some, channels_first) for some in (clouds, clouds[:1])):
                _require_a_row_each(network(given.clone()), len(given))
            running.append(channels_first)
        except Exception as error:  # the model's own code may raise anything
            faults.append(f"{tuple(given.shape)} ({in_brief(error)})")
            if len(given) == 1:
                remedy = "It fails only on a single cloud, as after a squeeze() that names no dimension."
    if not running:
        raise WhyscopeError(
            f"{name} failed on clouds of the shape {' and '.join(faults)}. It must take one tensor of x, y "
            f"and z alone, of any batch size. {remedy}"
        )
    if len(running) > 1:
        raise WhyscopeError(
            f"{name} runs on both (batch, points, 3) and (batch, 3, points). Say which it was trained on: "
            "channels_first=False for the first, or True for the second."
        )
    return running[0]


def _require_a_row_each(output: Any, clouds: int) -> None:
    """A pooling window that fits twice, and then `view(-1, width)`, make two rows of one cloud."""
    parts = output if isinstance(output, tuple | list) else [output]
    rows = [len(part) for part in parts if isinstance(part, Tensor) and part.ndim == 2]
    if rows and min(rows) > clouds:
        raise ValueError(f"it gave {min(rows):,} rows of scores")


def _runs(module: Dropping, clouds: Tensor) -> bool:
    try:
        return bool(module(clouds).isfinite().all())
    except Exception:  # the model's own code may raise anything
        return False


def _fewest_points(module: Dropping, clouds: Tensor) -> int:
    """A network that looks at each point's neighbours needs that many."""
    sizes = range(1, clouds.shape[1])
    return 1 + bisect.bisect_left(sizes, True, key=lambda size: _runs(module, clouds[:2, :size]))


def _window(module: Dropping) -> int | None:
    """`MaxPool1d(512)` runs on the probes too, by passing over all later points. It fails on two windows."""
    twice = 2 * module.fewest
    return module.fewest if twice > PROBE_POINTS and not _runs(module, probe_clouds(2, twice)) else None


def _about_repeats(module: Dropping, cloud: Tensor, fixed: int | None, name: str) -> tuple[str, ...]:
    """Too few points are made up by repeats, which is the same as dropping only if repeats change nothing."""
    if module.fewest == 1:
        return ()
    places, half = torch.arange(len(cloud)), len(cloud) // 2
    evenly, of_one = (
        module(cloud[None, repeated]) for repeated in (places % half, places.clamp(max=half - 1))
    )
    is_exact = torch.allclose(evenly, of_one, 1e-5, 1e-6)
    if fixed and not is_exact:
        raise WhyscopeError(
            f"{name} takes exactly {fixed:,} points, and its scores change when some are repeated, so none "
            "can be dropped. Make it pool over any number of points, and leave points out."
        )
    effect = "is exactly the same as dropping, for this model" if is_exact else "only approximates dropping"
    return (
        f"The model needs {module.fewest:,} points. Where fewer are left they are repeated, which {effect}.",
    )
