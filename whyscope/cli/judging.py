"""What `whyscope evaluate` does with each kind of input."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import typer

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from explainers.faithfulness.declare import find_metric
from whyscope import api
from whyscope.charts.look import Look
from whyscope.cli import reporting, terminal
from whyscope.cli.data_flags import SMALL, open_with_bar
from whyscope.cli.model_flags import load
from whyscope.cli.out_folder import OutFolder
from whyscope.cli.progress import parts_bar, run_bar
from whyscope.evaluation.audit import AuditSettings
from whyscope.evaluation.case import Case, Rules
from whyscope.evaluation.leaderboard_settings import LeaderboardSettings
from whyscope.evaluation.matching import suits_imagenet
from whyscope.evaluation.outcomes import Audit, Leaderboard, Outcome
from whyscope.evaluation.region import seen_region
from whyscope.evaluation.score import Score
from whyscope.evaluation.work import Work
from whyscope.findings import findings_of
from whyscope.findings.finding import Finding
from whyscope.findings.picture import judged
from whyscope.inputs.images import read_photo
from whyscope.inputs.preprocessing import Prepared
from whyscope.loading.catalogue import DEFAULT_MODEL, catalogue
from whyscope.model import Model
from whyscope.request import Request
from whyscope.results import Explanation, Prediction
from whyscope.store import result_file
from whyscope.store.parts import KeptParts

Judged = tuple[Explanation, list[Score]]


@dataclass(frozen=True)
class Judging:
    source: str
    model: str | None
    device: str | None
    settings: LeaderboardSettings
    folder: OutFolder
    as_json: bool

    def picture(self, target: str | None, region: str | None) -> None:
        """A method that fails costs only its own result."""
        photo, model = read_photo(self.source), load(self.model or DEFAULT_MODEL, self.device)
        prediction, preprocessing = model.predict(photo), model.network.preprocessing
        seen = None if region is None else seen_region(_box_or_path(region), photo.image, preprocessing)
        if seen is None and any(find_metric(name).needs_region for name in self.settings.metrics):
            raise WhyscopeError("The pointing game needs the object's place. Give --region a box or a mask.")
        done, errors = [], {}
        for method in self.settings.methods:
            request, run = (
                Request.build(model, photo, method, target, self.settings.seed, {}, prediction=prediction),
                Run(),
            )
            try:
                with run_bar(method, run):
                    result = api.finish(request, run)
                done.append(self._judge(model, prediction, result, None, seen))
            except WhyscopeError as error:
                errors[method] = str(error)
                terminal.complain(f"{method}: {error}")
        if done:
            self._report_pictures(done, errors)
        if errors:
            raise typer.Exit(terminal.BAD_INPUT)

    def saved_result(self, target: str | None) -> None:
        """The file may be a stranger's, so it can choose a model of the catalogue and no other."""
        result = result_file.read(Path(self.source))
        name = self.model or result.record.model_source
        if name is None or (self.model is None and name not in catalogue()):
            raise WhyscopeError(
                f"The result was made with {result.record.model}. Name that model with --model."
            )
        model = load(name, self.device)
        model = model.uncropped if result.record.model_keywords.get("crop_fraction", 1) is None else model
        preprocessing = model.network.preprocessing
        if result.picture.shape != (*preprocessing.input_size, preprocessing.channels):
            raise WhyscopeError(
                f"The result's picture has another size than {model.name} takes. Check --model."
            )
        seen = Prepared(result.picture, preprocessing.normalise(result.picture), result.crop)
        self._report_pictures([self._judge(model, model.predict_prepared(seen), result, target, None)], {})

    def data_set(self, label: str | None, audit: bool) -> None:
        data = open_with_bar(self.source, label)
        name = self.model or (DEFAULT_MODEL if suits_imagenet(data) else SMALL)
        model = None if name == SMALL else load(name, self.device)
        outcomes = [self._perform(Work(data, model, self.settings, self.device))]
        board, errors = outcomes[0], {}
        assert isinstance(board, Leaderboard)
        try:  # the leaderboard is written whatever becomes of the audit
            for settings in (None, AuditSettings.checked(seed=self.settings.seed)) if audit else ():
                outcomes.insert(-1, self._perform(Work(data, model, settings, self.device)))
        except WhyscopeError as error:
            errors["audit"] = str(error)
            terminal.complain(str(error))
        rows = [
            entry.model_dump(exclude={"interval", "lead_interval", "shares", "curve"})
            | dict(
                zip(
                    ("low", "high", "lead_low", "lead_high"),
                    (*entry.interval, *entry.lead_interval),
                    strict=True,
                )
            )
            | {"seconds": board.seconds[entry.method]}
            for entry in board.entries
        ]
        findings = [finding for outcome in outcomes for finding in findings_of(outcome)]
        lists = [finding for finding in findings if finding.topic == "Skipped files"]
        findings = [f for f in findings if f not in lists] + list({f.blocks: f for f in lists}.values())
        more: dict[str, Any] = {
            "recommended": board.recommended,
            "model": board.setting.model_source,
            "skipped": {name: why for outcome in outcomes for name, why in outcome.setting.skipped},
        }
        for outcome in outcomes:
            if isinstance(outcome, Audit):
                more["suspects"] = [
                    suspect.model_dump(exclude={"examples"}) | {"label": data.classes[suspect.label]}
                    for suspect in outcome.suspects
                ]
        self._report(f"Explanations on {data.name}", findings, rows, more | {"errors": errors})
        if errors:
            raise typer.Exit(terminal.BAD_INPUT)

    def _perform(self, work: Work) -> Outcome:
        with parts_bar(parts := KeptParts(Run())):
            return work.perform(parts)

    def _judge(
        self,
        model: Model,
        prediction: Prediction,
        result: Explanation,
        target: str | None,
        region: np.ndarray | None,
    ) -> Judged:
        settings, scores = self.settings, []
        rules = Rules(settings.rank, settings.fill, settings.steps, settings.seed)
        case = Case.of_given(model, prediction, result, target, rules, region)
        for metric in map(find_metric, settings.metrics):
            with run_bar(f"{result.method}, {metric.name}", run := Run()):
                scores.append(case.judge(metric, run))
        indices = case.target.classes
        return result.model_copy(update={"labels": tuple(model.labels[index] for index in indices)}), scores

    def _report_pictures(self, done: Sequence[Judged], errors: dict[str, str]) -> None:
        rows = [
            {"input": result.record.input, "method": result.method}
            | {name: getattr(score, name) for name in ("metric", "value", "random", "beaten", "verdict")}
            | {"low": score.interval[0], "high": score.interval[1], "lower_is_better": score.lower_is_better}
            for result, scores in done
            for score in scores
        ]
        findings = [judged(result, scores, Look()) for result, scores in done]
        self._report(f"Explanations of {done[0][0].record.input}", findings, rows, {"errors": errors})

    def _report(
        self, title: str, findings: list[Finding], rows: list[dict[str, Any]], more: dict[str, Any]
    ) -> None:
        files = reporting.write(self.folder, "evaluation", title, findings, rows)
        if self.as_json:
            notes = list(dict.fromkeys(note for finding in findings for note in finding.notes))
            terminal.say_json({"scores": rows, **more, "notes": notes, "files": files})
        else:
            reporting.say(findings, files)


def _box_or_path(text: str) -> list[float] | str:
    with suppress(ValueError):
        return [float(side) for side in text.split(",")]
    return text
