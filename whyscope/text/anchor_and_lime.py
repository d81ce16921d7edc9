"""An anchor beside LIME's strongest words, and both against the truth where the model's weights show it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import plotly.graph_objects as go

from explainers.anchors.l_index import Comparison, overlap
from explainers.engine.run import Run
from whyscope.charts.figures import ACCENT, GREY, framed
from whyscope.charts.table.bars import ZERO_LINE, column_axis
from whyscope.charts.table.labels import quoted
from whyscope.findings.finding import Chart, Charts, Finding, Table
from whyscope.loading.text import linear_sample
from whyscope.text.request import TextRequest

_MOST_BARS = 10
_MAY_DIFFER = (
    "LIME ranks words by their average effect. An anchor need only be enough, so it can hold and still "
    "leave out the strongest word."
)


@dataclass(frozen=True)
class AnchorAndLime:
    found: Comparison
    words: Sequence[str]

    @classmethod
    def of(cls, anchor: Sequence[int], lime: TextRequest, run: Run) -> Self:
        """Runs that request. The anchor has a word at least."""
        passage, weights = lime.prediction.seen.passage, lime.model.network.term_weights
        (explained,) = deque(lime.stream(run), maxlen=1)
        words, text = passage.words, passage.texts[0]
        if weights is not None and (terms := weights.terms(text, words)) is not None:
            contributions = weights.contributions(text, lime.target.index)
        else:
            terms, contributions = [()] * len(words), {}
        return cls(Comparison.of(words, terms, contributions, anchor, explained.values.tolist()), words)

    @property
    def summary(self) -> dict[str, Any]:
        found = self.found
        indices = {"anchors": found.index(found.anchor), "lime": found.index(found.lime)}
        return {
            "lime_overlap": overlap(found.anchor, found.lime),
            "l_index": indices if found.truth else None,
        }

    def finding(self, origin: str) -> Finding:
        return self._against_the_truth(origin) if self.found.truth else self._against_each_other(origin)

    def _listed(self, places: Sequence[int]) -> str:
        return ", ".join(quoted(self.words[place]) for place in places)

    def _against_each_other(self, origin: str) -> Finding:
        found, count = self.found, len(self.found.anchor)
        if (shared := len(set(found.anchor) & set(found.lime))) == count:
            headline = f"LIME puts the same {'word' if count == 1 else f'{count} words'} first"
        elif count == 1:
            headline = "LIME puts another word first"
        else:
            headline = f"The anchor has {shared or 'none'} of LIME's {count} strongest words"
        rows = [["The anchor", self._listed(found.anchor)], ["LIME", self._listed(found.lime)]]
        return Finding(
            topic="Anchors and LIME",
            headline=headline,
            summary=_MAY_DIFFER,
            blocks=(Table.of(["According to", "Words"], rows),),
            origin=origin,
            notes=(
                "There is no ℓ-index, which says which of the two is nearer to the truth. That is known only "
                "of a linear model of single words, with two classes, such as the linear toy model "
                f"({linear_sample.NAME}).",
            ),
        )

    def _against_the_truth(self, origin: str) -> Finding:
        found, count = self.found, len(self.found.anchor)
        truth = (
            "the word that truly weighs most" if count == 1 else f"the {count} words that truly weigh most"
        )
        if (lead := found.index(found.lime) - found.index(found.anchor)) != 0:
            nearer, further = ("LIME", "the anchor") if lead > 0 else ("The anchor", "LIME")
            headline = f"{nearer} comes closer than {further} to {truth}"
        else:
            both = "both find" if found.index(found.lime) == 1 else "are equally far from"
            headline = f"The anchor and LIME {both} {truth}"
        rows = [
            [name, self._listed(chosen), f"{found.index(chosen):.2f}"]
            for name, chosen in (
                ("The truth", found.best),
                ("The anchor", found.anchor),
                ("LIME", found.lime),
            )
        ]
        return Finding(
            topic="ℓ-index",
            headline=headline,
            summary="This model is linear, so a word's true weight is its coefficient times its tf-idf. The "
            "ℓ-index is the overlap (Jaccard) of an explanation's words with the heaviest, taking as many of "
            "each as the anchor has.",
            blocks=(
                Table.of(["According to", "Words", "ℓ-index"], rows),
                Charts(charts=(Chart.of("The heaviest words", self._bars()),)),
            ),
            origin=origin,
            notes=(_MAY_DIFFER,),
        )

    def _bars(self) -> go.Figure:
        truth, best = self.found.truth, self.found.best
        shown = list(truth)[: max(_MOST_BARS, len(best))]
        bars = go.Bar(
            orientation="h",
            x=[truth[place] for place in shown],
            width=0.55,
            marker={"color": [ACCENT if place in best else GREY for place in shown], "cornerradius": 3},
            hovertemplate="%{x:.3~r}<extra></extra>",
        )
        across = {"title": "Towards the predicted class"} | ZERO_LINE
        return framed([bars], 70 + 26 * len(shown), across, column_axis([self.words[at] for at in shown]))
