"""What `explain` reports for one input and method, in words and as JSON."""

from dataclasses import dataclass
from typing import Any

from whyscope.charts import captions
from whyscope.results import Explanation

_REPORTED = {
    "labels",
    "output",
    "baseline",
    "base_value",
    "signed",
    "complete",
    "seconds",
    "diagnostics",
    "notes",
}


@dataclass(frozen=True)
class Written:
    input: str
    result: Explanation
    files: dict[str, str]

    def in_words(self) -> str:
        what = f"{captions.title(self.result)} for {captions.subject(self.result)}"
        return f"{self.input}: {what} -> {self.files['picture']}"

    def cautions(self) -> list[str]:
        return [*(line.sentence for line in captions.trust(self.result) if line.doubtful), *self.result.notes]

    def to_json(self) -> dict[str, Any]:
        return {
            "input": self.input,
            **self.result.record.model_dump(include={"model", "method", "target", "seed", "options", "crop"}),
            **self.result.model_dump(include=_REPORTED),
            "files": self.files,
        }


@dataclass(frozen=True)
class Failure:
    input: str
    method: str | None  # None where the input failed before any method ran
    message: str

    def in_words(self) -> str:
        return self.message if self.input in self.message else f"{self.input}: {self.message}"

    def to_json(self) -> dict[str, Any]:
        return {"input": self.input, "method": self.method, "error": self.message}
