"""All that a participant's browser is sent. Nothing here may tell a right answer, a file's name or a
condition's name before its time."""

import base64
import functools
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

import numpy as np
from markdown_it import MarkdownIt

from explainers.editing.correspondence import SIDE
from whyscope.charts.amounts import chance
from whyscope.charts.highlight import word_palette
from whyscope.charts.look import palette
from whyscope.studies.answers import Record
from whyscope.studies.asking import CONFIDENCES, Asking
from whyscope.studies.design import Study
from whyscope.studies.frozen import Frozen, from_png, pixels_of
from whyscope.studies.schedule import Step

Screen = dict[str, Any]

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"
MAX_TYPED = 5000
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_CLOSED = {
    "paused": ("This study is paused", "It takes no new participants at the moment. Please try again later."),
    "full": ("This study is full", "All places are taken. Thank you for your interest."),
    "lapsed": ("Your place has been taken", "You were away for a while, and the study has filled up since."),
    "no_id": (
        "Please come from Prolific",
        "This link lacks your Prolific ID. Open the study from Prolific again.",
    ),
    "again": ("You have already taken part", "This study takes each person once. Thank you."),
    "no_pilot": ("This pilot link is not valid", "Copy it again from the researcher's view."),
}


def consent(study: Study) -> Screen:
    return {
        "screen": "consent",
        "html": _html(study.texts.consent),
        "declined": _way_out(study, study.recruitment.declined_code),
        "from_prolific": study.recruitment.platform == "prolific",
    }


def closed(why: str) -> Screen:
    heading, text = _CLOSED[why]
    return {"screen": "closed", "why": why, "heading": heading, "text": text}


def end(study: Study, frozen: Frozen, code: str) -> Screen:
    return {
        "screen": "end",
        "html": _html(study.texts.debrief),
        "credit": frozen.credit,
        **_way_out(study, code),
    }


def of_step(
    study: Study, frozen: Frozen, steps: Sequence[Step], position: int, last: Record | None
) -> Screen:
    """`last` is the answer before, which feedback needs."""
    step = steps[position]
    own = study.conditions[step.condition].instructions or ""
    match step.kind:
        case "instructions":
            text = study.texts.instructions + f"\n\n{own}" * (study.blocks == 1)
            return _reading("Instructions", text, steps[position + 1])
        case "block":
            noun = "texts" if frozen.stimuli[0].text else "pictures"
            usual = f"The {noun} of this part may be shown in another way."
            if study.task.kind == "rate":
                usual = "Each part has its own thing to look for. It is named above the picture."
            return _reading(f"Part {step.block + 1} of {study.blocks}", own or usual, steps[position + 1])
        case "questions":
            asked = [one.model_dump(exclude={"name"}) for one in study.questions]
            return {"screen": "questions", "questions": asked, "longest": MAX_TYPED}
        case "feedback":
            assert last is not None
            return _feedback(study, Asking.of(study, frozen, step), last, steps[position + 1])
    kinds = ("practice",) if step.kind == "practice" else ("trial", "check")
    alike = [
        place
        for place, other in enumerate(steps)
        if other.kind in kinds and (step.kind != "practice" or other.block == step.block)
    ]
    counter = (
        f"{'Practice' if step.kind == 'practice' else 'Trial'} {alike.index(position) + 1} of {len(alike)}"
    )
    return trial(study, Asking.of(study, frozen, step)) | {"counter": counter}


def trial(study: Study, asking: Asking) -> Screen:
    screen = {
        "screen": "trial",
        "question": asking.question,
        "options": asking.options,
        "confidences": CONFIDENCES if study.task.confidence else (),
        **_material(study, asking),
    }
    if asking.has_canvas:
        screen["canvas"] = _canvas(study, asking)
    elif asking.aid.panel is not None:
        screen["canvas"] = _canvas(study, asking) | {"panel": blinded(asking.aid.panel)}
    return screen


def blinded(panel: dict[str, Any]) -> dict[str, Any]:
    """A gallery's file names could resemble the picture's own."""
    legend = "Share of the vote, at first (grey) → now" if panel["supports"] else panel["legend"]
    return panel | {"legend": legend, "supports": [one | {"name": ""} for one in panel["supports"]]}


def start_of(asking: Asking) -> np.ndarray:
    if asking.aid.start is not None:
        return from_png(asking.aid.start)
    if asking.stimulus.text:
        return np.zeros((1, len(asking.stimulus.words)), np.uint8)
    return np.zeros(pixels_of(asking.stimulus).shape[:2], np.uint8)


def _material(study: Study, asking: Asking) -> Screen:
    stimulus, aid, task = asking.stimulus, asking.aid, study.task.kind
    if task == "intruder":
        return {"patches": [aid.patches[own] for own in asking.order]}
    if aid.rated:
        return {"picture": aid.rated.picture, "sought": asking.condition.description}
    material: Screen
    if stimulus.text:
        material = {"passage": stimulus.text}
        maps = [
            {"words": one.colours, "signed": one.signed, "colours": word_palette(one.signed)}
            for one in aid.word_maps
        ]
    else:
        material = {"picture": stimulus.picture, "concepts": [one.model_dump() for one in aid.concepts]}
        maps = [one.model_dump() | {"colours": palette(one.signed)} for one in aid.maps]
    material["maps"] = [maps[own] for own in asking.order] if task == "choose" else maps
    if task != "guess":
        material["claim"] = stimulus.answer
    if asking.condition.score and stimulus.score is not None:
        unit = "of the vote" if study.stimuli.answer_by == "gallery" else "probability"
        material["score"] = f"{chance(stimulus.score)} {unit}"
    return material


def _canvas(study: Study, asking: Asking) -> Screen:
    start = start_of(asking)
    return {
        "height": start.shape[0],
        "width": start.shape[1],
        "start": base64.b64encode(start.tobytes()).decode(),
        "grid": SIDE if study.stimuli.answer_by == "gallery" else None,
        "marking": asking.paints,
        "scored": asking.condition.show == "editor",
    }


def _reading(heading: str, text: str, following: Step) -> Screen:
    button = {"practice": "Start the practice", "trial": "Start"}.get(following.kind, "Continue")
    return {"screen": "read", "heading": heading, "html": _html(text), "button": button}


def _feedback(study: Study, asking: Asking, given: Record, following: Step) -> Screen:
    stimulus = asking.stimulus
    verdict = "right" if stimulus.is_right else "wrong"
    truth = f"{'The right label is' if stimulus.text else 'The picture shows'} “{stimulus.label}”"
    text = {
        "accept": f"{truth}, so the model's “{stimulus.answer}” was {verdict}.",
        "guess": f"The model answered “{stimulus.answer}”. {truth}.",
        "intruder": f"The intruder was {asking.options[asking.right or 0] if asking.options else ''}.",
        "rate": "Answer Yes only if the picture shows what is described.",
    }.get(study.task.kind, "This task has no right or wrong answer.")
    shown = _material(study, asking)
    return {
        "screen": "feedback",
        "heading": {True: "Correct", False: "Not quite", None: "That is how it works"}[given.correct],
        "correct": given.correct,
        "text": text,
        "button": "Next" if following.kind == "practice" else "Start the real trials",
        **{name: shown[name] for name in ("picture", "patches", "passage") if name in shown},
    }


def _way_out(study: Study, code: str | None) -> Screen:
    to_prolific = code is not None and study.recruitment.platform == "prolific"
    return {"code": code, "link": f"{PROLIFIC_RETURN}?{urlencode({'cc': code})}" if to_prolific else None}


@functools.lru_cache(maxsize=64)
def _html(text: str) -> str:
    return _MARKDOWN.render(text)
