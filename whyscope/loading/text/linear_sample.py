"""The sample model of text: linear in its words, so that the true reasons for its answers are known."""

from dataclasses import replace

from whyscope.inputs.text_sets.generated import redundant_keywords
from whyscope.loading.text import scorers
from whyscope.loading.text.card import TextCard, TextFields
from whyscope.loading.text.network import TextNetwork
from whyscope.loading.text.term_weights import TermWeights

NAME = "text:linear"
# Unvalidated, since a card must say where its files are, and this model has none.
CARD = TextCard.model_construct(
    name=NAME,
    title="Linear toy model",
    description="A logistic tf-idf model, whose true reasons are known. It learnt from generated reviews, "
    "and knows only 49 words, such as superb, witty, dull and awful.",
    task="classification",
    pair=False,
    example=("The plot is dull, but the music is warm, the script is witty and the cast is superb.",),
)


def is_named(source: object) -> bool:
    return isinstance(source, str) and source == NAME


def fitted() -> TextNetwork:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    data = redundant_keywords()
    assert data.held_out is not None
    texts = [text for (text,), is_held_out in zip(data.texts, data.held_out, strict=True) if not is_held_out]
    classifier = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    pipeline = make_pipeline(TfidfVectorizer(), classifier).fit(texts, data.labels[~data.held_out])
    # Rounded, so that every processor fits the same model, and a saved result finds it again.
    classifier.coef_, classifier.intercept_ = classifier.coef_.round(3), classifier.intercept_.round(3)
    return replace(
        scorers.from_estimator(pipeline, TextFields(labels=data.classes, pair=False)),
        name=NAME,
        identity=(data.digest, classifier.coef_.tolist(), classifier.intercept_.tolist()),
        about=CARD.description,
        term_weights=TermWeights.of(pipeline),
    )
