"""Participants judge one answer, which not every model gives."""

from explainers.errors import WhyscopeError
from whyscope.loading.cards import OutputKind


def require_one_answer(output: OutputKind) -> None:
    if output == "regression":
        raise WhyscopeError("It gives quantities. A study needs a classifier.")
    if output.startswith("multi_label"):
        raise WhyscopeError("It scores each label alone. A study needs a model that gives one answer.")
