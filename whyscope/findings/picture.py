"""The finding on one map of one picture."""

from collections.abc import Sequence

from explainers.faithfulness.declare import metrics
from whyscope.charts import captions, figures
from whyscope.charts.look import Look, as_image, fitted, painted
from whyscope.charts.overlay import data_uri
from whyscope.evaluation.score import VERDICT_WORDS, Score
from whyscope.findings.finding import Cell, Chart, Charts, Finding, Gallery, Picture, Table
from whyscope.results import Explanation

HOW = (
    "The map is set against 19 shifted and flipped copies of itself, which keep its texture and lose its "
    "meaning. It is better than random if it beats all 19, which a meaningless map does 1 time in 20."
)
_PHRASES = {
    "better": "is better than random",
    "inconclusive": "is not clearly better than random",
    "worse": "is worse than random",
}
_TONES = {"better": "good", "inconclusive": "plain", "worse": "warning"}


def badge(score: Score) -> Cell:
    """The randomisation check is passed by matching the controls, so it has words of its own."""
    if score.metric == "randomisation":
        kept = score.verdict == "worse"
        words = "Passes" if not kept else "Fails" if score.value > 0.75 else "Partly survives"
        return Cell(
            text=words,
            verdict="better" if not kept else "worse" if score.value > 0.75 else "inconclusive",
            small=score.count_in_words,
        )
    return Cell(text=VERDICT_WORDS[score.verdict], verdict=score.verdict, small=score.count_in_words)


def in_numbers(score: Score) -> str:
    low, high = map(captions.number, score.interval)
    return f"{captions.number(score.value)}, against {low} to {high} for the controls"


def judged(result: Explanation, scores: Sequence[Score], look: Look) -> Finding:
    lead = next((score for score in scores if score.metric == "deletion"), scores[0])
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
            uri=data_uri(painted(result, look, fitted(result.values.shape, 224)), "jpeg"),
            caption=captions.title(result),
        ),
    )
    table = Table.of(("Metric", "Verdict", "Score", "Removed pixels become"), rows)
    return Finding(
        topic="One picture",
        headline=f"The {captions.title(result)} map of “{captions.subject(result)}” {_PHRASES[lead.verdict]}",
        summary=f"By {metrics()[lead.metric].title}, it {lead.count_in_words}. {HOW}",
        tone=_TONES[lead.verdict],  # type: ignore[arg-type]
        blocks=(Gallery(pictures=pictures), table, *([Charts(charts=tuple(charts))] if charts else [])),
        origin=f"{captions.origin(result)}.",
        notes=(
            *(f"{metrics()[score.metric].title}: {note}" for score in scores for note in score.notes),
            *result.notes,
        ),
    )
