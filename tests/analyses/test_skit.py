import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import whyscope as ws
from explainers.concepts.skit import wealth_of
from explainers.concepts.skit_draws import paired
from explainers.engine.run import Run
from tests.analyses.contract import held_to_the_contract
from tests.analyses.patches import patch_folder
from tests.cli.conftest import whyscope
from tests.concepts.toys import GREEN, RED, colours, spots
from whyscope.analyses.declared.skit import _table
from whyscope.concepts.evidence import Evidence
from whyscope.inputs.datasets import open_data

__all__ = ["whyscope"]

MODEL = colours(lambda means: 60 * means[:, RED] - 1)
RED_PICTURE = spots(0, (RED,))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    table = patch_folder(folder := tmp_path_factory.mktemp("patches"), 640)
    table.assign(unseen=table.index % 2).to_csv(folder / "labels.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def found(folder):
    concepts = ws.find_concepts(MODEL, folder, "yes", "ice", n_concepts=3, pictures=20)
    concepts.names = [("red", "<b>green", "blue")[channel] for channel in concepts.directions.argmax(1)]
    return concepts


def rejected(result):
    return result.table["concept"][result.table["rejected"]].tolist()


@pytest.mark.parametrize("test", ["global", "conditional", "local"])
def test_only_the_found_concept_that_the_model_reads_is_shown_to_matter(folder, found, test):
    x = {"data": folder, "concepts": found} | ({"picture": RED_PICTURE} if test == "local" else {})
    result = (held_to_the_contract if test == "conditional" else ws.analyse)(MODEL, x, "skit", test=test)
    assert rejected(result) == ["red"] and result.headline.startswith("1 of 3 concepts is shown to")
    row = result.table.set_index("concept").loc["red"]
    assert row["wealth"] > 3 / 0.05 and row["correlation"] > 0.3
    assert row["direction"] == "for" and result.headline.endswith(": 1 for")
    assert result.summary["target"] == "yes" and result.summary["pictures"] == 600
    assert "may still matter" in repr(result)
    assert any("is approximate" in note for note in result.notes) == (test != "global")


@pytest.fixture(scope="module")
def opposed(folder):
    model = colours(lambda means: 9 - 60 * means[:, RED])
    concepts = ws.find_concepts(model, folder, "yes", "ice", n_concepts=3, pictures=20)
    concepts.names = [("red", "green", "blue")[channel] for channel in concepts.directions.argmax(1)]
    return concepts


@pytest.mark.parametrize("test", ["global", "conditional", "local"])
def test_a_concept_that_lowers_the_logit_is_against_and_gets_no_tick(folder, opposed, test, tmp_path):
    x = {"data": folder, "concepts": opposed} | ({"picture": RED_PICTURE} if test == "local" else {})
    result = ws.analyse(opposed.model, x, "skit", test=test, target="yes")
    directions = dict(zip(result.table["concept"], result.table["direction"], strict=True))
    assert directions == {"red": "against", "green": "", "blue": ""}
    assert result.headline.endswith(": 1 against") and "Against: “red”." in repr(result)
    result.save(tmp_path / "a.html")
    assert 'class="ws-verdict ws-better"' not in (tmp_path / "a.html").read_text()


def test_a_logit_that_is_high_at_both_ends_has_a_link_and_no_direction():
    amounts = np.random.default_rng(0).permutation(np.linspace(-1, 1, 600))
    draws = [paired(outputs, amounts) for outputs in (amounts**2, amounts, -amounts)]
    table = _table(list("abc"), draws, wealth_of(draws, Run()), 0.05)
    assert table["direction"].tolist() == ["unclear", "for", "against"]


def test_annotated_concepts_are_learned_from_other_pictures_and_must_be_detected(folder):
    result = ws.analyse(MODEL, folder, "skit", target="yes", pictures=400)
    assert rejected(result) == ["red"] and result.summary["pictures"] == 300
    assert len(result.table) == 3 and any("Left out: 'unseen'" in note for note in result.notes)


def test_the_seed_that_found_the_concepts_leaves_no_class_out_of_the_first_pictures(folder, found):
    data = open_data(folder)
    red = np.flatnonzero(data.labels == data.classes.index("yes"))
    lens = found._lens
    # As among many classes, where far more of the class's pictures are read than of any other's.
    order = np.random.default_rng(0).permutation(len(data))
    lens = replace(lens, bank=lens.bank.model_copy(update={"sampled": order[np.isin(order, red)][:100]}))
    fresh = Evidence.of_found(lens, data, 100, np.random.default_rng(0), Run()).fresh
    assert 0.25 < np.isin(fresh, red).mean() < 0.55  # 40% of those left


def test_the_local_test_says_that_the_picture_lacks_a_concept_that_is_against(folder, found):
    x = {"data": folder, "concepts": found, "picture": spots(0, (GREEN,))}
    result = ws.analyse(MODEL, x, "skit", test="local", given="blue")
    rows = result.table.set_index("concept")
    assert rows.loc["red", "direction"] == "against"
    assert rows.loc["red", "share_below"] < 0.25 < 0.4 < rows.loc["<b>green", "share_below"]


def test_held_concepts_are_not_tested(folder, found):
    x = {"data": folder, "concepts": found, "picture": RED_PICTURE}
    result = ws.analyse(MODEL, x, "skit", test="local", given=" RED,")
    assert sorted(result.table["concept"]) == ["<b>green", "blue"]
    assert result.headline.startswith("No concept is shown to")


def test_copies_and_damaged_files_are_no_evidence(found, tmp_path):
    for number in range(60):
        spots(number, (RED, GREEN)[: 1 + number % 2]).save(tmp_path / f"{number}.png")
        shutil.copy(tmp_path / f"{number}.png", tmp_path / f"{number}-copy.png")
    (tmp_path / "damaged.png").write_bytes(b"no picture")
    result = ws.analyse(MODEL, {"data": tmp_path, "concepts": found}, "skit")
    assert result.summary["pictures"] == 60
    assert all(
        words in " ".join(result.notes) for words in ("another: 60 pictures", "1 file, such as damaged")
    )


def test_bad_input_is_named(folder, found):
    both, few = {"data": folder, "concepts": found}, [spots(seed) for seed in range(12)]
    local = both | {"picture": RED_PICTURE}
    used_up = {"data": few, "concepts": ws.find_concepts(MODEL, few, "yes", "ice", n_concepts=2)}
    for x, options, words in [
        ("shortcut", {}, "no annotated concepts.*marked_shapes"),
        (found, {}, "Give a data set as x"),
        (both | {"image": 1}, {}, "Give a data set as x"),
        (both | {"concepts": 3}, {}, "find_concepts returns"),
        (both, {"test": "local"}, "about one picture"),
        (local, {}, "no other test takes one"),
        (local, {"test": "local", "given": "4"}, "no concept '4'"),
        (local, {"test": "local", "given": "1,2\n3"}, "none is left"),
        (local, {"test": "local", "pictures": 100}, "at least 130 different pictures"),
        (used_up, {}, "Every picture"),
    ]:
        with pytest.raises(ws.WhyscopeError, match=words):
            ws.analyse(MODEL, x, "skit", **options)
    with pytest.raises(ws.WhyscopeError, match="mean nothing with"):
        ws.analyse(ws.load_model(MODEL.network.module, input_size=56, labels=["a", "b"]), both, "skit")


@pytest.mark.slow
def test_the_command_gives_the_numbers_of_the_api_and_shows_the_planted_tag(whyscope):
    concepts = ws.find_concepts(None, "shortcut", "triangle", "ice", n_concepts=4)
    concepts.save("a.concepts")
    said = json.loads(whyscope("analyse skit shortcut --model small --concepts a.concepts --json").out)
    expected = ws.analyse(concepts.model, {"data": "shortcut", "concepts": "a.concepts"}, "skit").table
    np.testing.assert_allclose([row["wealth"] for row in said["table"]], expected["wealth"])
    assert expected["rejected"][0] and expected["correlation"][0] > 0.5
    ran = whyscope("analyse skit shortcut --concepts a.concepts --picture cat.png --option test=local")
    assert ran.status == 0 and "this picture's logit" in ran.out
    assert "--concepts has no effect" in whyscope("analyse bottleneck shortcut --concepts a.concepts").err
