import csv
import json
from pathlib import Path

import pytest

import whyscope as ws
from tests.evaluation import sets

QUICK_ROAR = "--method gradient --fractions 25% --repeats 2 --epochs 3"


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_picture_gets_the_apis_scores_a_report_and_a_table(whyscope, card):
    ran = whyscope(
        "evaluate cat.png --method gradient --metric deletion --metric pointing --region 0,0,40,60 --out o "
        "--json --model",
        card,
    )
    model, printed = ws.load_model(card), json.loads(ran.out)
    expected = ws.evaluate(
        model,
        "cat.png",
        ws.explain(model, "cat.png", "gradient"),
        metrics=["deletion", "pointing"],
        region=(0, 0, 40, 60),
    )
    assert [(row["metric"], row["value"], row["beaten"], row["verdict"]) for row in printed["scores"]] == [
        (name, score.value, score.beaten, score.verdict) for name, score in expected.items()
    ]
    assert [float(row["value"]) for row in rows(printed["files"]["csv"])] == [
        s.value for s in expected.values()
    ]
    assert "19 controls" in Path(printed["files"]["html"]).read_text()


def test_a_saved_result_is_judged_without_its_picture_but_never_picks_a_card(whyscope, card):
    model = ws.load_model(card)
    result = ws.explain(model, "cat.png", "gradient", target=2)
    result.save("cat.whyscope")
    assert "Name that model with --model" in whyscope("evaluate cat.whyscope --out o").err
    printed = json.loads(whyscope("evaluate cat.whyscope --out o --json --model", card).out)
    assert printed["scores"][0]["value"] == ws.evaluate(model, "cat.png", result)["deletion"].value


def test_an_earlier_report_is_kept_and_a_name_stays_text_in_a_spreadsheet(whyscope, card):
    Path("cat.png").rename("=1+1.png")
    for _ in range(2):
        assert whyscope("evaluate =1+1.png --method edges --out o --model", card).status == 0
    assert sorted(path.name for path in Path("o").glob("*.csv")) == ["evaluation-2.csv", "evaluation.csv"]
    assert rows("o/evaluation.csv")[0]["input"] == "'=1+1.png"


def test_a_data_set_gets_a_leaderboard_and_an_audit(whyscope):
    (sets.lamps(Path("lamps"), 80) / "left" / "cut.png").write_bytes(b"\x89PNG")
    ran = whyscope("evaluate lamps --method deeplift --metric deletion --audit --out o")
    assert ran.status == 0
    for words in ("The model is right on 21 of 21", "DeepLIFT", "Edges (control)", "left/cut.png"):
        assert words in ran.out
    assert ran.out.count("could not be used") == 1
    assert {row["method"]: row["verdict"] for row in rows("o/evaluation.csv")}["deeplift"] == "better"


def test_roar_gives_the_apis_table_and_says_first_how_long_it_takes(whyscope):
    sets.lamps(Path("lamps"))
    ran = whyscope(f"roar lamps {QUICK_ROAR} --out o --json")
    printed, expected = (
        json.loads(ran.out),
        ws.roar("lamps", ["gradient"], fractions=[0.25], repeats=2, epochs=3),
    )
    assert (printed["table"], printed["verdicts"]) == (expected.table.to_dict("records"), expected.verdicts)
    assert len(rows(printed["files"]["csv"])) == len(expected.table)
    assert "This takes about" in ran.err


def test_an_estimate_writes_nothing(whyscope):
    sets.lamps(Path("lamps"))
    assert whyscope(f"roar lamps {QUICK_ROAR} --estimate --out o").out.startswith("It would take about")
    assert not Path("o").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate cat.png --audit", "--audit has no effect on one picture"),
        ("evaluate digits --target 3", "--target has no effect on a data set"),
        ("evaluate cat.whyscope --method rise", "--method has no effect on a saved result"),
        ("evaluate cat.png --metric area", "There is no metric 'area'"),
        ("evaluate digits --pictures 3", "pictures must be a whole number from 10"),
        ("evaluate nowhere", "nowhere"),
        ("roar digits --fractions half", "such as 0.1, 0.5 and 0.9"),
        ("roar digits --retrain own", "starts from a model"),
    ],
)
def test_a_mistake_is_named(whyscope, line, message):
    ran = whyscope(f"{line} --out o")
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
