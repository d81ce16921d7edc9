"""Runs a model on made-up pictures to learn what it returns, and whether those are logits."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from explainers.engine.seeding import global_randomness
from explainers.errors import WhyscopeError
from whyscope.inputs.preprocessing import Preprocessing


class InputMismatch(WhyscopeError):
    """The model raised on an input of this size and number of channels."""


class PlainLogits(nn.Module):
    """Gives an (N, K) tensor for a model that returns its logits inside something, or in another shape."""

    PREFIX = "inner."

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner
        self.training = False

    def forward(self, images: Tensor) -> Tensor:
        return _logits_in(self.inner(images)).reshape(images.shape[0], -1).float()


@dataclass(frozen=True)
class Probed:
    module: nn.Module
    classes: int
    layer_prefix: str
    notes: tuple[str, ...]


def probe(module: nn.Module, preprocessing: Preprocessing, name: str) -> Probed:
    if getattr(module, "num_classes", None) == 0:  # as timm marks a backbone, whose features pass for logits
        raise WhyscopeError(
            f"{name} has no classification head (num_classes is 0), so it returns features, not scores. "
            "Load it with its trained head."
        )
    pictures = _made_up_pictures(preprocessing)
    with torch.no_grad(), global_randomness(0):
        batch_output = _run(module, pictures, name)
        single_output = _run(module, pictures[:1], name)
        scores = _score_rows(batch_output, len(pictures), name)
        classes = scores.shape[1]
        squashed = _is_squashed(module, pictures, scores)
    if squashed and _sums_to_one(scores):
        raise WhyscopeError(
            f"{name} returns probabilities (its outputs sum to 1), and Whyscope needs logits. "
            "Remove the final softmax, for example by replacing it with torch.nn.Identity()."
        )

    is_plain = all(
        isinstance(output, Tensor) and output.shape == (rows, classes) and output.dtype == torch.float32
        for output, rows in ((batch_output, len(pictures)), (single_output, 1))
    )
    notes = _cautions(scores, _logits_in(single_output).flatten().float(), squashed)
    if is_plain:
        return Probed(module, classes, "", notes)
    return Probed(PlainLogits(module), classes, PlainLogits.PREFIX, notes)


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
            f"{name} failed on an input of shape {tuple(pictures.shape)} ({type(error).__name__}: {error}). "
            "It must take one (batch, channels, height, width) tensor of any batch size. Check input_size, "
            "and give mean and std one number for each channel."
        ) from error


def _logits_in(output: Any) -> Any:
    if isinstance(output, Mapping):
        return output.get("logits")
    return getattr(output, "logits", output)


def _score_rows(output: Any, rows: int, name: str) -> Tensor:
    logits = _logits_in(output)
    if not isinstance(logits, Tensor):
        keys = f" with the keys {', '.join(map(str, output))}" if isinstance(output, Mapping) else ""
        raise WhyscopeError(
            f"{name} returns {type(output).__name__}{keys}, so it is unclear which scores to explain. "
            "Wrap it in a module that returns the tensor of logits alone."
        )
    if not logits.is_floating_point():
        raise WhyscopeError(
            f"{name} returns {logits.dtype} values, not scores. Return the logits, before any argmax."
        )
    if logits.shape[:1] != (rows,) or logits.numel() == 0 or any(side != 1 for side in logits.shape[2:]):
        raise WhyscopeError(
            f"{name} returns the shape {tuple(logits.shape)} for {rows} pictures, where a classifier gives "
            f"({rows}, classes). Check input_size, and that the model includes its classification head."
        )
    if logits.numel() == rows:
        raise WhyscopeError(
            f"{name} has one output, and Whyscope needs a logit for each class. For a binary model whose "
            "logit z has the shape (batch, 1), wrap it to return torch.cat([torch.zeros_like(z), z], dim=1)."
        )
    return logits.reshape(rows, -1).float()


def _sums_to_one(scores: Tensor) -> bool:
    return bool(((scores.sum(dim=1) - 1).abs() < 0.02).all())  # as closely as half precision allows


def _within_0_to_1(scores: Tensor) -> bool:
    return bool(((scores >= 0) & (scores <= 1)).all())


def _is_squashed(module: nn.Module, pictures: Tensor, scores: Tensor) -> bool:
    """Logits can lie within 0 to 1 by chance, but only a softmax or sigmoid keeps them there on extremes."""
    if not _within_0_to_1(scores):
        return False
    with suppress(Exception):  # a model that checks its input's range is judged on the ordinary pictures
        extremes = torch.cat([pictures * 50, pictures * -50])
        extreme_scores = _logits_in(module(extremes)).reshape(len(extremes), -1).float()
        scores = torch.cat([scores, extreme_scores[extreme_scores.isfinite().all(dim=1)]])
    is_constant = bool((scores == scores[0]).all())
    last_layer = list(module.modules())[-1]
    return _within_0_to_1(scores) and (not is_constant or isinstance(last_layer, nn.Softmax | nn.Sigmoid))


def _cautions(scores: Tensor, first_alone: Tensor, squashed: bool) -> tuple[str, ...]:
    if not scores.isfinite().all():
        return ()
    notes = []
    tolerance = 1e-3 * float(scores.abs().max()) + 1e-5
    if first_alone.shape != scores[0].shape or (first_alone - scores[0]).abs().max() > tolerance:
        notes.append(
            "The model scored one picture differently in two calls, so its explanations are unreliable. "
            "Look for dropout that ignores evaluation mode, or a step that mixes the pictures of a batch."
        )
    if (scores.logsumexp(dim=1).abs() < 1e-4).all():
        notes.append("The model returns log-probabilities, which are explained in place of logits.")
    if squashed:
        notes.append(
            "The model seems to end in a sigmoid. Its outputs are read as logits, so the probabilities "
            "shown are not its own: remove the sigmoid."
        )
    return tuple(notes)
