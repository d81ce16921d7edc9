import io
import json
import zipfile

import numpy as np
import pytest

import whyscope as ws
from tests.concepts.toys import colours, spots
from tests.store.conftest import home
from tests.store.test_database import FIXTURES, run_sql
from whyscope.evaluation.outcomes import decode
from whyscope.store import bank_file, concept_names

__all__ = ["home"]
SAVED = FIXTURES / "bank-v1.concepts"
STATED = json.loads(zipfile.ZipFile(SAVED).read("bank.json"))


def test_a_version_1_bank_opens_whole_as_a_file_and_as_a_jobs_outcome():
    found = ws.load_concepts(colours(), SAVED)
    assert (
        found.names == ("red", "Concept 2", "Concept 3") and found.scores(spots(0), [0, 1, 1]).argmax() == 0
    )
    assert json.loads(decode(json.dumps(STATED).encode()).model_dump_json()) == STATED


def test_a_saved_bank_gives_the_same_maps_and_keeps_its_names_as_text(tmp_path):
    found = ws.find_concepts(colours(), [spots(seed) for seed in range(8)], "yes", "ace", n_concepts=2)
    found.names = ["<script>x</script>", "=1+1"]
    for ending in ("concepts", "html"):
        found.save(tmp_path / f"yes.{ending}")
    again = ws.load_concepts(colours(), tmp_path / "yes.concepts")
    np.testing.assert_array_equal(again.maps(spots(9)), found.maps(spots(9)))
    assert again.table.equals(found.table) and "<script>x" not in (tmp_path / "yes.html").read_text("utf-8")
    for wrong in (
        lambda: found.save(tmp_path / "yes.pkl"),
        lambda: setattr(found, "names", ["one"]),
        lambda: found.scores(spots(0), [2, 0]),
    ):
        with pytest.raises(ws.WhyscopeError):
            wrong()


def test_another_model_is_refused(model):
    with pytest.raises(ws.WhyscopeError, match="found in Colours, and mean nothing with Sequential"):
        ws.load_concepts(model, SAVED)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "Upgrade"),
        ({"kind": "survey"}, "does not say that it is one"),
        ({"atoms": STATED["centre"]}, "not a readable concept bank"),
        ({"centre": {"shape": [3], "float32": "AAAA"}}, "centre"),
        ({"deletion": [[1.0]]}, "not a readable concept bank"),
        (
            {"concepts": [STATED["concepts"][0] | {"patches": [{"uri": 'x" onerror="y', "name": ""}]}] * 3},
            "uri",
        ),
    ],
)
def test_a_newer_or_damaged_bank_says_so(change, words):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("bank.json", json.dumps(STATED | change))
    with pytest.raises(ws.WhyscopeError, match=words):
        bank_file.decode(buffer, "yes.concepts")


def test_a_schema_4_database_opens_with_its_names_which_belong_to_their_owner(home):
    run_sql(home, (FIXTURES / "database-v4.sql").read_text())
    concept_names.name("ann", "k", 1, " fin ")
    concept_names.name("bo", "k", 0, "other")
    assert concept_names.names_of("ann", "k") == {0: "scales", 1: "fin"}
