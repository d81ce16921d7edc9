"""The models that a page may name, and what is known of each without loading it."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from explainers.errors import WhyscopeError
from explainers.features.base import Kind
from whyscope.jobs import served, tables
from whyscope.jobs.models import reads_tables, text_card_of
from whyscope.loading import own, own_table, point_sample, trained
from whyscope.loading.catalogue import catalogue
from whyscope.loading.download import is_downloaded
from whyscope.loading.table.samples import SAMPLES
from whyscope.loading.text import linear_sample
from whyscope.loading.text.card import text_catalogue
from whyscope.store import models, table_setups
from whyscope.store.database import ModelRow
from whyscope.ui import frame, link

Input = Literal["image", "text", "table", "points"]

cards = functools.cache(catalogue)
GONE = "A model that is gone"
_KEPT = (own.PREFIX, served.PREFIX, tables.PREFIX)


@dataclass(frozen=True)
class Offered:
    name: str
    title: str
    description: str


_SAMPLE_MODELS = {
    point_sample.NAME: Offered(point_sample.NAME, point_sample.TITLE, point_sample.DESCRIPTION),
    linear_sample.NAME: Offered(linear_sample.NAME, linear_sample.CARD.title, linear_sample.CARD.description),
}


def titles(*linked: str) -> dict[str, str]:
    """Every model that this visitor may choose, with those of others that a link names."""
    found = {name: card.title for name, card in (cards() | text_catalogue()).items()} | served.titles()
    found |= {tables.PREFIX + name: sample.title for name, sample in SAMPLES.items()}
    found |= {name: sample.title for name, sample in _SAMPLE_MODELS.items()}
    allowed: list[str] = []
    kept: dict[str, ModelRow] = {}
    with suppress(WhyscopeError):  # the catalogue works without the database
        allowed = list(filter(link.address().allows, linked))  # a saved result or a study file may name any
        of_links = (own.row_of(name) for name in allowed if own.is_named(name))
        rows = [*reversed(models.finished_by(frame.viewer().owner)), *filter(None, of_links)]
        kept |= {own.PREFIX + row.id: row for row in rows if row.card is not None}
        of_links = (own_table.row_of(name) for name in allowed if own_table.is_named(name))
        rows = [*reversed(table_setups.kept_by(frame.viewer().owner)), *filter(None, of_links)]
        kept |= {tables.PREFIX + row.id: row for row in rows}
    found |= _dated_where_alike(kept, found.values())
    # Never another model in its place, whose maps would pass for this one's.
    found |= {name: GONE for name in linked if name.startswith(_KEPT) and name not in found}
    return frame.distinct(found | {name: "The small network" for name in allowed if trained.is_named(name)})


def _dated_where_alike(kept: Mapping[str, ModelRow], others: Iterable[str]) -> dict[str, str]:
    uses = Counter([*others, *(row.title for row in kept.values())])
    return {
        name: row.title + f" ({row.created:%d %b %H:%M} UTC)" * (uses[row.title] > 1)
        for name, row in kept.items()
    }


def kind_of(name: str) -> Kind:
    """Known without loading it."""
    if reads_tables(name):
        return "table"
    if point_sample.is_named(name):
        return "points"
    if (card := text_card_of(name)) is None:
        return "image"
    return "generation" if card.task == "generation" else "text"


def input_of(name: str) -> Input:
    return "text" if (kind := kind_of(name)) == "generation" else kind


def takes_no_pictures(name: str) -> str:
    """In words. Empty for a model that does take them."""
    if (reads := input_of(name)) == "image":
        return ""
    what = {"text": "text", "table": "tables", "points": "point clouds"}[reads]
    return f"{offered(name).title} reads {what}, and this page works on pictures."


def a_model(text: str) -> str:
    """Only these names: a link must not make the server open a path."""
    # Known without the database, since a page reads its choice many times. One that is gone says so later.
    listed = [*cards(), *text_catalogue(), *_SAMPLE_MODELS]
    if not (text in listed or text.startswith(_KEPT) or trained.is_named(text)):
        raise ValueError(f"one of {', '.join(listed)}, or a model that is kept here")
    return text


def name_for(source: str | None, small_ones: bool = True) -> str | None:
    """What a link calls the model that a file was made with, if it is here."""
    name = served.name_for(source) or (tables.PREFIX + source if source in SAMPLES else source or "")
    is_small = trained.is_named(name)
    return (
        name
        if titles(name).get(name, GONE) != GONE and (not is_small or (small_ones and trained.exists(name)))
        else None
    )


def page_for(name: str) -> str:
    """The one on which such a model is brought."""
    return "Tables" if reads_tables(name) else "Models"


def offered(name: str) -> Offered:
    if trained.is_named(name):
        return Offered(
            name, "The small network", "Whyscope trained it on a data set, whose classes alone it knows."
        )
    if name in _SAMPLE_MODELS:
        return _SAMPLE_MODELS[name]
    if tables.is_sample(name):
        return Offered(name, (sample := SAMPLES[name.removeprefix(tables.PREFIX)]).title, sample.description)
    if (card := cards().get(name) or text_catalogue().get(name)) is None:
        origin = (
            "It was named when the server started."
            if served.is_named(name)
            else f"It was brought on the {page_for(name)} page."
        )
        return Offered(name, title := titles(name).get(name, GONE), origin * (title != GONE))
    is_here = is_downloaded(cards().get(name) or text_catalogue()[name].place)
    download = "" if is_here else f" Its download is {card.download_megabytes} MB."
    return Offered(name, card.title, card.description + download)
