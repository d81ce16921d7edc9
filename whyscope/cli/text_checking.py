"""Checks a model of text, says the findings, and writes its card."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from whyscope.checking.accuracy import Accuracy
from whyscope.checking.method_fit import MethodFit, method_fits
from whyscope.checking.text_accuracy import labels_of_data, text_accuracy, with_caution
from whyscope.checking.text_facts import text_facts, tokens_of, trial_texts
from whyscope.cli import terminal
from whyscope.cli.checking import (
    SET_WRONGLY,
    accuracy_as_json,
    check_card_name,
    classes_as_json,
    fits_as_json,
    say_check,
)
from whyscope.cli.progress import run_bar
from whyscope.cli.text_flags import GivenText, load_text
from whyscope.findings import model_check, text_check
from whyscope.findings.finding import Finding, Table
from whyscope.inputs.text_sets import TextSet
from whyscope.inputs.texts import Text, read_text
from whyscope.loading.text.card import encode_text_card
from whyscope.loading.text.places import locate_text
from whyscope.results import TextPrediction
from whyscope.store.files import write_whole
from whyscope.text.model import TextModel

_TOKENS_SHOWN = 40

Tried = Sequence[tuple[Text, TextPrediction]]


def run_text_check(
    source: str,
    fields: Mapping[str, Any],
    given: Sequence[GivenText],
    data: TextSet | None,
    save: str | None,
    device: str | None,
    as_json: bool,
) -> int:
    check_card_name(save, source)
    texts, model, run = [one.read() for one in given], load_text(source, device, given, fields), Run()
    if named := labels_of_data(model.labels, data):
        model = load_text(source, device, given, {**fields, **named})
    card, measured = model.network.card, None
    if card is None:
        raise WhyscopeError(f"{model.name} is a sample, with no set-up to check. Name a model of your own.")
    if save is not None:  # a wrong place is refused before the long part
        card = locate_text(source).relative_to(card, Path(save).parent)
    tried = [(text, model.predict(text)) for text in texts or [read_text(trial_texts(model))]]
    findings = [text_check.loaded(model), _on_texts(model, tried)]
    with run_bar(model.name, run):
        if data is not None:
            measured = text_accuracy(model, data, run)
            findings.append(text_check.on_labelled(measured, data.name))
        fits = method_fits(model, tried[0][0], run)
    findings.append(model_check.fitting_methods(fits, f"“{tried[0][0].name}”"))
    written = None if measured is not None and measured.remedy is not None else save
    if written is not None:
        write_whole(Path(written), encode_text_card(with_caution(card, measured)).encode())
    if as_json:
        terminal.say_json(_as_json(model, tried, measured, fits, written))
    else:
        say_check(findings, measured, save)
    return SET_WRONGLY if any(finding.tone == "warning" for finding in findings) else 0


def _on_texts(model: TextModel, tried: Tried) -> Finding:
    rows, notes = [], []
    for text, prediction in tried:
        tokens = tokens_of(model, prediction.seen)
        more = f" and {len(tokens) - _TOKENS_SHOWN:,} more" * (len(tokens) > _TOKENS_SHOWN)
        rows += [
            [text.name, "; ".join(text_check.answers(model, prediction))],
            ["", " ".join(tokens[:_TOKENS_SHOWN]) + more],
        ]
        notes += [f"{text.name}: {note}" for note in (*text.notes, *prediction.seen.notes)]
    table = Table.of(("Text", "Answers, and the tokens that it sees"), rows)
    return Finding(topic="Texts", headline="Its answers", blocks=(table,), origin="", notes=tuple(notes))


def _as_json(
    model: TextModel, tried: Tried, measured: Accuracy | None, fits: Sequence[MethodFit], card: str | None
) -> dict[str, Any]:
    network, classifies = model.network, not model.reader.generates
    return {
        "model": model.name,
        "about": network.about,
        "fields": {
            "kind": "text",
            "task": "classification" if classifies else "generation",
            "max_tokens": model.reader.limit,
            "pair": None if len(network.takes) > 1 else network.takes == (2,),
            "output": network.output if classifies else None,
            "labels": model.labels if classifies else None,
        },
        "guessed": [fact.title.lower() for fact in text_facts(model) if fact.is_guess],
        "notes": model.notes,
        "texts": [
            {
                "input": text.name,
                "classes": classes_as_json(found),
                "tokens": tokens_of(model, found.seen),
                "notes": (*text.notes, *found.seen.notes),
            }
            for text, found in tried
        ],
        "accuracy": measured and accuracy_as_json(measured, "texts"),
        "methods": fits_as_json(fits),
        "card": card,
    }
