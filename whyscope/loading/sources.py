"""From what a person calls a model to a card for it, and from a card to the built model."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from explainers.errors import WhyscopeError
from whyscope.loading import point_sample, pretrained
from whyscope.loading.architectures import names_in
from whyscope.loading.built import Built
from whyscope.loading.card_file import read_card
from whyscope.loading.card_values import HUB_ID
from whyscope.loading.cards import ModelCard, ReadsText, validated
from whyscope.loading.catalogue import catalogue
from whyscope.loading.checkpoints import form_of
from whyscope.loading.download import CONFIG, OLDER_WEIGHTS, WEIGHTS, DownloadProgress
from whyscope.loading.factory import from_factory
from whyscope.loading.from_checkpoint import from_checkpoint, from_torchvision
from whyscope.loading.onnx_file import from_onnx
from whyscope.loading.text import linear_sample
from whyscope.loading.text.card import text_catalogue
from whyscope.paths import expanded

_FILE_ENDINGS = (".pt", ".pth", ".ckpt", ".bin", ".tar", ".safetensors", ".onnx", ".pkl", ".h5", ".keras")
_HUB_ADDRESS = re.compile(r"^(hf[-_]hub:|(https?://)?(huggingface\.co|hf\.co)/)|/(tree/main/?)?$")


@dataclass(frozen=True)
class Located:
    card: ModelCard
    folder: Path | None = None  # in which the card's files lie
    is_written: bool = False  # a card that someone wrote, whose files must not be links to elsewhere

    def changed(self, fields: Mapping[str, Any]) -> Self:
        if not fields:
            return self
        card, origin = self.card, f"The keywords for {self.card.name}"
        marks = [name for name in card.guessed if fields.get(name) is None]  # a keyword settles a guess
        stated = card.stated | ({"library": None} if fields.get("architecture") and card.architecture else {})
        changed = validated(ModelCard, stated | {"guessed": ()} | dict(fields), origin)
        return replace(self, card=changed.model_copy(update={"guessed": (*marks, *changed.guessed)}))

    def relative_to(self, card: ModelCard, folder: Path) -> ModelCard:
        """That card, with this one's files named as from the folder in which it is to be kept."""
        if self.folder is None or not (card.weights or card.factory):
            return card
        if card.factory and self.folder.resolve() == folder.resolve():
            return card
        place = Path(os.path.abspath(self.folder / (card.weights or "")))  # noqa: PTH100 - links stay as they are
        if card.factory or not place.is_relative_to(home := os.path.abspath(folder)):  # noqa: PTH100
            beside = self.folder if self.folder.is_dir() else self.folder.parent
            raise WhyscopeError(
                f"A card names only files in its own folder or below it. Save it in {beside}."
            )
        return validated(ModelCard, card.stated | {"weights": place.relative_to(home).as_posix()}, "The card")

    def build(self, run_factory: bool, progress: DownloadProgress | None) -> Built:
        card = self.card
        if card.factory and not run_factory:
            raise WhyscopeError(
                f"The card of {card.name} names Python code to run ({card.factory}), which is done only on "
                "request. If you trust it, give it on the command line: whyscope serve --model CARD.toml. "
                "In Python, pass run_factory=True."
            )
        if card.repository:
            return pretrained.from_hub(card, progress)
        if card.torchvision_weights:
            return from_torchvision(card, progress)
        weights = self.weights_path()
        if card.factory:
            return from_factory(card, self.folder or Path(), weights)
        assert weights is not None
        if weights.is_dir():
            return pretrained.from_folder(card, weights)
        return from_onnx(card, weights) if form_of(weights) == "onnx" else from_checkpoint(card, weights)

    def weights_path(self) -> Path | None:
        if self.card.weights is None:
            return None
        if self.folder is None:
            raise WhyscopeError(
                f"{self.card.name} has no folder for weights to lie in. Give the file itself as the model."
            )
        path = self.folder / self.card.weights
        if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 - Path's own raise on a long name
            raise WhyscopeError(
                f"The weights {self.card.weights[:200]} are not beside the card of {self.card.name}. Bring "
                "them with it."
            )
        if self.is_written and not path.resolve().is_relative_to(self.folder.resolve()):
            raise WhyscopeError(
                f"{self.card.weights} is a link out of the card's folder. Put the file itself there."
            )
        return path


def locate(source: Any) -> Located:
    """A catalogue's name wins over a path, and a path over any other name."""
    if not isinstance(source, str | os.PathLike):
        raise WhyscopeError(f"Cannot load a model from {type(source).__name__}. {_choices()}")
    text = os.fspath(source)
    if text in catalogue():
        return Located(catalogue()[text])
    if text in text_catalogue() or linear_sample.is_named(text):
        raise ReadsText(text)
    if point_sample.is_named(text):
        raise point_sample.ReadsPoints(text)
    path = expanded(text)
    if text.lower().endswith(".toml") or (text and os.path.lexists(path)):
        return at_path(path)
    if (
        not isinstance(source, str)
        or text.lower().endswith(_FILE_ENDINGS)
        or text.startswith((".", "/", "~"))
    ):
        raise WhyscopeError(f"There is no file or folder {text}. Check the path.")
    return by_name(text)


def at_path(path: Path, title: str | None = None) -> Located:
    if path.suffix.lower() == ".toml":
        return Located(read_card(path), path.parent, is_written=True)
    if path.name in (CONFIG, WEIGHTS, OLDER_WEIGHTS) and path.with_name(CONFIG).is_file():
        path = path.parent
    if not (path.is_dir() or path.is_file()):
        raise WhyscopeError(f"There is no file or folder {path}. Check the path.")
    name = title or (path.resolve().name if path.is_dir() else path.name).encode(errors="replace").decode()
    return Located(ModelCard(name=name or "model", weights="."), path)  # a file stands in for its folder


def by_name(text: str) -> Located:
    """Never a path, so a visitor may type it."""
    name = without_address(text)
    if name in catalogue():
        return Located(catalogue()[name])
    if name in text_catalogue():
        raise ReadsText(name)
    architecture, _, weights = re.sub("^torchvision[/:]", "", name).partition(".")
    is_torchvisions = name.startswith(("torchvision/", "torchvision:"))
    if is_torchvisions or (
        "/" not in name
        and weights.upper()[:7] in ("", "IMAGENE", "DEFAULT")
        and architecture in names_in("torchvision")
    ):
        fields = {"architecture": architecture, "torchvision_weights": weights or "DEFAULT"}
        return Located(
            validated(ModelCard, {"name": f"torchvision/{architecture}", **fields}, f"The name {name[:80]!r}")
        )
    if re.fullmatch(HUB_ID, name, re.ASCII):
        return Located(ModelCard(name=name, repository=name))
    if re.fullmatch(r"[\w.]+", name, re.ASCII):
        from timm.models import get_pretrained_cfg, is_model_pretrained

        if is_model_pretrained(name) and (repository := getattr(get_pretrained_cfg(name), "hf_hub_id", None)):
            return by_name(repository)
    whole = [one for one in text_catalogue() if one.partition("/")[2] == name]  # as older code names it
    hint = f"Did you mean {whole[0]}?" if whole else _choices()
    raise WhyscopeError(f"There is no model or file {text[:200]!r}. {hint}")


def without_address(text: str) -> str:
    return _HUB_ADDRESS.sub("", text.strip())


def _choices() -> str:
    return (
        f"Give one of {', '.join(catalogue())}; a Hugging Face id, as owner/name; a name from timm or "
        "torchvision; a checkpoint, an ONNX file, a folder or a model card; or, from Python, a torch module "
        "or a function."
    )
