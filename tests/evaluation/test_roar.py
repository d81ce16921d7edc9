import copy

import numpy as np
import pytest
import torch
from PIL import Image

import whyscope as ws
from explainers.faithfulness.many_maps import Explainable
from explainers.faithfulness.roar import retrainers
from tests.evaluation import sets
from tests.fixtures import tiny
from whyscope.paths import data_folder

QUICK = {"fractions": [0.25], "repeats": 2, "epochs": 3}


def accuracy(result, method):
    table = result.table
    return table[table.method == method].groupby("fraction").score.mean().tolist()


@pytest.fixture(scope="module")
def sixteen_features(tmp_path_factory):
    """Four pixels hold the class, each with noise of its own. Twelve hold noise alone."""
    folder, generator = tmp_path_factory.mktemp("sixteen"), np.random.default_rng(0)
    informative, labels = np.eye(4, dtype=bool)[[2, 0, 3, 1]], np.arange(1200) % 2
    pixels = generator.normal(128, 25, (1200, 4, 4)) + informative * (50 * labels - 25)[:, None, None]
    sets.write(folder, pixels.clip(0, 255).astype(np.uint8), labels)
    Image.fromarray(informative).save(folder / "mask.png")
    rows = [f"{sets.CLASSES[label]}/{number:04}.png,{label},mask.png" for number, label in enumerate(labels)]
    (folder / "labels.csv").write_text("\n".join(["file,label,mask", *rows]))
    return folder


@pytest.mark.slow
def test_the_16_feature_known_answer(sixteen_features):
    result = ws.roar(
        sixteen_features, ["truth", "inverted_truth"], fractions=[4 / 16, 12 / 16], repeats=3, epochs=5
    )
    whole, after_4, after_12 = accuracy(result, "truth")
    assert whole > 0.94  # the best possible is Φ(2) = 0.977
    assert [after_4, after_12] == pytest.approx([0.5, 0.5], abs=0.08)
    assert min(accuracy(result, "inverted_truth")) > 0.94
    assert (result.verdicts["truth"], result.verdicts["inverted_truth"]) == ("better", "worse")


def test_kar_keeps_what_is_ranked_highest(sixteen_features):
    result = ws.roar(
        sixteen_features, ["truth", "inverted_truth"], mode="kar", fractions=[0.75], repeats=3, epochs=5
    )
    assert accuracy(result, "truth")[1] > 0.94
    assert accuracy(result, "inverted_truth")[1] == pytest.approx(0.5, abs=0.08)
    assert (result.verdicts["truth"], result.verdicts["inverted_truth"]) == ("better", "worse")


@pytest.mark.slow
def test_where_only_the_cue_predicts_the_label_the_truth_is_better_and_its_inverse_never():
    result = ws.roar("cue_only", ["truth", "inverted_truth"], fractions=[0.1, 0.9], repeats=2, epochs=3)
    assert accuracy(result, "truth") == pytest.approx([1, 1 / 3, 1 / 3], abs=0.1)
    assert min(accuracy(result, "inverted_truth")) > 0.97
    assert result.verdicts["truth"] == "better"
    assert result.verdicts["inverted_truth"] != "better"
    assert "No such leak was found" in result.notes[-1]


def test_recursive_roar_finds_the_evidence_that_the_first_model_ignored(tmp_path):
    """Two pixels each tell the class. The explained model reads one, and ranks the other last."""
    generator, labels = np.random.default_rng(0), np.arange(400) % 2
    pixels = generator.integers(0, 256, (400, 4, 4), np.uint8)
    pixels[:, 0, 0] = pixels[:, 3, 3] = 255 * labels
    net = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(16, 2, bias=False))
    net[1].weight.data = torch.tensor([[-1.0], [1]]) * torch.tensor([9, *[0.01] * 14, 0])
    model = ws.load_model(net, input_size=4, mean=0.5, std=0.5, labels=sets.CLASSES)
    folder, given = (
        sets.write(tmp_path, pixels, labels),
        {"fractions": [1 / 16, 2 / 16], "repeats": 2, "epochs": 10},
    )
    plain, recursive = (
        ws.roar(folder, "gradient", model=model, mode=mode, **given) for mode in ("roar", "recursive")
    )
    assert accuracy(plain, "gradient") == pytest.approx([1, 1, 1], abs=0.02)
    assert plain.without_retraining.score[:2].tolist() == pytest.approx([1, 0.5], abs=0.15)
    assert accuracy(recursive, "gradient") == pytest.approx([1, 1, 0.5, 0.5], abs=0.13)
    assert recursive.racu["gradient"] > 0.6
    assert (plain.racu, recursive.racu["random"]) == ({}, 0)


def test_a_mask_that_gives_the_class_away_is_reported(tmp_path):
    result = ws.roar(
        sets.lamps(tmp_path, 400), "gradient", model=sets.lamp_reader(), **QUICK | {"epochs": 10}
    )
    assert accuracy(result, "gradient")[1] > 0.9  # the lamp is gone, and its side is plain to see
    assert "That happens here for Gradient" in result.notes[-1]


def test_the_table_always_holds_random_and_the_fraction_0(lamps):
    result = ws.roar(lamps, "vargrad", **QUICK)
    assert list(result.table) == ["method", "fraction", "repeat", "metric", "score"]
    assert sorted(map(tuple, result.table[["method", "fraction", "repeat"]].to_numpy())) == [
        (method, fraction, repeat)
        for method in ("edges", "random", "vargrad")
        for fraction in (0, 0.25)
        for repeat in (0, 1)
    ]
    assert "small network" in result.explained
    assert "small network, from scratch" in result.retrained


def test_the_seed_alone_decides_and_a_methods_company_does_not(sixteen_features):
    state = torch.get_rng_state()
    alone, among, other = (
        ws.roar(sixteen_features, methods, seed=seed, **QUICK | {"epochs": 1})
        .table.query("method == 'vargrad'")
        .score.tolist()
        for methods, seed in ((["vargrad"], 0), (["gradient", "smoothgrad", "vargrad"], 0), (["vargrad"], 1))
    )
    assert alone == among != other
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("retrain", ["small", "own", "head"])
@pytest.mark.parametrize("mode", ["roar", "recursive"])
def test_each_way_to_retrain_is_named_and_leaves_the_model_alone(lamps, retrain, mode):
    model = sets.lamp_reader(("fish", "right", "left"))
    weights = copy.deepcopy(model.engine.module.state_dict())
    given = QUICK | {"epochs": 30, "fractions": [0.1, 0.2], "repeats": 1}
    result = ws.roar(lamps, "gradient", model=model, retrain=retrain, mode=mode, **given)
    assert {"small": "small network", "own": "own architecture", "head": "approximation"}[
        retrain
    ] in result.retrained
    assert result.explained == "Sequential"
    assert accuracy(result, "random")[0] > 0.8
    assert result.without_retraining.score[0] == 1
    assert set(result.verdicts.values()) == {"inconclusive"}  # of one repeat
    torch.testing.assert_close(model.engine.module.state_dict(), weights, rtol=0, atol=0)


@pytest.mark.parametrize("retrain", ["own", "head"])
def test_a_model_that_does_not_know_the_classes_lends_only_its_architecture_or_features(lamps, retrain):
    result = ws.roar(lamps, "gradcam", model=tiny.live_model(), retrain=retrain, **QUICK)
    assert "trained" in result.explained
    assert any("not itself explained" in note for note in result.notes)
    assert result.table.equals(
        ws.roar(lamps, "gradcam", model=tiny.live_model(), retrain=retrain, **QUICK).table
    )


def test_maps_are_made_at_the_models_size_and_shrunk_to_the_small_networks(lamps):
    result = ws.roar(
        lamps, "input_x_gradient", model=sets.lamp_reader(), size=4, **QUICK | {"fractions": [0.5]}
    )
    scores = result.without_retraining.set_index(["method", "fraction"]).score
    assert scores["input_x_gradient", 0] == 1
    assert scores["input_x_gradient", 0.5] < 0.75


def test_interrupted_work_goes_on_without_redoing_a_part(monkeypatch):
    expected, trainings, rankings = ws.roar("digits", "vargrad", **QUICK).table, [], []
    train, maps = retrainers.Retrainer.train, Explainable.maps

    def fail_at_the_fifth(self, *arguments):
        trainings.append(None)
        if len(trainings) == 5:
            raise KeyboardInterrupt
        return train(self, *arguments)

    monkeypatch.setattr(retrainers.Retrainer, "train", fail_at_the_fifth)
    monkeypatch.setattr("whyscope.evaluation.roar.RoarRequest.stages", lambda *_: {})
    monkeypatch.setattr(
        Explainable, "maps", lambda self, *given: rankings.append(given[0]) or maps(self, *given)
    )
    with pytest.raises(KeyboardInterrupt):
        ws.roar("digits", "vargrad", **QUICK)
    assert ws.roar("digits", "vargrad", **QUICK).table.equals(expected)
    explained, untouched, reduced, on_masks = 1, 2, 3 * 2, 3
    assert len(trainings) == explained + untouched + reduced + on_masks + 1
    assert sorted(rankings) == [("edges",)] * 8 + [("vargrad",)] * 8  # 1,797 pictures, in chunks of 256
    assert not [path for path in data_folder("work").iterdir() if path.is_dir()]


def test_an_unreadable_file_is_listed_and_skipped(lamps):
    (lamps / "left" / "0000.png").write_bytes(b"not a picture")
    (lamps / "left" / "notes.txt").write_text("hello")
    result = ws.roar(lamps, "gradient", **QUICK)
    assert set(result.skipped) == {"left/0000.png", "left/notes.txt"}
    assert "2 files skipped" in repr(result)


def test_a_result_is_saved_as_a_report_or_a_table(lamps, tmp_path):
    result = ws.roar(lamps, "gradient", **QUICK)
    result.save(tmp_path / "a.html")
    result.save(tmp_path / "a.csv")
    assert "mask can leak the class" in (tmp_path / "a.html").read_text()
    assert (tmp_path / "a.csv").read_text() == result.table.to_csv(index=False)
    with pytest.raises(ws.WhyscopeError, match=r"\.html"):
        result.save(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"methods": ["vargard"]}, "Did you mean vargrad"),
        ({"methods": []}, "at least one method"),
        ({"methods": ["truth"]}, "marks no regions"),
        ({"methods": ["gradcam"]}, "Grad-CAM does not fit"),
        ({"fractions": [10, 50]}, "between 0 and 1"),
        ({"fractions": [0]}, "between 0 and 1"),
        ({"fractions": [float("nan")]}, "between 0 and 1"),
        ({"repeats": 0}, "repeats must be"),
        ({"mode": "road"}, "roar, kar, recursive"),
        ({"retrain": "head"}, "starts from a model"),
        ({"retrain": "big"}, "small, own, head"),
        ({"size": 9999}, "size must be"),
        ({"model": "resnet"}, "ws.load_model"),
    ],
)
def test_bad_settings_name_their_cause(lamps, keywords, message):
    with pytest.raises(ws.WhyscopeError, match=message):
        ws.roar(lamps, **{"methods": ["gradient"], **QUICK, **keywords})


def test_bad_data_names_its_cause(lamps, tmp_path):
    with pytest.raises(ws.WhyscopeError, match=r"no class called 'left', 'right'"):
        ws.roar(lamps, "gradient", model=tiny.live_model())
    with pytest.raises(
        ws.WhyscopeError, match=r"at least 10 pictures of each class, but 'left' has 9, 'right' has 9"
    ):
        ws.roar(sets.lamps(tmp_path / "few", 18), "gradient")
    for path in list((lamps / "right").iterdir())[5:]:
        path.write_bytes(b"")
    with pytest.raises(ws.WhyscopeError, match=r"readable pictures of each class, but 'right' has 5"):
        ws.roar(lamps, "gradient")


def test_constant_maps_are_refused(lamps):
    net = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(192, 2))
    torch.nn.init.zeros_(net[1].weight)
    with pytest.raises(ws.WhyscopeError, match="Every map of Gradient is constant"):
        ws.roar(lamps, "gradient", model=ws.load_model(net, input_size=8, labels=sets.CLASSES), **QUICK)


@pytest.mark.gpu
@pytest.mark.parametrize("retrain", ["small", "own", "head"])
def test_each_way_to_retrain_learns_on_a_gpu(lamps, retrain):
    on_cpu = sets.lamp_reader()
    fields = {"input_size": 8, "mean": (0.4,) * 3, "std": (0.25,) * 3, "labels": sets.CLASSES}
    model = ws.load_model(on_cpu.engine.module, device="auto", **fields)
    result = ws.roar(lamps, "vargrad", model=model, retrain=retrain, **QUICK | {"epochs": 30})
    assert accuracy(result, "random")[0] > 0.8
