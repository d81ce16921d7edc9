"""What a job is to do, as it is stored. A worker turns it into `Work`."""

import functools
from collections.abc import Callable
from typing import Any, Literal, Self

from pydantic import JsonValue

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from whyscope.concepts.settings import ConceptSettings
from whyscope.editing.gallery import GallerySettings
from whyscope.evaluation.audit import AuditSettings
from whyscope.evaluation.leaderboard_settings import LeaderboardSettings
from whyscope.evaluation.outcomes import Outcome, decode
from whyscope.evaluation.region_test import RegionSettings
from whyscope.evaluation.roar_settings import RoarSettings
from whyscope.evaluation.work import Kind, Settings, Work
from whyscope.inputs.datasets import DataSet
from whyscope.jobs.data_sets import open_named
from whyscope.jobs.models import load_reporting
from whyscope.jobs.supervisor import SUPERVISOR
from whyscope.results import digest_of
from whyscope.store import job_records
from whyscope.store.database import JobRow
from whyscope.store.versioned import Stored, read_versioned

_SETTINGS: dict[str, Callable[..., Settings]] = {
    "survey": lambda: None,
    "leaderboard": LeaderboardSettings.checked,
    "audit": AuditSettings.checked,
    "roar": RoarSettings.checked,
    "gallery": GallerySettings,
    "region": RegionSettings.checked,
    "concepts": ConceptSettings.checked,
}
_TITLES = {
    "survey": "Classify",
    "leaderboard": "Compare methods on",
    "audit": "Audit",
    "roar": "Retrain on",
    "gallery": "Index the gallery",
    "region": "Test a region on",
    "concepts": "Find concepts in",
}


class Task(Stored):
    version: Literal[1] = 1
    kind: Kind
    data: str  # as a link names it
    data_digest: str
    model: str | None
    device: str
    settings: dict[str, JsonValue]

    @classmethod
    def of(cls, kind: Kind, named: str, data: DataSet, model: str | None, device: str, **given: Any) -> Self:
        settings = _SETTINGS[kind](**given)
        stored = {} if settings is None else settings.model_dump(mode="json")
        return cls(
            kind=kind, data=named, data_digest=data.digest, model=model, device=device, settings=stored
        )

    @classmethod
    def read(cls, job: JobRow) -> Self:
        return read_versioned(job.task, cls.model_validate, 1, "This job", "Start a new one.")

    @property
    def key(self) -> str:
        return digest_of(self.model_dump(mode="json"))

    def submit(self, owner: str) -> str:
        title = f"{_TITLES[self.kind]} {open_named(self.data).name}"
        job_id = job_records.submit(owner, self.key, self.kind, title, self.model_dump_json())
        SUPERVISOR.wake()
        return job_id

    def work(self, run: Run) -> Work:
        run.begin("Opening the data set")
        data = open_named(self.data)
        if data.digest != self.data_digest:
            raise WhyscopeError(
                f"The files of {data.name} have changed since this job began. Start a new one."
            )
        model = None if self.model is None else load_reporting(self.model, self.device, run)
        return Work(data, model, _SETTINGS[self.kind](**self.settings), self.device)


def outcome_of(job: JobRow) -> Outcome:
    try:
        return _read_outcome(job.id, job_records.outcome_path(job.id).stat().st_mtime_ns)
    except OSError as error:
        raise WhyscopeError("This job's result is no longer stored here. Run it again.") from error


@functools.lru_cache(maxsize=16)
def _read_outcome(job_id: str, _written: int) -> Outcome:
    return decode(job_records.outcome_path(job_id).read_bytes())
