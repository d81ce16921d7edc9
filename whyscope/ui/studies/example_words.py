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
    example, texts = _example(), values["texts"]
    if _is_left(values, example, "title"):
        values["title"] = _TITLE
    if _is_left(texts, example["texts"], "consent"):
        texts["consent"] = texts["consent"].replace(*_TOPICS)
    texts |= {field: words for field, words in _TEXTS.items() if _is_left(texts, example["texts"], field)}
    for condition in _conditions_left(values, example):
        del condition["instructions"]
    for question in _questions_left(values, example):
        first = example["questions"][0]
        question |= {field: words for field, words in _QUESTION.items() if _is_left(question, first, field)}


def left_over(values: Values) -> list[str]:
    """The texts that still describe the example, where the study is another."""
    if _outline(values) == _outline(example := _example()):
        return []
    return [
        *(f"the {field}" for field in _TEXTS if _is_left(values["texts"], example["texts"], field)),
        *["a condition's instructions"] * bool(_conditions_left(values, example)),
        *["the question on matched pictures"] * bool(_questions_left(values, example)),
    ]


def _example() -> Values:
    return tomllib.loads(example_text("study"))


def _outline(values: Values) -> list[object]:
    """All that the example's texts speak of."""
    stimuli = [values["stimuli"].get(field) for field in ("data", "answer_by", "model_right")]
    shows = [condition["show"] for condition in values["conditions"]]
    return [values["task"]["kind"], values["design"].get("assignment"), stimuli, shows]


def _is_left(own: Values, theirs: Values, field: str) -> bool:
    return own.get(field, "").strip() == theirs[field].strip()


def _conditions_left(values: Values, example: Values) -> list[Values]:
    return [
        own
        for own in values["conditions"]
        if any(_is_left(own, theirs, "instructions") for theirs in example["conditions"])
    ]


def _questions_left(values: Values, example: Values) -> list[Values]:
    return [own for own in values["questions"] if _is_left(own, example["questions"][0], "text")]
