"""One checked request for an explanation. The page, the commands and the API all run through here."""

import functools
import hashlib
import numbers
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, Self

import numpy as np
import torch

from explainers.declare.estimate import Estimate
from explainers.declare.method import Method, Needs, find_method
from explainers.declare.options import Options
from explainers.declare.running import with_plain_errors
from explainers.engine import backends
from explainers.engine.backends import Backend
from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from explainers.game import Target, require_finite
from whyscope.classes import resolve_target
from whyscope.inputs.images import Photo
from whyscope.inputs.preprocessing import Prepared
from whyscope.inputs.whole import Whole
from whyscope.model import Model
from whyscope.results import Explanation, Prediction, Record, digest_of
from whyscope.version import __version__

MAX_SEED = 2**32 - 1
_SATURATED = 1e-3
_LIBRARIES = ("torch", "torchvision", "timm", "transformers", "captum", "shap")


@dataclass(frozen=True, eq=False)
class Request:
    model: Model
    prediction: Prediction
    method: Method
    options: Options
    target: Target
    seed: int
    notes: tuple[str, ...]
    whole: Whole | None
    facts: dict[str, Any]  # the record, less what is known only once the model is compiled

    @classmethod
    def build(
        cls,
        model: Model,
        photo: Photo,
        method: str,
        target: Any,
        seed: Any,
        options: Mapping[str, Any],
        *,
        sample: str | None = None,
        prediction: Prediction | None = None,
    ) -> Self:
        """A picture among the options comes as a `Photo`: nothing here opens a path."""
        declared = find_method(method)
        seed = checked_seed(seed)
        pictures = _PictureOptions(model)
        parsed = declared.options.parse(
            {k: pictures.to_tensors(v) for k, v in options.items()}, declared.name
        )
        prediction = prediction or model.predict(photo)
        chosen = resolve_target(target, model.labels, prediction.first)
        facts = facts_of(model, prediction.seen, chosen, photo.name, sample) | {
            "method": declared.name,
            "method_version": declared.version,
            "options": {name: pictures.to_json(value) for name, value in parsed.in_effect().items()},
            "seed": seed,
        }
        notes = model.notes + photo.notes + prediction.seen.notes(photo.image)
        return cls(
            model, prediction, declared, parsed, chosen, seed, notes, Whole.of(photo, prediction.seen), facts
        )

    @functools.cached_property
    def identity(self) -> str:
        """Equal for requests that ask the same, and known at once."""
        return digest_of(self.facts)

    def record(self, run: Run) -> Record:
        backend = self._backend(run)
        return Record(**self.facts, backend=backend.name, precision=backend.precision)

    def stream(self, run: Run) -> Iterator[Explanation]:
        """Better and better results. Only the last is `complete`; `Stopped` ends the stream before it."""
        with torch.inference_mode(False):
            record, fallback = self.record(run), self._backend(run).note
        started, latest = time.perf_counter() - run.seconds_waited, None
        estimates = self._estimates(run)
        while (estimate := self._advance(estimates)) is not None:
            seconds = time.perf_counter() - run.seconds_waited - started
            yield (latest := self._explanation(estimate, record, seconds, fallback))
        assert latest is not None, f"{self.method.name} yielded no estimate"
        yield latest.model_copy(update={"complete": True})

    def _backend(self, run: Run) -> Backend:
        if self.method.needs_with(self.options) is Needs.SCORES:
            return self.model.engine.backend(run)
        return backends.eager(self.model.engine.module)

    def _estimates(self, run: Run) -> Iterator[Estimate]:
        run.begin("Computing")
        game = self.model.game(self.prediction.seen, self.target, run, self.seed)
        yield from self.method.compute(game, self.options)

    def _advance(self, estimates: Iterator[Estimate]) -> Estimate | None:
        with with_plain_errors(self.method, self.options, self.model.name):
            return next(estimates, None)

    def _explanation(self, estimate: Estimate, record: Record, seconds: float, fallback: str) -> Explanation:
        values = require_finite(estimate.values.detach().cpu().float(), "in the map").numpy().copy()
        flat = "The map is flat: the method found nothing to tell apart." if np.ptp(values) == 0 else ""
        indices = self.target.classes
        estimate = self._of_a_quantity(estimate) if self.prediction.are_values else estimate
        return Explanation(
            values=values,
            picture=self.prediction.seen.pixels,
            whole=self.whole,
            labels=tuple(self.model.labels[index] for index in indices),  # type: ignore[arg-type]
            probabilities=self.prediction.chances(indices),
            output=estimate.output,
            baseline=estimate.baseline,
            base_value=estimate.base_value,
            signed=self.method.signed if estimate.signed is None else estimate.signed,
            meaning=estimate.meaning,
            ends=estimate.ends,
            diagnostics=estimate.diagnostics,
            notes=tuple(
                filter(None, (flat, estimate.caveat, self._saturation(estimate), fallback, *self.notes))
            ),
            seconds=seconds,
            complete=False,
            record=record,
        )

    def _of_a_quantity(self, estimate: Estimate) -> Estimate:
        """Methods speak of logits and probabilities, and for a regression both are its value."""
        if estimate.output not in ("logit", "probability"):
            return estimate
        predicted = float(self.target.select(torch.from_numpy(self.prediction.scores)[None]))
        return replace(
            estimate,
            output="value",
            meaning=re.sub("logit|probability", "prediction", estimate.meaning),
            diagnostics=estimate.diagnostics | {"predicted": predicted},
        )

    def _saturation(self, estimate: Estimate) -> str:
        chances = self.prediction.chances(self.target.classes)
        is_squashed = self.model.network.saturates or estimate.output == "probability"
        if self.method.needs_with(self.options) <= Needs.SCORES or not is_squashed:
            return ""
        if not any(abs(chance - 0.5) > 0.5 - _SATURATED for chance in chances):
            return ""
        return (
            "The probability is saturated, so its gradients are nearly flat and this map may mislead. "
            "RISE and occlusion do not depend on them."
        )


def facts_of(model: Model, seen: Prepared, target: Target, name: str, sample: str | None) -> dict[str, Any]:
    """What a record says of the model, the picture and the class."""
    return {
        "model": model.name,
        "model_source": model.source,
        "model_keywords": {k: list(v) if isinstance(v, tuple) else v for k, v in model.keywords.items()},
        "model_digest": model.network.digest,
        "input": name,
        "input_sample": sample,
        "input_digest": _pixels_digest(seen.pixels),
        "crop": seen.crop,
        "target": target.index if target.versus is None else target.classes,
        "device": model.engine.device.type,
        "versions": library_versions(),
    }


def checked_seed(seed: Any) -> int:
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise WhyscopeError(f"The seed must be a whole number from 0 to {MAX_SEED}, not {seed!r}.")
    return int(seed)


def check_options(method: str, options: Mapping[str, Any]) -> None:
    """Raises what `Request.build` would about the options, without needing a model."""

    def stand_in(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return tuple(map(stand_in, value))
        return torch.empty(0) if isinstance(value, Photo) else value

    find_method(method).options.parse({name: stand_in(value) for name, value in options.items()}, method)


class _PictureOptions:
    """Turns photos among the options into tensors, and those into what a record can hold."""

    def __init__(self, model: Model) -> None:
        self._preprocessing = model.network.preprocessing
        self._described: dict[int, dict[str, str]] = {}

    def to_tensors(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return tuple(map(self.to_tensors, value))
        if isinstance(value, torch.Tensor):
            raise WhyscopeError(
                "Give a baseline as a path or a PIL image, not a tensor: it is prepared like the input."
            )
        if not isinstance(value, Photo):
            return value.item() if isinstance(value, np.generic) else value
        prepared = self._preprocessing.prepare(value.image)
        self._described[id(prepared.tensor)] = {
            "picture": value.name,
            "digest": _pixels_digest(prepared.pixels),
        }
        return prepared.tensor

    def to_json(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return list(map(self.to_json, value))
        return self._described[id(value)] if isinstance(value, torch.Tensor) else value


def _pixels_digest(pixels: np.ndarray) -> str:
    return hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()


@functools.cache
def library_versions() -> dict[str, str]:
    return {"whyscope": __version__, **{name: version(name) for name in _LIBRARIES}}
