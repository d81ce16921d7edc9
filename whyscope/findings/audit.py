"""Findings of an audit: suspected shortcuts, mean heatmaps, and clusters of similar maps."""

import base64
import io

import numpy as np
from PIL import Image

from explainers.faithfulness.roar.rankers import title_of
from whyscope.charts.look import coloured
from whyscope.charts.overlay import data_uri
from whyscope.evaluation.outcomes import Audit, ClassAudit, Grid, Suspect
from whyscope.findings.finding import Finding, Gallery, Picture, Table
from whyscope.findings.setting import counted, finding

_LEAST_TOP_OF_SCALE = 3.0  # times the even share, so that a nearly even map is not stretched into a pattern


def findings(audit: Audit) -> list[Finding]:
    return [*shortcuts(audit), mean_maps(audit), *(clusters(audit, one) for one in audit.by_class)]


def shortcuts(audit: Audit) -> list[Finding]:
    if audit.suspects:
        return [_suspect(audit, suspect) for suspect in audit.suspects]
    summary = (
        f"In none of the {len(audit.by_class)} classes do the maps gather in one place whose content alone "
        "makes the model choose that class. This cannot rule out a cue that moves, or a colour or texture "
        "that fills the picture: look through the clusters for those."
    )
    headline = "No shortcut was found at a fixed place"
    return [
        finding(
            audit.setting, with_notes=True, topic="Shortcuts", headline=headline, summary=summary, tone="good"
        )
    ]


def place_in_words(box: tuple[float, float, float, float]) -> str:
    left, top, right, bottom = box
    across, down = (int(3 * (first + last) / 2) for first, last in ((left, right), (top, bottom)))
    words = " ".join(filter(None, (("top", "", "bottom")[down], ("left", "", "right")[across])))
    return "the middle" if not words else f"the {words} {'corner' if ' ' in words else 'side'}"


def _suspect(audit: Audit, suspect: Suspect) -> Finding:
    name, place = audit.setting.classes[suspect.label], place_in_words(suspect.box)
    own = next(one for one in audit.by_class if one.label == suspect.label)
    heat = Picture(uri=_heat(own.mean_map, own, _top(audit)), caption="Mean heatmap", box=suspect.box)
    examples = (Picture(**dict(example), box=suspect.box) for example in suspect.examples)
    evidence = [
        [
            "Share of the map that lies there",
            f"{suspect.share:.0%}",
            f"{suspect.share_elsewhere:.0%} in other classes",
        ],
        [
            f"Other pictures called “{name}” with that place pasted in",
            f"{suspect.turned:.0%} of {suspect.pasted_on}",
            f"{suspect.turned_by_control:.0%} with the same place from other classes",
        ],
        [
            "Its own pictures recognised with that place covered",
            f"{suspect.right_when_covered:.0%}",
            f"{suspect.right:.0%} uncovered",
        ],
    ]
    return finding(
        audit.setting,
        with_notes=True,
        topic="Shortcuts",
        headline=f"The model may recognise “{name}” by something in {place}",
        summary=f"For {suspect.count} of the {own.count} pictures of “{name}” that were explained, the maps "
        "gather in the framed place. Pasted onto pictures of other classes, it makes the model say "
        f"“{name}” for {suspect.turned:.0%} of them. Unless it is part of the thing itself, the model has "
        "learned a shortcut.",
        tone="warning",
        blocks=(
            Gallery(pictures=(heat, *examples)),
            Table.of(("Evidence", "Found", "For comparison"), evidence),
        ),
    )


def mean_maps(audit: Audit) -> Finding:
    pictures = (
        Picture(
            uri=_heat(one.mean_map, one, _top(audit)),
            caption=audit.setting.classes[one.label],
            small=counted(one.count, "picture"),
        )
        for one in audit.by_class
    )
    return finding(
        audit.setting,
        topic="Mean heatmaps",
        headline="Where the model looks, class by class",
        summary=f"The mean {title_of(audit.method)} map of each class, over its mean picture. Bright places "
        "count most, on one scale for all. A blob in the middle is usual; a bright corner or edge deserves "
        "a look.",
        blocks=(Gallery(pictures=tuple(pictures)),),
        is_detail=True,
    )


def clusters(audit: Audit, own: ClassAudit) -> Finding:
    galleries = (
        Gallery(
            title=f"Cluster {number}: {counted(cluster.count, 'picture')}",
            pictures=(
                Picture(
                    uri=_heat(cluster.mean_map, own, max(_top(audit), np.max(cluster.mean_map))),
                    caption="Their mean map",
                ),
                *(Picture(**dict(example)) for example in cluster.examples),
            ),
        )
        for number, cluster in enumerate(own.clusters, 1)
    )
    return finding(
        audit.setting,
        topic="Clusters",
        headline=f"Pictures of “{audit.setting.classes[own.label]}” with similar maps",
        summary="Each row holds a cluster's most typical pictures. See whether they share something other "
        "than the class where the map is bright.",
        blocks=tuple(galleries),
        is_detail=True,
    )


def _top(audit: Audit) -> float:
    return max(_LEAST_TOP_OF_SCALE, float(np.quantile([np.max(one.mean_map) for one in audit.by_class], 0.9)))


def _heat(grid: Grid, own: ClassAudit, top: float) -> str:
    with Image.open(io.BytesIO(base64.b64decode(own.mean_picture.partition(",")[2]))) as mean:
        grey = mean.convert("L").convert("RGB")
    values = Image.fromarray(np.array(grid, np.float32) / top).resize(grey.size, Image.Resampling.BICUBIC)
    return data_uri(Image.blend(grey, coloured(np.asarray(values)), 0.8), "jpeg")
