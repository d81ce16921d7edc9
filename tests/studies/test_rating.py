import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from tests.studies import tiny_study
from tests.studies.rating_study import RED, UNFITTING, rate_truly, study
from tests.studies.test_commands import filed, rows
from whyscope.inputs.datasets import open_data
from whyscope.studies import frozen
from whyscope.studies.answers import decode_record
from whyscope.studies.preview import Preview
from whyscope.studies.schedule import steps_for
from whyscope.studies.stimuli.compute import compute_stimuli
from whyscope.studies.study_file import decode_study, design_digest, encode_study, read_study, recipe_digest

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def truth(pictures):
    """By name, for each channel: its activation, standardised, from the files alone."""
    names = open_data(pictures).names
    cells = np.array([np.array(Image.open(pictures / name))[::4, ::4] / 255 for name in names])
    means = (cells - 0.1).clip(0).mean((1, 2))
    return dict(zip(names, (means - means.mean(0)) / means.std(0), strict=True))


def drawn(stated, data, model):
    stimuli = compute_stimuli(stated, data, model, Run())[0].stimuli
    return [one.aids[0].rated for one in stimuli if one.role == "trial"]


def test_simulated_raters_give_the_true_correlations_in_the_command_and_the_export(
    whyscope, serve, tmp_path, truth
):
    served = filed(serve(study(design={"trials": 24})), tmp_path)
    screens = rate_truly(served.visitor())
    assert (
        "fewer than 10 pictures are rated" in whyscope("study analyse s.toml").out
    )  # in the other condition
    screens += [screen for _ in range(3) for screen in rate_truly(served.visitor())]
    assert not any(secret in json.dumps(screens) for secret in ("secret-", "activation", "weight", "misses"))
    assert {screen["sought"] for screen in screens if screen["screen"] == "trial"} == {RED["description"]}
    unfinished, first = served.participant()
    tiny_study.first_trial(unfinished, first)

    ran = json.loads(whyscope("study analyse s.toml --json --out results").out)
    found, is_red = ran["estimates"], ["secret-red" in name for name in truth]
    for channel, row in enumerate(found):
        expected = np.corrcoef(np.array(list(truth.values()))[:, channel], is_red)[0, 1]
        assert row["low"] <= expected <= row["high"]
        assert row["correlation"] == pytest.approx(expected, abs=0.25)
        assert (row["neuron"], row["pictures"], row["ratings"]) == (f"1:{channel}", 24, 48)
        assert row["measured_error"] == 0
    assert "the activation itself" in ran["notes"][1] and "the data's classes" in ran["notes"][2]
    assert "<b>red" not in (tmp_path / "results/analysis.html").read_text(encoding="utf-8")
    assert "“fits” has the highest correlation" in whyscope("study analyse s.toml").out

    whyscope("study export s.toml")
    tables = {name: rows(tmp_path / f"s-data/{name}.csv") for name in ("trials", "pictures", "codebook")}
    documented = {(row["file"], row["column"]) for row in tables.pop("codebook")}
    assert {(f"{name}.csv", column) for name, table in tables.items() for column in table[0]} <= documented
    assert ("trials.csv", "condition = fits") in documented
    included = [row for row in tables["trials"] if row["included"] == "1"]
    assert len(included) == 4 * (24 + 2) < len(tables["trials"])
    for row in included:
        assert float(row["activation"]) == pytest.approx(
            truth[row["stimulus"]][int(row["neuron"][-1])], abs=1e-3
        )
        assert row["present"] == (
            "" if row["phase"] == "check" else str(int("secret-red" in row["stimulus"]))
        )
    own = [row for row in tables["pictures"] if row["condition"] == "misses"]
    a, w, c = (np.array([float(row[name]) for row in own]) for name in ("activation", "weight", "presence"))
    c -= np.average(c, weights=w)
    assert np.average(a * c, weights=w) / np.average(c**2, weights=w) ** 0.5 == pytest.approx(
        found[1]["correlation"]
    )


def test_raters_who_always_say_no_give_no_figure(whyscope, serve, tmp_path):
    served = filed(serve(study([RED])), tmp_path)
    for _ in range(3):  # so that some pictures have two ratings, and others one
        rate_truly(served.visitor(), lambda _uri: False)
    said = whyscope("study analyse s.toml").out
    assert "No correlation can be given" in said and "every answer is the same" in said


@pytest.mark.parametrize("guide", [{}, {"likely": "red"}, {"likely_column": "p"}])
def test_the_weights_are_those_of_the_stated_estimate(pictures, model, truth, guide):
    data, a = open_data(pictures), np.array(list(truth.values()))[:, 0]
    chances = np.linspace(0, 1, len(data))
    data = replace(data, columns={"p": tuple(str(one).replace(".", ",") for one in chances)})
    c = {"": a, "likely": data.labels == data.classes.index("red"), "likely_column": chances}["".join(guide)]
    sizes = np.abs(a * (c - c.mean()))
    shares = dict(zip(data.names, 0.8 * sizes / sizes.sum() + 0.2 / 72, strict=True))
    own = drawn(study([RED | guide], {"trials": 6}, stimuli={"pool": 6}), data, model)
    assert [one.weight for one in own] == pytest.approx(
        [1 / (72 * shares[one.name]) for one in own], rel=1e-3
    )


def test_within_participants_every_picture_of_every_description_is_rated_equally_often(pictures, model):
    stated = study(design={"assignment": "within"})
    stimuli = compute_stimuli(stated, open_data(pictures), model, Run())[0].stimuli
    steps = [step for arm in range(2) for slot in range(6) for step in steps_for(stated, stimuli, arm, slot)]
    met = Counter((step.condition, step.stimulus) for step in steps if step.kind == "trial")
    assert len(met) == 2 * 24 and set(met.values()) == {3}


def without(field):
    return {name: one for name, one in RED.items() if name != field}


@pytest.mark.parametrize(
    ("conditions", "changes", "words"),
    [
        ([without("channel")], {}, r"conditions\.channel \(entry 1\): It is missing\. Give"),
        ([without("description")], {}, r"conditions\.description \(entry 1\): It is missing\. Say"),
        ([RED | {"channel": -1}], {}, r"conditions\.channel \(entry 1\) cannot be -1\. Give"),
        ([RED, UNFITTING | {"channel": 9}], {}, r"conditions\.channel \(entry 2\): .* from 0 to 8"),
        ([RED | {"layer": "fc"}], {}, r"conditions\.layer \(entry 1\): .* such as"),
        ([RED | {"likely": ["pink"]}], {}, r"conditions\.likely \(entry 1\): .*'pink'.* 'blue', 'green'"),
        ([RED | {"likely": ["Green"]}], {}, r"no class 'Green'\. Did you mean 'green'\?"),
        ([RED | {"likely": tiny_study.COLOURS}], {}, r"conditions\.likely \(entry 1\): .* Name fewer"),
        ([RED | {"likely_column": "sight"}], {}, r"likely_column \(entry 1\): .* Name one of 'site'"),
        ([RED | {"likely_column": "site"}], {}, r"likely_column \(entry 1\): It has 'a' for blue/.* 0 to 1"),
        ([UNFITTING | {"likely_column": "site"}], {}, r"likely_column \(entry 1\): .* one of the two"),
        ([RED | {"method": "rise"}], {}, r"conditions\.method \(entry 1\): .* Leave it out"),
        ([{"name": "n", "show": "nothing"}], {}, r"conditions\.show \(entry 1\): .* Write description"),
        ([RED], {"stimuli": {"pool": 73}}, r"stimuli\.pool: .* needs 73 pictures, and 72 .* Lower"),
        ([RED], {"task": {"kind": "rate", "rater_error": 0.5}}, r"task\.rater_error cannot be 0\.5\. Give"),
        ([RED], {"task": {"kind": "accept", "prior": 0.5}}, r"task\.prior: Only the task rate"),
        ([{"name": "n", "show": "nothing", "channel": 0}], {"task": {}}, r"conditions\.channel .* no effect"),
    ],
)
def test_an_error_names_the_field_and_the_remedy(pictures, model, conditions, changes, words):
    data = replace(open_data(pictures), columns={"site": ("a", "b") * 36})
    with pytest.raises(WhyscopeError, match=words):
        drawn(study(conditions, **changes), data, model)


def test_a_dead_neuron_is_refused_and_the_model_need_not_know_the_classes(tmp_path, model):
    for number in range(4):
        (folder := tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        Image.new("RGB", (28, 28), (60 * number, 0, 0)).save(folder / f"{number}.png")
    few = {"design": {"trials": 4}, "stimuli": {"pool": 4}}
    assert [one.weight for one in drawn(study([RED], **few), open_data(tmp_path), model)] == [1] * 4
    with pytest.raises(WhyscopeError, match=r"conditions\.channel \(entry 1\): .* the same on all 4"):
        drawn(study([RED | {"channel": 1}], **few), open_data(tmp_path), model)


def test_a_new_wording_is_a_new_design_with_the_same_stimuli(pictures, model):
    first = study([RED | {"likely": "red"}], id="a")
    worded, moved = study([RED | {"likely": "red", "description": "red"}], id="a"), study([RED], id="a")
    assert decode_study(encode_study(first).encode(), "s") == first
    assert recipe_digest(first) == recipe_digest(worded) != recipe_digest(moved)
    assert design_digest(first) != design_digest(worded)
    assert Preview.of(first, open_data(pictures), model, Run()).screen(worded, 0, "second")["sought"] == "red"


def test_stored_ratings_stay_as_they_are_and_earlier_studies_keep_their_digests():
    earlier = read_study(FIXTURES / "study-v1" / "study.toml")
    database = (FIXTURES / "database-v6.sql").read_text(encoding="utf-8")
    assert design_digest(earlier) in database and recipe_digest(earlier) in database
    (path,) = (FIXTURES / "study-v3-rating" / "studies").iterdir()
    kept = frozen.Frozen.model_validate_json(path.read_bytes())
    assert frozen.keep(kept) == path.stem
    record = decode_record((FIXTURES / "study-v3-rating" / "answer.json").read_text())
    (rated,) = (one.aids[0].rated for one in kept.stimuli if one.aids[0].rated.name == record.stimulus)
    assert (record.weight, record.present) == (rated.weight, "secret-red" in rated.name)
