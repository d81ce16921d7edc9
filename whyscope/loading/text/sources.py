"""From what a person calls a text model, or hands over as one, to its network."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import nn

from explainers.errors import WhyscopeError
from whyscope.loading import pretrained
from whyscope.loading.cards import ImageFields, validated
from whyscope.loading.download import DownloadProgress
from whyscope.loading.label_files import read_labels
from whyscope.loading.live import unwrapped
from whyscope.loading.text import linear_sample, scorers, transformers_models
from whyscope.loading.text.card import TextCard, TextFields, text_catalogue
from whyscope.loading.text.network import TextNetwork
from whyscope.loading.text.places import locate_text, shows_text
from whyscope.loading.text.term_weights import TermWeights

_ONLY_FOR_TEXT = {"tokenizer", *TextFields.model_fields} - set(ImageFields.model_fields)
_ONLY_FOR_PICTURES = set(ImageFields.model_fields) - set(TextFields.model_fields)


def is_known_to_read_text(source: Any, fields: Mapping[str, Any]) -> bool:
    """Without a download. A model of the hub shows its kind only once its configuration is here."""
    if fields.keys() & _ONLY_FOR_TEXT or scorers.is_text_pipeline(source):
        return True
    if isinstance(source, nn.Module):
        return getattr(unwrapped(source), "main_input_name", None) == "input_ids"
    if transformers_models.is_pipeline(source):
        return getattr(source, "tokenizer", None) is not None
    if isinstance(source, str | os.PathLike):
        return shows_text(source)
    is_function = callable(source) and not isinstance(source, type)
    return is_function and not fields.keys() & _ONLY_FOR_PICTURES and scorers.answers_strings(source)


def load_text_network(
    source: Any, fields: Mapping[str, Any], progress: DownloadProgress | None
) -> TextNetwork:
    fields = {name: value for name, value in fields.items() if value is not None}
    if linear_sample.is_named(source):
        if fields:
            raise WhyscopeError(f"{source} takes no keywords, such as {min(fields)}.")
        return linear_sample.fitted()
    if isinstance(labels := fields.get("labels"), os.PathLike | str):
        fields["labels"] = read_labels(labels)
    if isinstance(source, str | os.PathLike):
        found = locate_text(source)
        card, folder = found.card, found.folder
        changed = validated(
            TextCard, card.model_dump(exclude_none=True) | fields, f"The keywords for {card.name}"
        )
        return from_card(changed, folder, progress)
    tokenizer = fields.pop("tokenizer", None)
    given = validated(TextFields, fields, f"The keywords for {type(source).__name__}")
    if transformers_models.is_pipeline(source):
        return transformers_models.from_pipeline(source, given)
    if isinstance(source, nn.Module):
        return transformers_models.from_live(source, tokenizer, given)
    if tokenizer is not None or given.max_tokens is not None:
        raise WhyscopeError("tokenizer and max_tokens are for transformers models. Leave them out.")
    if hasattr(source, "predict") and hasattr(source, "get_params"):
        return replace(scorers.from_estimator(source, given), term_weights=TermWeights.of(source))
    if callable(source) and not isinstance(source, type):
        return scorers.from_function(source, given)
    raise WhyscopeError(
        f"Cannot load a text model from {type(source).__name__}. Give one of {', '.join(text_catalogue())}; "
        "a Hugging Face id or folder; a transformers or scikit-learn pipeline; or a function of strings."
    )


def from_card(card: TextCard, folder: Path | None, progress: DownloadProgress | None) -> TextNetwork:
    if folder is None:
        saved = pretrained.saved_on_hub(card.place, progress)
    else:
        saved = pretrained.saved_in(card.place, folder)
    if saved.config.keys() & pretrained.OF_PICTURES:
        raise WhyscopeError(f"{card.name} is a model for pictures. Choose one for text.")
    if folder is None:
        transformers_models.fetch_companions(card)
    network = transformers_models.from_saved(card, saved)
    notes = (*filter(None, [card.caution]), *network.notes)
    task = "generation" if network.reader.generates else "classification"
    if card.task not in (None, task):
        raise WhyscopeError(
            f"{card.name} is a model for {task}, and its card says {card.task}. Mend the card."
        )
    example = card.example if len(card.example) in network.takes else ()
    settled = card.model_copy(update={"weights_sha256": saved.sha256, "task": task, "example": example})
    return replace(network, notes=notes, card=settled)
