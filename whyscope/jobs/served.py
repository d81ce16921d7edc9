"""The models that `whyscope serve --model` names. A link calls one `served:ID`, and never by its path."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from explainers.errors import WhyscopeError
from whyscope.any_model import AnyModel, load_any, of_pictures
from whyscope.loading.table import files
from whyscope.loading.text import linear_sample
from whyscope.loading.text.card import TextCard
from whyscope.points.model import PointModel
from whyscope.results import digest_of
from whyscope.table.model import TableModel
from whyscope.text.model import TextModel

PREFIX = "served:"
_VARIABLE = "WHYSCOPE_SERVED_MODELS"  # which worker processes inherit


def offer(sources: Sequence[str]) -> None:
    """Loads each once, so that a fault is reported to whoever starts the server."""
    found = {}
    for given in sources:
        source = str(Path(given).absolute()) if os.path.lexists(given) else given
        if files.is_table_model(source) or files.is_table_file(source):
            raise WhyscopeError(
                f"{given} is a table or a model of tables, and --model cannot say which rows and target "
                "go with it. Start the server without it, and bring it on the Tables page."
            )
        model = load_any(source, run_factory=True)
        if isinstance(model, PointModel) or linear_sample.is_named(source):
            raise WhyscopeError(
                f"{given} is always on the pages, under {model.kind.title()}. Start the server without it."
            )
        entry = found[_name_of(model)] = {"source": source, "title": model.name, "kind": model.kind}
        if isinstance(model, TextModel) and (card := model.network.card) is not None:
            # Without its labels, which could be too many for the environment.
            entry |= {"title": card.title or model.name, "card": card.model_dump_json(exclude={"labels"})}
    os.environ[_VARIABLE] = json.dumps(found)


def titles() -> dict[str, str]:
    return {name: entry["title"] for name, entry in _entries().items()}


def is_named(name: str) -> bool:
    return name in _entries()


def reads_tables(name: str) -> bool:
    return _entries().get(name, {}).get("kind") == "table"


def name_for(source: str | None) -> str | None:
    return next((name for name, entry in _entries().items() if entry["source"] == source), None)


def source_of(name: str) -> str:
    return _entries()[name]["source"]


def text_card(name: str) -> TextCard | None:
    card = _entries().get(name, {}).get("card")
    return None if card is None else TextCard.model_validate_json(card)


def load(name: str, device: str) -> AnyModel:
    model = load_any(source_of(name), device=device, run_factory=True)
    if _name_of(model) != name:
        raise WhyscopeError(
            f"The files of {model.name} have changed since the server started. Start it again."
        )
    return model


def _name_of(model: AnyModel) -> str:
    """Other weights or other code get another name, so that no earlier job passes for theirs."""
    if isinstance(model, TableModel):
        return PREFIX + digest_of([model.digest, model.data.digest])[:32]
    if isinstance(model, TextModel):
        return PREFIX + digest_of([model.digest, []])[:32]
    model = of_pictures(model)
    located, code = model.network.loaded.located, []
    if located and located.card.factory and located.folder:
        place = located.card.factory.rpartition(":")[0]
        file = located.folder / (place if place.endswith(".py") else f"{place.replace('.', '/')}.py")
        code = [file.read_bytes().hex()] if file.is_file() else []
    return PREFIX + digest_of([model.network.digest, code])[:32]


def _entries() -> dict[str, dict[str, str]]:
    return json.loads(os.environ.get(_VARIABLE) or "{}")
