"""From each picture's scores to a leaderboard."""

import numpy as np

from explainers.declare.method import methods
from explainers.engine.parts import Arrays
from explainers.errors import WhyscopeError
from explainers.faithfulness import comparison
from explainers.faithfulness.declare import find_metric, metrics
from explainers.faithfulness.verdict import FEWEST_INPUTS, leads, paired_verdict, resampled_interval
from whyscope.evaluation.leaderboard_settings import LeaderboardSettings
from whyscope.evaluation.outcomes import Entry, Leaderboard
from whyscope.evaluation.pairing import Pairing


class Tally:
    """Keeps a few numbers a picture, so that memory hardly grows with the data."""

    def __init__(self, settings: LeaderboardSettings) -> None:
        self._settings = settings
        self.scores: list[np.ndarray] = []
        self._seconds: list[np.ndarray] = []
        self._agreement = np.zeros((2, len(settings.entrants), len(settings.entrants)))  # sums and counts
        self._curves: dict[str, np.ndarray] = {}
        self._failures: dict[str, list[str]] = {name: [] for name in settings.entrants}

    def add(self, part: Arrays) -> None:
        self.scores.append(part["scores"])
        self._seconds.append(part["seconds"])
        made = part["failures"] == ""
        self._agreement += [part["agreement"] * np.outer(made, made), np.outer(made, made)]
        for name, failure in zip(self._settings.entrants, part["failures"].tolist(), strict=True):
            self._failures[name] += [failure] * bool(failure)
        for key in part:
            if key.startswith("curve-"):
                self._curves[key] = self._curves.get(key, 0) + part[key]

    def leaderboard(self, pairing: Pairing) -> Leaderboard:
        settings, names, count = self._settings, self._settings.entrants, len(self.scores)
        if count < FEWEST_INPUTS:
            raise WhyscopeError(
                f"A leaderboard needs at least {FEWEST_INPUTS} readable pictures to score, and "
                f"{pairing.data.name} has "
                f"{count}{' that are held out from training' * pairing.held_out_only}. Add pictures."
            )
        if all(len(self._failures[name]) == count for name in settings.methods):
            raise WhyscopeError(self._failures[settings.methods[0]][0])
        entries = [entry for column in range(len(settings.metrics)) for entry in self._entries(column)]
        scored = [name for name in settings.metrics if any(entry.metric == name for entry in entries)]
        present = [name for name in names if any(entry.method == name for entry in entries)]
        if not scored:
            raise WhyscopeError("The model is right on no picture that has a region, so nothing was scored.")
        lead = {(entry.metric, entry.method): entry.lead for entry in entries}
        table = np.array([[lead.get((metric, name), np.nan) for name in present] for metric in scored])
        faithful = [metrics()[name].aspect == "faithfulness" for name in scored]
        order = [present[row] for row in comparison.best_first(table[faithful] if any(faithful) else table)]
        standings = {
            name: [
                (entry.verdict, entry.beats_blind)
                for entry in entries
                if entry.method == name and metrics()[entry.metric].aspect == "faithfulness"
            ]
            for name in order
            if not methods()[name].is_control
        }
        best = comparison.recommended(order, standings)
        rivals = [
            name
            for name in standings
            if best not in (None, name) and comparison.recommended([name], standings)
        ]
        rows = [names.index(name) for name in order]
        agreement = self._agreement[0] / np.maximum(self._agreement[1], 1)
        return Leaderboard(
            setting=pairing.setting(count, *self._notes()),
            methods=tuple(order),
            metrics=tuple(scored),
            entries=tuple(entries),
            seconds={names[row]: float(np.nanmedian(np.array(self._seconds)[:, row])) for row in rows},
            method_agreement=agreement[np.ix_(rows, rows)].tolist(),
            metric_agreement=comparison.metric_agreement(table[:, np.isfinite(table).all(0)]).tolist(),
            recommended=best,
            close_behind=tuple(name for name in rivals if best and not self._clearly_leads(best, name)),
            steps=settings.steps,
        )

    def _column(self, column: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One metric's scores, controls' scores and leads, each (methods, pictures)."""
        values, controls = np.array(self.scores)[:, :, column].T
        lead = leads(values, controls, find_metric(self._settings.metrics[column]).lower_is_better)
        return values, controls, np.where(np.isfinite(values), lead, np.nan)

    def _clearly_leads(self, method: str, other: str) -> bool:
        first, second = map(self._settings.entrants.index, (method, other))
        columns = [
            c for c, name in enumerate(self._settings.metrics) if metrics()[name].aspect == "faithfulness"
        ]
        all_leads = (self._column(column)[2] for column in columns)
        return any(
            comparison.leads_all(lead[first], [lead[second]], self._settings.seed) for lead in all_leads
        )

    def _entries(self, column: int) -> list[Entry]:
        names, seed, metric = (
            self._settings.entrants,
            self._settings.seed,
            find_metric(self._settings.metrics[column]),
        )
        values, controls, lead = self._column(column)
        blind, entries = [lead[names.index(name)] for name in comparison.BLIND], []
        for row, name in enumerate(names):
            if not (used := np.isfinite(values[row])).any():
                continue
            lead_interval, verdict = paired_verdict(lead[row, used], seed)
            shares, curve = self._curves.get(f"curve-{row}-{column}", np.empty((2, 0))) / used.sum()
            entry = Entry(
                method=name,
                metric=metric.name,
                pictures=int(used.sum()),
                mean=values[row, used].mean(),
                interval=resampled_interval(values[row, used], seed),
                control=controls[row, used].mean(),
                lead=lead[row, used].mean(),
                lead_interval=lead_interval,
                verdict=verdict,
                beats_blind=comparison.leads_all(lead[row], blind, seed),
                shares=shares.round(6).tolist(),
                curve=curve.tolist(),
            )
            entries.append(entry)
        return entries

    def _notes(self) -> list[str]:
        notes, count = [], len(self.scores)
        for name, failures in self._failures.items():
            if failures:
                where = "" if len(failures) == count else f" on {len(failures)} of {count} pictures"
                notes.append(f"{methods()[name].title} is left out{where}. {failures[0]}")
        if any(metrics()[name].needs_region for name in self._settings.metrics):
            notes.append(
                "The pointing game counts only pictures that have a region and are classified rightly."
            )
        return notes
