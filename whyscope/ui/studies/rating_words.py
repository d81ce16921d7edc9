"""A draft starts from the example, whose words tell participants to accept or reject a model's answers."""

import tomllib

from whyscope.studies.study_file import example_text
from whyscope.ui.studies.fitting import Values

_TITLE = "What is in the picture?"
_TEXTS = {
    "instructions": "You will see pictures, each beneath a short description.\n\nAnswer **Yes** if the "
    "picture shows what is described, and **No** if it does not.",
    "debrief": "Thank you. Each description is a guess at what one part of an image classifier detects. Your "
    "answers tell us how good that guess is.",
}
_TOPICS = "how people judge the answers of an image classifier", "what people see in pictures"
_QUESTION = {"name": "guessing", "text": "How much did you have to guess?"}


def reword_for_rating(values: Values) -> None:
    """Only what is still the example's."""
    example, texts = tomllib.loads(example_text("study")), values["texts"]

    def is_left(own: Values, theirs: Values, field: str) -> bool:
        return own.get(field, "").strip() == theirs[field].strip()

    if is_left(values, example, "title"):
        values["title"] = _TITLE
    if is_left(texts, example["texts"], "consent"):
        texts["consent"] = texts["consent"].replace(*_TOPICS)
    texts |= {field: words for field, words in _TEXTS.items() if is_left(texts, example["texts"], field)}
    for condition in values["conditions"]:
        if any(is_left(condition, theirs, "instructions") for theirs in example["conditions"]):
            del condition["instructions"]
    first = example["questions"][0]
    for question in values["questions"]:
        if is_left(question, first, "text"):
            question |= {
                field: words for field, words in _QUESTION.items() if is_left(question, first, field)
            }
