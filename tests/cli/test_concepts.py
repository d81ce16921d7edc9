import json

import numpy as np
import pytest

import whyscope as ws
from tests.concepts.toys import RED, spots


def test_it_gives_the_apis_numbers_and_a_bank_that_reopens(whyscope, tmp_path):
    (tmp_path / "red").mkdir()
    for seed in range(6):
        spots(seed, (RED,)).save(f"red/{seed}.png")
    ran = whyscope(
        "concepts shortcut --target triangle --method ice --n-concepts 4 --concept red --out o --json"
    )
    said, expected = json.loads(ran.out), ws.find_concepts(None, "shortcut", "triangle", "ice", n_concepts=4)
    np.testing.assert_allclose([row["importance"] for row in said["concepts"]], expected.importance)
    assert said["tcav"]["examples"] == 6 and sorted(said["files"]) == ["concepts", "csv", "html"]
    assert ws.load_concepts(expected.model, said["files"]["concepts"]).table.equals(expected.table)
    assert (
        "4 concepts of “triangle”, by ICE"
        in whyscope("concepts shortcut --target 2 --method ice --n-concepts 4 --out o").out
    )


def test_too_few_examples_do_not_cost_the_bank(whyscope, tmp_path):
    ran = whyscope("concepts shortcut --target triangle --method ice --pictures 10 --concept . --out o")
    assert ran.status == 2 and "needs 5 different" in ran.err and (tmp_path / "o/concepts.concepts").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--method tcav", "craft, ace, ice"),
        ("--against .", "without --concept"),
        ("--concept nowhere", "no folder"),
    ],
)
def test_a_bad_flag_is_refused_before_any_work(whyscope, flags, words):
    ran = whyscope(f"concepts shortcut --target triangle --out o {flags}")
    assert ran.status == 2 and words in ran.err
