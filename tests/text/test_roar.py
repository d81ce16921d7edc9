"""ROAR and masked fine-tuning on text, through the public functions and the command."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import whyscope as ws
from explainers.faithfulness.roar.text.masked_experiment import MaskedExperiment
from explainers.faithfulness.roar.text.trainers import SmallText
from tests.store.test_database import FIXTURES
from tests.text import tiny
from whyscope.api import masked_fine_tuning
from whyscope.cli.main import app
from whyscope.evaluation.outcomes import decode
from whyscope.findings import findings_of
from whyscope.inputs.text_sets.generated import SAMPLES
from whyscope.loading.live import weights_sha256

QUICK = {"fractions": [0.25, 0.5], "repeats": 2, "epochs": 2}


def table_of(path, rows, header=("sentence", "label")):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    rows = [(text, tiny.LABELS[label]) for text, label in tiny.planted_sentences(480, seed=1)]
    return table_of(tmp_path_factory.mktemp("texts") / "planted.csv", rows)


def accuracy(table, method):
    return table[table.method == method].groupby("fraction").score.mean()


@pytest.mark.parametrize("name", SAMPLES)
def test_one_word_of_each_generated_text_decides_its_label(name):
    data = SAMPLES[name]()
    deciding = [[word for word in text.split() if word in data.keywords[0]] for (text,) in data.texts]
    assert {len(words) for words in deciding} == {1}
    assert len({(words[0], label) for words, label in zip(deciding, data.labels, strict=True)}) == 4


def test_only_recursive_roar_finds_the_true_ranking_of_redundant_keywords_faithful():
    asked = {"fractions": [0.2, 0.4, 0.6], "repeats": 2, "epochs": 2}
    plain, recursive = (
        ws.roar("redundant-keywords", "truth", mode=mode, **asked) for mode in ("roar", "recursive")
    )
    assert (plain.verdicts["truth"], recursive.verdicts["truth"]) == ("inconclusive", "better")
    assert accuracy(plain.table, "truth")[0.6] > 0.9
    assert accuracy(recursive.table, "truth")[0.6] < 0.6
    low, high = recursive.racu_intervals["truth"]
    assert 0.3 < low < recursive.racu["truth"] < high < 0.8
    assert (recursive.racu["random"], plain.racu) == (0, {})


@pytest.mark.slow
def test_a_curve_that_climbs_back_is_called_a_leak_though_the_masks_alone_tell_nothing():
    # The deciding word goes first. Which filler follows it depends on the class that the model explains.
    model = ws.load_model("text:linear")
    result = ws.roar("keywords", "occlusion", model=model, fractions=[0.1, 0.7], repeats=3, epochs=4)
    scores = accuracy(result.table, "occlusion")
    assert scores[0.1] < 0.6 and scores[0.7] > 0.8
    assert "No such leak was found here. But for Occlusion the curve climbs back" in result.notes[-1]


@pytest.mark.slow
def test_ranking_again_with_each_network_finds_keywords_that_the_first_one_left():
    asked = {"fractions": [0.1, 0.2, 0.3, 0.4, 0.5], "repeats": 2}
    plain, recursive = (
        accuracy(ws.roar("redundant-keywords", "occlusion", mode=mode, **asked).table, "occlusion")[0.5]
        for mode in ("roar", "recursive")
    )
    assert recursive < 0.65 < 0.8 < plain


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["roar", "kar"])
def test_without_redundancy_one_ranking_is_enough(mode):
    rankers = ["truth", "inverted_truth", "integrated_gradients"]
    result = ws.roar("keywords", rankers, mode=mode, fractions=[0.5], repeats=3, epochs=3)
    assert [result.verdicts[name] for name in rankers] == ["better", "worse", "better"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["transformer", "function"])
def test_a_given_model_is_explained_and_tested_without_retraining(planted, kind):
    def looks_for_keywords(texts):
        signs = np.array([("superb" in text) - ("awful" in text) for text in texts])
        return np.stack([0.5 - 0.4 * signs, 0.5 + 0.4 * signs], 1)

    model = tiny.model("planted")
    if kind == "function":
        model = ws.load_model(looks_for_keywords, kind="text", labels=tiny.LABELS)
    result = ws.roar(planted, "occlusion", model=model, **QUICK | {"epochs": 12})
    assert (result.explained, result.verdicts["occlusion"]) == (model.name, "better")
    own = accuracy(result.without_retraining, "occlusion")
    assert own[0] == 1
    assert own[0.25] < 0.65


@pytest.mark.slow
@pytest.mark.parametrize("masked", [False, True])
def test_interrupted_work_goes_on_and_gives_the_same_numbers(planted, monkeypatch, masked):
    def perform():
        if masked:
            return masked_fine_tuning(planted, "gradient", **QUICK).check
        return ws.roar(planted, "gradient", mode="recursive", **QUICK).table

    owner, name = (MaskedExperiment, "_rank") if masked else (SmallText, "train")
    original, calls, fail_at = getattr(owner, name), [], None

    def counted(*given):
        calls.append(None)
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        return original(*given)

    monkeypatch.setattr(owner, name, counted)
    expected, whole = perform(), len(calls)
    fail_at = whole + 6
    with pytest.raises(KeyboardInterrupt):
        perform()
    assert perform().equals(expected)
    assert len(calls) == 2 * whole + 1


def test_the_check_passes_the_masked_small_network_and_flags_the_plain_one(tmp_path):
    result = masked_fine_tuning("keywords", "occlusion", fractions=[0.1, 0.5], epochs=8)
    assert result.in_distribution == {"occlusion": True, "random": True}
    plain = result.check.query("model == 'plain' and fraction >= 0.5")
    assert (plain.p_value < 0.05).all()
    assert result.verdicts["occlusion"] == "better"
    assert result.racu["occlusion"] > 0.8
    own, random = (accuracy(result.table, name) for name in ("occlusion", "random"))
    assert (own[0], own[1]) == (random[0], random[1]) == (1, 0.5)
    assert result.acu["occlusion"] == pytest.approx(np.trapezoid(random - own, own.index))
    explanation = ws.explain(result.model, "the film was superb and long", "occlusion")
    assert explanation.features[explanation.values.argmax()] == "superb"
    result.save(tmp_path / "report.html")
    assert "1,600 texts of the data set" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_a_transformer_is_fine_tuned_as_a_private_copy_and_saved(planted, tmp_path):
    model = tiny.model("bert")  # it has seen neither the task nor a mask
    before = weights_sha256(model.reader.module)
    result = masked_fine_tuning(
        planted, "occlusion", model=model, fractions=[0.25, 0.5], epochs=12, learning_rate=0.005
    )
    assert weights_sha256(model.reader.module) == before
    assert accuracy(result.table, "random")[0] > 0.95 > accuracy(result.without_retraining, "random")[0]
    assert result.verdicts["occlusion"] == "better"
    assert result.check.query("model == 'masked' and fraction < 1").outliers.mean() < 0.15
    result.save_model(tmp_path / "tuned")
    scores = (
        ws.predict(one, tiny.SENTENCE).scores for one in (ws.load_model(tmp_path / "tuned"), result.model)
    )
    np.testing.assert_allclose(*scores, atol=1e-6)
    with pytest.raises(ws.WhyscopeError, match="exists already"):
        result.save_model(tmp_path / "tuned")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["recursive", "masked"])
def test_the_command_reads_pairs_and_writes_a_report(tmp_path, mode):
    rows = [(text[:3], text, f"<b>{label}") for text, label in tiny.planted_sentences(320)]
    table = table_of(tmp_path / "pairs.csv", rows, ("one", "other", "answer"))
    flags = (
        f"--text one --text other --label answer --mode {mode} --method attention --fractions 0.5 --repeats 3"
    )
    ran = CliRunner().invoke(app, ["roar", str(table), "--out", str(tmp_path), "--json", *flags.split()])
    assert ran.exit_code == 0, ran.output
    said = json.loads(ran.stdout)
    assert set(said["racu"]) == set(said["racu_intervals"]) == {"attention", "random"}
    assert ("in_distribution" in said) == (mode == "masked")
    assert "RACU" in (tmp_path / f"{mode}.html").read_text()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"methods": "edges"}, "edges"),
        ({"methods": "truth"}, "true ranking of planted.csv is not known"),
        ({"size": 32}, "size is for pictures"),
        ({"retrain": "own"}, "only the small network"),
        ({"mode": "masked"}, "ws.masked_fine_tuning"),
        ({"text": "words"}, "words"),
        ({"fractions": [2]}, "shares between 0 and 1"),
    ],
)
def test_a_bad_request_is_refused(planted, asked, message):
    with pytest.raises(ws.WhyscopeError, match=message):
        ws.roar(planted, **{"methods": "gradient"} | asked)


def test_what_cannot_be_trained_is_refused(planted, tmp_path):
    def of(count):
        return table_of(tmp_path / f"{count}.csv", tiny.planted_sentences(count))

    function = ws.load_model(lambda texts: np.full((len(texts), 2), 0.5), kind="text", labels=tiny.LABELS)
    for message, data, asked in [
        ("at least 10 texts of each class", of(12), {}),
        ("at least 200 training texts", of(80), {}),
        ("no mask token", planted, {"model": function}),
        ("learning_rate must be", planted, {"learning_rate": -1}),
    ]:
        with pytest.raises(ws.WhyscopeError, match=message):
            masked_fine_tuning(data, "occlusion", **asked)


def test_a_version_1_outcome_opens_whole():
    stored = (FIXTURES / "outcomes-v1" / "text_roar.json").read_bytes()
    outcome = decode(stored)
    assert json.loads(outcome.model_dump_json()) == json.loads(stored)
    assert findings_of(outcome)[0].headline == "Occlusion beats a random ranking"
