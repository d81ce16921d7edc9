"""A loaded model: its network, ready to run on a device."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import nn

from explainers.engine.backends import Backend, probe_images, scores_each_alone
from explainers.engine.devices import choose_device
from explainers.engine.engine import MAX_BATCH, Engine
from explainers.engine.queue import QUEUE
from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from explainers.faithfulness.many_maps import Explainable
from explainers.features.image import ImageFeatures
from explainers.game import Game, Target, require_finite
from whyscope.inputs.images import Photo
from whyscope.inputs.preprocessing import Prepared
from whyscope.loading.download import DownloadProgress
from whyscope.loading.network import Network, load_network
from whyscope.results import Prediction
from whyscope.store.exports import StoredExport

_NO_EFFECT_ON_VALUES = ("labels", "name", "title", "description", "download_megabytes", "format_version")


def default_device() -> str:
    return str(choose_device(os.environ.get("WHYSCOPE_DEVICE") or "auto"))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    network: Network
    engine: Engine
    source: str | None  # None for a live module
    keywords: dict[str, Any]  # what else `load_model` needs to load it again

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str] | nn.Module,
        *,
        device: str | None = None,
        backend: str = "auto",
        card: Mapping[str, Any] | None = None,
        progress: DownloadProgress | None = None,
    ) -> Self:
        chosen = choose_device(device or default_device())
        if backend not in ("auto", "eager"):
            raise WhyscopeError(f"backend must be auto or eager, not {backend!r}.")
        fields = dict(card or {})
        if "progress" in fields:  # would pass for `load_network`'s own argument
            raise WhyscopeError("There is no field 'progress'. To watch a download, run `whyscope fetch`.")
        network = load_network(source, progress=progress, **fields)
        shape = (network.preprocessing.channels, *network.preprocessing.input_size)
        with torch.inference_mode(False), QUEUE.turn(Run()):
            independent = scores_each_alone(network.module, probe_images(shape, torch.device("cpu"))[:3])
            engine = Engine(
                network.module,
                shape,
                len(network.labels),
                chosen,
                max_batch=MAX_BATCH if independent else 1,
                cache=StoredExport(network.digest) if network.cacheable else None,
                accelerate=backend == "auto",
                layer_prefix=network.layer_prefix,
            )
        keywords = {
            name: getattr(network.preprocessing, name, value)
            for name, value in fields.items()
            if name not in _NO_EFFECT_ON_VALUES
        }
        if backend != "auto":
            keywords["backend"] = backend
        return cls(network, engine, None if isinstance(source, nn.Module) else os.fspath(source), keywords)

    @property
    def name(self) -> str:
        return self.network.name

    @property
    def labels(self) -> tuple[str, ...]:
        return self.network.labels

    @property
    def device(self) -> str:
        return str(self.engine.device)

    @property
    def notes(self) -> tuple[str, ...]:
        """Whatever was guessed at loading."""
        return self.network.notes

    def compile(self, run: Run) -> Backend:
        """Do ahead what the first explanation would wait for. The export is kept for later processes."""
        with torch.inference_mode(False):
            return self.engine.backend(run)

    def predict(self, photo: Photo) -> Prediction:
        with torch.inference_mode(False):
            return self.predict_prepared(self.network.preprocessing.prepare(photo.image))

    def predict_prepared(self, prepared: Prepared) -> Prediction:
        with torch.inference_mode(False):
            logits = self.engine.logits(prepared.tensor[None], Run())[0].cpu()
        require_finite(logits, "for this picture")
        return Prediction(logits.softmax(0).numpy(), logits.numpy(), self.labels, prepared)

    def game(self, seen: Prepared, target: Target, run: Run, seed: int) -> Game:
        x, preprocessing = seen.tensor.to(self.engine.device, copy=True), self.network.preprocessing
        return Game(self.engine, ImageFeatures(x, preprocessing.mean, preprocessing.std), target, run, seed)

    @property
    def explainable(self) -> Explainable:
        preprocessing = self.network.preprocessing
        return Explainable(self.name, self.engine, preprocessing.mean, preprocessing.std)

    def __repr__(self) -> str:
        notes = "".join(f"\n  {note}" for note in self.notes)
        return f"<Model {self.name}: {len(self.labels)} classes, on {self.device}>{notes}"
