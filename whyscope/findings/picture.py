"""The finding on one map of one picture."""

from collections.abc import Sequence
from typing import Any, Literal

from explainers.faithfulness.declare import metrics
from whyscope.charts import captions, figures
from whyscope.charts.look import Look, as_image
from whyscope.charts.overlay import data_uri
from whyscope.charts.placing import painted
from whyscope.evaluation.score import Score
from whyscope.findings.badges import badge
from whyscope.findings.finding import Cell, Chart, Charts, Finding, Gallery, Picture, Table
from whyscope.findings.setting import listed
from whyscope.results import Explanation

HOW = (
    "The map is set against 19 shifted and flipped copies of itself, which keep its texture and lose its "
    "meaning. It is better than random if it beats all 19, which a meaningless map does 1 time in 20."
)
PHRASES = {
    "better": "is better than random",
    "inconclusive": "is not clearly better than random",
    "worse": "is worse than random",
}
TONES: dict[str, Literal["good", "plain", "warning"]] = {
    "better": "good",
    "inconclusive": "plain",
    "worse": "warning",
}


def in_numbers(score: Score) -> str:
    low, high = map(captions.number, score.interval)
    return f"{captions.number(score.value)}, against {low} to {high} for the controls"


def judged(result: Explanation, scores: Sequence[Score], look: Look) -> Finding:
    rows: list[list[str | Cell]] = []
    charts = []
    for score in scores:
        metric = metrics()[score.metric]
        rows.append(
            [
                Cell(text=metric.title, small=metric.direction),
                badge(score),
                in_numbers(score),
                score.fill or "",
            ]
        )
        if metric.curve is not None:
            charts.append(
                Chart.of(f"{metric.title} ({metric.direction})", figures.score_curve(score, metric.curve))
            )
    pictures = (
        Picture(uri=data_uri(as_image(result.picture), "jpeg"), caption="What the model saw"),
        Picture(
            uri=data_uri(painted(result, look, 224), "jpeg"),
            caption=captions.title(result),
        ),
    )
    table = Table.of(("Metric", "Verdict", "Score", "Hidden pixels show"), rows)
    return Finding(
        topic="One picture",
        **_conclusion(f"The {captions.title(result)} map of “{captions.subject(result)}”", scores),
        blocks=(Gallery(pictures=pictures), table, *([Charts(charts=tuple(charts))] if charts else [])),
        origin=f"{captions.origin(result)}.",
        notes=(
            *(f"{metrics()[score.metric].title}: {note}" for score in scores for note in score.notes),
            *result.notes,
        ),
    )


def _conclusion(subject: str, scores: Sequence[Score]) -> dict[str, Any]:
    """By deletion, or else by the first metric that tests whether the map describes the model."""
    faithful = [score for score in scores if metrics()[score.metric].aspect == "faithfulness"]
    if not faithful:
        summary = "These checks do not test whether it describes the model. Add Deletion for that."
        return {"headline": f"{subject} has no verdict yet", "summary": summary}
    lead = min(faithful, key=lambda score: metrics()[score.metric].order)
    title, against = (
        metrics()[lead.metric].title,
        [s for s in scores if s is not lead and badge(s).verdict == "worse"],
    )
    doubt = (
        f", but fails by {listed([metrics()[score.metric].title for score in against])}" if against else ""
    )
    is_mixed = bool(against) and lead.verdict == "better"
    return {
        "headline": f"{subject} {PHRASES[lead.verdict]}" + (f" by {title}{doubt}" if is_mixed else ""),
        "summary": " ".join((f"By {title}, it {lead.count_in_words}.", *lead.notes, HOW)),
        "tone": "warning" if is_mixed else TONES[lead.verdict],
    }
