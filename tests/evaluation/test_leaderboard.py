import numpy as np
import pytest
import torch

import whyscope as ws
from explainers.faithfulness import comparison
from tests.evaluation import sets
from tests.methods.helpers import Formula
from whyscope.evaluation.leaderboard_settings import LeaderboardSettings
from whyscope.findings import findings_of


def board(folder, model=None, **given):
    settings = LeaderboardSettings.checked(**{"methods": ["deeplift"], "metrics": ["deletion"], **given})
    return sets.perform(folder, model or sets.lamp_reader(), settings)


def entry(outcome, method, metric="deletion"):
    return next(one for one in outcome.entries if (one.method, one.metric) == (method, metric))


def test_an_exact_method_is_recommended_over_the_controls(lamps):
    found = board(
        lamps, methods=["deeplift", "input_x_gradient"], metrics=["deletion", "mu_fidelity"], pictures=40
    )
    assert {found.recommended, *found.close_behind} == {"deeplift", "input_x_gradient"}
    assert set(found.methods[2:]) == {"centre", "edges", "random"}
    assert entry(found, "deeplift", "mu_fidelity").mean == pytest.approx(1)
    assert (entry(found, "deeplift").verdict, entry(found, "centre").verdict) == ("better", "worse")
    assert found.method_agreement[0][1] == pytest.approx(1)
    assert found.metric_agreement[0][1] > 0.8
    assert "is recommended" in findings_of(found)[0].headline


def test_its_scores_are_those_of_evaluate(lamps):
    """On a map without ties, which the two break from different seeds."""
    model, files = sets.lamp_reader(), sorted(lamps.glob("*/*.png"))
    scores = [ws.evaluate(model, file, ws.explain(model, file, "edges"))["deletion"] for file in files]
    found = entry(board(lamps, model, pictures=1000), "edges")
    assert (found.pictures, found.mean) == (48, pytest.approx(np.mean([score.value for score in scores])))
    np.testing.assert_allclose(found.curve, np.mean([score.curve for score in scores], 0), atol=1e-6)
    assert found.interval[0] < found.mean < found.interval[1]
    assert found.lead == pytest.approx(found.control - found.mean, abs=1e-5)


def test_it_says_so_when_no_method_beats_the_controls(lamps):
    """The noise is all that VarGrad sees of a model whose gradient hardly varies."""
    generator = torch.Generator().manual_seed(0)
    weights = torch.randn(3, 8, 8, generator=generator).sign()
    net = Formula(lambda x: (x * weights).sum((1, 2, 3)) * 0.05 + x.square().sum((1, 2, 3)) * 1e-4)
    found = board(lamps, ws.load_model(net, input_size=8, labels=sets.CLASSES), methods=["vargrad"])
    assert found.recommended is None
    assert findings_of(found)[0].headline == "No method clearly beats the controls"


def test_a_method_that_does_not_fit_is_left_out_with_the_reason(lamps):
    found = board(lamps, methods=["gradcam", "deeplift"])
    assert "gradcam" not in found.methods
    assert any("Grad-CAM is left out" in note and "grid" in note for note in found.setting.notes)
    with pytest.raises(ws.WhyscopeError, match="Grad-CAM does not fit"):
        board(lamps, methods=["gradcam"])


def test_an_unreadable_picture_is_listed_and_another_takes_its_place(lamps):
    for path in sorted(lamps.glob("*/*.png"))[::3]:
        path.write_bytes(b"?")
    found = board(lamps, pictures=30)
    assert entry(found, "deeplift").pictures == 30
    assert len(found.setting.skipped) >= 10
    assert "could not be used" in findings_of(found)[-1].headline


def test_the_pointing_game_uses_a_tables_boxes(lamps):
    rows = [
        f"{p.parent.name}/{p.name},{6 * (p.parent.name == 'right')},0,{2 + 6 * (p.parent.name == 'right')},8"
        for p in lamps.glob("*/*")
    ]
    with pytest.raises(ws.WhyscopeError, match="needs boxes or masks"):
        board(lamps, metrics=["pointing"])
    (lamps / "boxes.csv").write_text("\n".join(["file,xmin,ymin,xmax,ymax", *rows]))
    found = board(lamps, metrics=["pointing"])
    assert [entry(found, name, "pointing").mean for name in ("deeplift", "centre")] == [1, 0]
    assert found.recommended is None  # pointing says nothing of the model


def test_too_few_pictures_are_refused(tmp_path):
    with pytest.raises(ws.WhyscopeError, match=r"at least 10 readable pictures.*has 8"):
        board(sets.lamps(tmp_path, 8))


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ([("better", True), ("inconclusive", False)], "a"),
        ([("better", False), ("better", False)], "b"),
        ([("better", True), ("worse", False)], "b"),
        ([("better", True), ("inconclusive", False), ("inconclusive", False)], "b"),
    ],
)
def test_the_rule_of_the_recommendation(first, expected):
    assert comparison.recommended(["edges", "a", "b"], {"a": first, "b": [("better", True)]}) == expected
