"""Runs a model on made-up pictures, to learn where its scores are and of what kind."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from explainers.engine.seeding import global_randomness
from explainers.errors import WhyscopeError
from explainers.links import scores_of
from whyscope.inputs.preprocessing import Preprocessing
from whyscope.loading.adapter import KINDS, WITHOUT_LAST_STEP, Adapted, entries
from whyscope.loading.built import Undecided
from whyscope.loading.cards import ImageFields, OutputKind
from whyscope.loading.fitting import is_of_head

_NO_LOGIT = 20  # a binary model is seldom this sure of noise, dark and bright alike

LastStep = Literal["none", "softmax", "log-softmax", "sigmoid", "unclear"]


class InputMismatch(WhyscopeError):
    """The model raised on an input of this size and number of channels."""


@dataclass(frozen=True)
class Probed:
    module: nn.Module
    outputs: int  # the model's own
    layer_prefix: str
    kind: OutputKind
    is_evident: bool  # whether the outputs alone show their kind
    key: str | None
    keys: tuple[str, ...]  # all that could hold the scores
    saturates: bool  # whether its last softmax or sigmoid had to stay
    notes: tuple[str, ...]


def probe(
    module: nn.Module, preprocessing: Preprocessing, fields: ImageFields, name: str, ends_in_logits: bool
) -> Probed:
    flips = preprocessing.channel_order == "bgr"
    return probe_on(module, _made_up_pictures(preprocessing), fields, name, flips, ends_in_logits)


def probe_on(
    module: nn.Module,
    pictures: Tensor,
    fields: ImageFields,
    name: str,
    flips: bool = False,
    ends_in_logits: bool = False,
    noun: str = "picture",
) -> Probed:
    """The pictures may be any other batch that the model takes, which messages then call by `noun`."""
    _require_head(module, name)
    labels = len(fields.labels) if isinstance(fields.labels, tuple) else None
    with torch.no_grad(), global_randomness(0):
        output, alone = (
            _run(module, some.flip(1) if flips else some, name) for some in (pictures, pictures[:1])
        )
        key, keys = _find_scores(output, len(pictures), fields.output_key, labels, name, noun)
        scores = _score_rows(output if key is None else entries(output)[key], len(pictures), name, noun)
        if (
            fields.output is None
            and scores.shape[1] > 1
            and (scores >= 0).all()
            and _sums_to_one(scores / 100)
        ):
            raise WhyscopeError(f"{name} returns percentages. Divide them by 100.")
        raw = Adapted(module, flips, key, "regression")
        last_step = "none" if ends_in_logits else _last_step(raw, pictures, scores)
        detected = _detect(scores, last_step, labels)
        kind = fields.output or detected
        if ends_in_logits:  # a model that is built from its weights lacks the last step of the user's own
            kind = WITHOUT_LAST_STEP.get(kind, kind)
        _require_possible(kind, scores, name)
        skipping = Adapted(module, flips, key, kind, scores.shape[1])
        skips = bool(KINDS[kind].last_steps) and restores(skipping, pictures, scores)
        first_alone = (alone if key is None else entries(alone)[key]).flatten().float()

    is_plain = all(
        isinstance(one, Tensor) and one.shape == (rows, scores.shape[1]) and one.dtype == torch.float32
        for one, rows in ((output, len(pictures)), (alone, 1))
    )
    saturates = KINDS[kind].undo is not None and not skips
    notes = (*_unsteadiness(scores, first_alone, noun), *_doubts(kind, detected, saturates))
    if last_step == "unclear" and fields.output is None:
        notes += (
            "The model's outputs stay between 0 and 1, and are read as logits, which is a guess. If they are "
            "probabilities, set output to one_probability or multi_label_probabilities.",
        )
    is_evident = last_step not in ("none", "unclear")
    found = (kind, is_evident or (detected, labels) == ("one_logit", 2), key, keys, saturates, notes)
    if is_plain and not flips and kind in ("logits", "multi_label_logits", "regression"):
        return Probed(module, scores.shape[1], "", *found)
    return Probed(
        skipping if skips else Adapted(module, flips, key, kind), scores.shape[1], Adapted.PREFIX, *found
    )


def _require_head(module: nn.Module, name: str) -> None:
    """A backbone's features would pass for logits. timm marks one; others end in an Identity."""
    last_name, last = ([("", None), *module.named_children()])[-1]
    if getattr(module, "num_classes", None) == 0 or (
        is_of_head(f"{last_name}.") and isinstance(last, nn.Identity)
    ):
        raise WhyscopeError(
            f"{name} has no classification head, so it returns features, not scores. Load it with its "
            "trained head."
        )


def _made_up_pictures(preprocessing: Preprocessing) -> Tensor:
    shape = (*preprocessing.input_size, preprocessing.channels)
    generator = np.random.default_rng(0)
    ranges = ((0, 256), (0, 64), (192, 256))
    return torch.stack(
        [preprocessing.normalise(generator.integers(low, high, shape, np.uint8)) for low, high in ranges]
    )


def _run(module: nn.Module, pictures: Tensor, name: str) -> Any:
    try:
        return module(pictures.clone())
    except Exception as error:
        raise InputMismatch(
            f"{name} failed on an input of shape {tuple(pictures.shape)} ({type(error).__name__}: "
            f"{str(error)[:400]}). It must take one (batch, channels, height, width) tensor of any batch "
            "size. Check input_size, and give mean and std one number for each channel. In Python, a model "
            'of point clouds needs kind="points".'
        ) from error


def _could_be_scores(value: Any, rows: int) -> bool:
    return (
        isinstance(value, Tensor)
        and value.is_floating_point()
        and value.shape[:1] == (rows,)
        and value.numel() > 0
        and all(side == 1 for side in value.shape[2:])
    )


def _find_scores(
    output: Any, rows: int, wanted: str | None, labels: int | None, name: str, noun: str
) -> tuple[str | None, tuple[str, ...]]:
    """The key of the scores, and all keys that have their shape. The rule is in docs/models.md."""
    if isinstance(output, Tensor):
        if wanted is not None:
            raise WhyscopeError(f"{name} returns a single tensor, so leave output_key out.")
        return None, ()
    held = entries(output)
    found = {
        key: value.reshape(rows, -1).float() for key, value in held.items() if _could_be_scores(value, rows)
    }
    if not found:
        keys = f" with the keys {', '.join(key[:40] for key in list(held)[:8])}" if held else ""
        raise WhyscopeError(
            f"{name} returns {type(output).__name__}{keys}, and no tensor of the shape (batch, classes) is "
            "in it. Give a model that includes its classification head."
        )
    if wanted is not None:
        positions = dict(zip(map(str, range(len(held))), held, strict=True))
        rules = [[key for key in found if key in (wanted, None if wanted in held else positions.get(wanted))]]
    else:
        sources = [
            key
            for key in found
            if not any(_is_made_from(found[key], found[other]) for other in found if other != key)
        ]
        as_labelled = [
            key for key in sources if labels in (found[key].shape[1], 2 * (found[key].shape[1] == 1))
        ]
        rules = [[key for key in found if key == "logits"], sources, as_labelled]
    for keys_left in rules:
        if len(keys_left) == 1:
            return keys_left[0], tuple(found)
    listed = ", ".join(f"{key[:40]} ({value.shape[1]} a {noun})" for key, value in found.items())
    raise Undecided(
        f"{name} returns these outputs: {listed}. Set output_key to the one that holds the scores.",
        "output_key",
        list(found),
    )


def _is_made_from(chances: Tensor, logits: Tensor) -> bool:
    return chances.shape == logits.shape and any(
        torch.allclose(chances, made, atol=1e-3) for made in (logits.softmax(1), logits.sigmoid())
    )


def _score_rows(scores: Tensor, rows: int, name: str, noun: str) -> Tensor:
    if not scores.is_floating_point():
        raise WhyscopeError(
            f"{name} returns {scores.dtype} values, not scores. Return the logits, before any argmax."
        )
    if not _could_be_scores(scores, rows):
        raise WhyscopeError(
            f"{name} returns the shape {tuple(scores.shape)} for {rows} {noun}s, where a classifier gives "
            f"({rows}, classes). Check {'input_size, and ' * (noun == 'picture')}that the model includes its "
            "classification head."
        )
    return scores.reshape(rows, -1).float()


def _sums_to_one(scores: Tensor) -> bool:
    return bool(((scores.sum(dim=1) - 1).abs() < 0.02).all())  # as closely as half precision allows


def _within_0_to_1(scores: Tensor) -> bool:
    return bool(((scores >= 0) & (scores <= 1)).all())


def _last_step(raw: Adapted, pictures: Tensor, scores: Tensor) -> LastStep:
    """Logits can lie within 0 to 1 by chance, so a sigmoid has to be seen at work, or to saturate."""
    several = scores.shape[1] > 1
    if several and (scores.logsumexp(1).abs() < 5e-3).all():
        return "log-softmax"
    if not _within_0_to_1(scores):
        return "none"
    with suppress(Exception):  # a model that checks its input's range is judged on the ordinary pictures
        extreme = raw(torch.cat([pictures * 50, pictures * -50]))
        seen = torch.cat([scores, extreme[extreme.isfinite().all(dim=1)]])
        if not _within_0_to_1(seen):
            return "none"
        if (
            ((seen < 1e-3) | (seen > 1 - 1e-3)).any()
            and (seen != seen[0]).any()
            and not (several and _sums_to_one(seen))
        ):
            return "sigmoid"
    if several and _sums_to_one(scores):
        return "softmax"
    kind: OutputKind = "multi_label_probabilities" if several else "one_probability"
    skipping = Adapted(raw.inner, raw.flips, raw.key, kind, scores.shape[1])
    return "sigmoid" if restores(skipping, pictures, scores) else "unclear"


def _detect(scores: Tensor, last_step: LastStep, labels: int | None) -> OutputKind:
    if scores.shape[1] == 1:
        is_large = labels != 2 and bool((scores > _NO_LOGIT).all())
        return "one_probability" if last_step == "sigmoid" else "regression" if is_large else "one_logit"
    kinds: dict[str, OutputKind] = {
        "softmax": "probabilities",
        "log-softmax": "log_probabilities",
        "sigmoid": "multi_label_probabilities",
    }
    return kinds.get(last_step, "logits")


def _require_possible(kind: OutputKind, scores: Tensor, name: str) -> None:
    outputs = scores.shape[1]
    if kind != "regression" and KINDS[kind].is_single != (outputs == 1):
        fault = f"it has {outputs} output{'s' * (outputs > 1)}"
    elif kind in ("probabilities", "one_probability", "multi_label_probabilities") and not _within_0_to_1(
        scores
    ):
        fault = f"its outputs run from {scores.min():.3g} to {scores.max():.3g}"
    elif kind in ("probabilities", "log_probabilities") and not _sums_to_one(
        scores if kind == "probabilities" else scores.exp()
    ):
        fault = "they would not add up to 1"
    else:
        return
    raise WhyscopeError(
        f"The output of {name} cannot be {kind}: {fault}. Choose another kind, or leave it to Whyscope."
    )


def restores(skipping: Adapted, pictures: Tensor, scores: Tensor) -> bool:
    """Whether the step that was left out is the last one, and the only one."""
    with suppress(Exception):  # the model's own code may raise anything
        logits = skipping(pictures.clone())
        chances = scores_of(logits, KINDS[skipping.kind].link)[:, -scores.shape[1] :]
        own = scores.exp() if skipping.kind == "log_probabilities" else scores
        is_changed = not torch.equal(logits[:, -scores.shape[1] :], scores)
        return is_changed and torch.allclose(chances, own, 1e-4, 1e-6)
    return False


def _unsteadiness(scores: Tensor, first_alone: Tensor, noun: str) -> tuple[str, ...]:
    if not scores.isfinite().all():
        return ()
    tolerance = 1e-3 * float(scores.abs().max()) + 1e-5
    if first_alone.shape == scores[0].shape and (first_alone - scores[0]).abs().max() <= tolerance:
        return ()
    return (
        f"The model scored one {noun} differently in two calls, so its explanations are unreliable. "
        f"Look for dropout that ignores evaluation mode, or a step that mixes the {noun}s of a batch.",
    )


def _doubts(kind: OutputKind, detected: OutputKind, saturates: bool) -> list[str]:
    notes = []
    if (
        kind in ("logits", "one_logit", "multi_label_logits")
        and detected.endswith(("probabilities", "probability"))
        and (kind, detected) != ("logits", "log_probabilities")
    ):
        notes.append(
            f"The output is set to {kind}, but looks like {detected}. If it is, the probabilities shown are "
            "not the model's own."
        )
    if saturates:
        stand_in = "log-probabilities" if KINDS[kind].link == "softmax" else "log-odds"
        notes.append(f"The model's own logits are out of reach, so its {stand_in} stand in for them.")
    return notes
