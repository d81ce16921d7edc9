"""What can rank a data set's pixels: any method, the controls, and the known truth where there is one."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from explainers.declare.method import methods
from explainers.engine.parts import chunks
from explainers.engine.run import Run
from explainers.faithfulness.many_maps import Explainable, chunk_size
from explainers.faithfulness.roar.pictures import Pictures, Reduced

CONTROLS = ("random", "edges")
TRUTHS = {"truth": "Marked region (truth)", "inverted_truth": "All but the marked region"}
_ENOUGH_TO_TIME, _TOO_SLOW_TO_REPEAT = 0.4, 30  # seconds


def title_of(ranker: str) -> str:
    return TRUTHS.get(ranker) or (methods()[ranker].title if ranker in methods() else ranker)


def is_blind(ranker: str) -> bool:
    """Whether it ranks without the model."""
    return ranker in TRUTHS or methods()[ranker].is_control


@dataclass(frozen=True)
class Subject:
    """The model that is explained. It may see the pictures larger than the retrained networks do."""

    model: Explainable
    pictures: Pictures
    pixels: Callable[[Tensor], Tensor]  # (N, H, W, C) uint8 at the model's own size, from indices
    outputs: Tensor  # the model's output for each of the data's classes

    def inputs(self, data: Reduced, indices: Tensor) -> Tensor:
        return data.normalised(self.pixels(indices), indices, (self.model.mean, self.model.std)).contiguous()

    def predicted(self, data: Reduced, indices: Tensor, run: Run) -> Tensor:
        """The likeliest of the data's classes."""
        pieces = chunks(len(indices), chunk_size(self.model.engine.input_shape))
        return torch.cat([self._likeliest(self.inputs(data, indices[rows]), run) for rows in pieces])

    def maps(
        self,
        group: tuple[str, ...],
        data: Reduced,
        indices: Tensor,
        truth: Tensor | None,
        seed: int,
        run: Run,
    ) -> Tensor:
        """For the predicted class: maps of the true one would write the label into the test pictures."""
        if group[0] in TRUTHS:
            assert truth is not None
            return (truth[indices] if group[0] == "truth" else ~truth[indices]).float()[None]
        if group[0] == "random":  # at the size that is trained on, since shrinking would blur it
            shape = (1, len(indices), *self.pictures.shape[1:])
            return torch.rand(shape, generator=torch.Generator().manual_seed(seed))
        inputs = self.inputs(data, indices)
        classes = torch.zeros_like(indices) if is_blind(group[0]) else self._likeliest(inputs, run)
        return self.model.maps(group, inputs, self.outputs[classes], seed, replace(run))

    def seconds_a_map(self, group: tuple[str, ...], run: Run) -> float:
        """Timed on more and more pictures, since batches are cheaper by the picture."""
        if group[0] in TRUTHS:
            return 0.0
        most = min(chunk_size(self.model.engine.input_shape), len(self.pictures))

        def seconds(count: int) -> float:
            started = time.perf_counter()
            self.maps(group, Reduced(self.pictures), torch.arange(count), None, 0, run)
            return time.perf_counter() - started

        if (first := seconds(1)) > _TOO_SLOW_TO_REPEAT:  # else it has paid for imports and tracing
            return first
        count, taken = 1, seconds(1)
        marginal = taken
        while count < most and taken < _ENOUGH_TO_TIME:
            more = min(4 * count, most)
            longer = seconds(more)
            count, taken, marginal = more, longer, max(longer - taken, 0) / (more - count)
        return (taken + marginal * (most - count)) / most

    def _likeliest(self, inputs: Tensor, run: Run) -> Tensor:
        engine = self.model.engine
        logits = engine.forward_only(len(inputs), lambda rows: inputs[rows].to(engine.device, copy=True), run)
        return logits.cpu()[:, self.outputs].argmax(1)
