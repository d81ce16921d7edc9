import numpy as np
import pytest

import whyscope as ws
from tests.fixtures import tiny
from whyscope.charts.look import Look
from whyscope.evaluation.score import Score
from whyscope.findings.badges import badge
from whyscope.findings.picture import judged
from whyscope.findings.report import render_report

CONTROLS = np.linspace(0.3, 0.6, 19)


def score(metric, value, controls=CONTROLS):
    curves = (
        (np.array([0, 1]), np.array([1, 0]), np.ones((19, 2)))
        if metric in ("deletion", "randomisation")
        else [None] * 3
    )
    return Score(metric, value, controls, None, *curves)


@pytest.fixture(scope="module")
def result():
    return ws.explain(tiny.live_model(labels=["<i>a</i>"] * 5), tiny.picture(), "edges")


@pytest.mark.parametrize(
    ("scores", "ending", "tone"),
    [
        ([score("mu_fidelity", 0.4), score("deletion", 0.1)], "is better than random", "good"),
        ([score("sensitivity", 0), score("randomisation", 1)], "has no verdict yet", "plain"),
        (
            [score("deletion", 0.1), score("randomisation", 1)],
            "by Deletion, but fails by Randomisation check",
            "warning",
        ),
        ([score("sensitivity", 0), score("mu_fidelity", 0.1)], "is worse than random", "warning"),
    ],
)
def test_only_faithfulness_leads_the_headline_and_a_failed_check_is_not_hidden(result, scores, ending, tone):
    finding = judged(result, scores, Look())
    assert (finding.headline.endswith(ending), finding.tone) == (True, tone)


@pytest.mark.parametrize(
    ("given", "words", "colour", "count"),
    [
        (
            score("deletion", 1e-7, CONTROLS * 1e-5),
            "Better than random",
            "better",
            "beats 19 of 19, all close",
        ),
        (score("sensitivity", 0.84, CONTROLS + 1), "Changes by 84%", "inconclusive", "beats 19 of 19"),
        (score("randomisation", 0.4), "Passes", "better", "beats 12 of 19, ties with 1"),
        (score("randomisation", 0.7), "Partly survives", "inconclusive", "beats 0 of 19"),
        (score("pointing", 0, np.arange(19) % 2.0), "Miss", "inconclusive", "beats 0 of 19, ties with 10"),
    ],
)
def test_a_badge_does_not_overstate(given, words, colour, count):
    found = badge(given)
    assert (found.text, found.verdict, found.small) == (words, colour, count)


def test_a_report_escapes_names_and_explains_only_the_words_that_it_uses(result):
    finding = judged(result, [score("mu_fidelity", 0.9)], Look())
    report = render_report("<script>", [finding], {finding.key: "</blockquote><b>"}).decode()
    assert not any(markup in report for markup in ("<i>", "<script>", "</blockquote><b>"))
    assert ("<dt>μFidelity" in report, "<dt>Masks alone" in report) == (True, False)
