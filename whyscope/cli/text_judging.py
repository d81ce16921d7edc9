"""What `whyscope evaluate` does with a text, or with a saved result of one."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from explainers.declare.method import Needs, find_method
from explainers.errors import WhyscopeError
from explainers.faithfulness.declare import find_metric
from whyscope.cli.out_folder import OutFolder
from whyscope.cli.text_flags import GivenText, load_text
from whyscope.cli.verdicts import Verdicts
from whyscope.evaluation import arguments
from whyscope.evaluation.case import Rules
from whyscope.evaluation.leaderboard_settings import METRICS
from whyscope.inputs.images import EXTENSIONS
from whyscope.inputs.texts import Text
from whyscope.loading.text import linear_sample
from whyscope.loading.text.card import text_catalogue
from whyscope.results import TextExplanation
from whyscope.store.files import opened_to_read
from whyscope.text.generation import generate
from whyscope.text.generation_result import SOFT_METRICS, prediction_at
from whyscope.text.model import TextModel
from whyscope.text.request import TextRequest

METHODS = ("shap", "occlusion", "deeplift", "gradient")
_OF_DATA_SETS = (".csv", ".tsv", ".jsonl", ".xlsx", ".zip")


def lists_pictures(source: str | None) -> bool:
    """A .txt file may be the table of a data set of pictures."""
    if source is None or not source.lower().endswith(".txt"):
        return False
    with suppress(WhyscopeError), opened_to_read(Path(source)) as file:
        opening = file.read(20_000).replace(b"\0", b"").decode("latin-1")  # in any encoding
        return len(re.findall(rf"(?im)^.*\w\.(?:{'|'.join(EXTENSIONS)})\b", opening)) > 1
    return False


def refuse_data_set(source: str | None) -> None:
    if source is not None and (os.path.isdir(source) or source.lower().endswith(_OF_DATA_SETS)):  # noqa: PTH112
        raise WhyscopeError(
            f"{source} looks like a data set, and with a model of text this judges one text. Give a .txt "
            "file or --text. `whyscope roar` compares methods on a data set."
        )


@dataclass(frozen=True)
class TextJudging:
    model: str | None
    device: str | None
    metrics: Sequence[str] | None
    rules: Rules
    target: str | None
    folder: OutFolder
    as_json: bool

    def text(self, given: GivenText, methods: Sequence[str] | None, unit: str) -> None:
        text, model = given.read(), load_text(self.model, self.device, [given])
        find = partial(find_method, kind=model.kind)
        usual = [one for one in METHODS if not model.reader.closed or find(one).default_needs <= Needs.SCORES]
        chosen, verdicts = arguments.names("method", methods or usual, find), self._verdicts(model)
        prediction = model.predict(text, unit)
        verdicts.of_methods(
            model,
            chosen,
            lambda method: TextRequest.build(
                model, text, method, self.target, self.rules.seed, {}, prediction=prediction
            ),
        )

    def saved_result(self, result: TextExplanation) -> None:
        """The file may be a stranger's, so it can choose a model of the catalogue and no other."""
        record = result.record
        if self.model is None and record.model_source not in {*text_catalogue(), linear_sample.NAME}:
            raise WhyscopeError(f"The result was made with {record.model}. Name that model with --model.")
        fields = {name: record.model_keywords.get(name) for name in ("output", "max_tokens")}
        model = load_text(self.model or record.model_source, self.device, fields=fields)
        verdicts, passage, place = self._verdicts(model), result.passage, result.diagnostics
        if passage.parts[-1].generated:  # the same prompt gives the same text, and `Case` sees if it has not
            asked: dict[str, Any] = {"max_tokens": place.get("max_tokens")}
            written = generate(model, passage.texts[0], **asked)
            prediction = prediction_at(written, place.get("generated_token"), passage.unit)
        else:
            prediction = model.predict(Text(passage.texts, record.input), passage.unit)
        verdicts.of_result(model, prediction, result, self.target)

    def _verdicts(self, model: TextModel) -> Verdicts:
        usual = SOFT_METRICS if model.reader.generates else METRICS
        metrics = arguments.names("metric", self.metrics or usual, partial(find_metric, kind=model.kind))
        return Verdicts(metrics, self.rules, self.folder, self.as_json)
