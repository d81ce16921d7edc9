import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import whyscope as ws
from explainers.declare import method as registry
from explainers.declare.estimate import Estimate
from explainers.declare.options import Options, option
from tests.fixtures.tiny import picture
from whyscope import api
from whyscope.cli.method_flags import flag, share_out


@pytest.fixture
def explain(whyscope, card):
    return lambda line, *more: whyscope(f"explain --out out {line}", "--model", card, *more)


def written():
    return sorted(path.stem for path in Path("out").glob("*.whyscope"))


@pytest.mark.parametrize(
    ("method", "flags", "arguments"),
    [
        ("gradient", "--channels signed_sum", {"channels": "signed_sum"}),
        ("gradcam", "--target dog", {"target": 1}),
        ("random", "--seed 5", {"seed": 5}),
        ("deeplift", "--baseline dog.png --target 0 --versus 2", {"baseline": "dog.png", "target": (0, 2)}),
        ("occlusion", "--window=0.4 --batch-size 3 --device cpu", {"window": 0.4}),
        ("rise", "--seed 5", {"seed": 5}),
        (
            "shap",
            "--algorithm deep --backgrounds dog.png --backgrounds blur",
            {"algorithm": "deep", "backgrounds": ["dog.png", "blur"]},
        ),
    ],
)
def test_files_hold_the_values_that_the_api_gives(explain, card, method, flags, arguments):
    ran = explain(f"cat.png --method {method} {flags}")
    assert (ran.status, ran.out.split()[-1]) == (0, str(Path(f"out/cat-{method}.png")))
    expected = ws.explain(ws.load_model(card), "cat.png", method, **arguments)
    saved = ws.load_result(f"out/cat-{method}.whyscope")
    np.testing.assert_allclose(saved.values, expected.values, atol=1e-6 if "batch" in flags else 0)
    np.testing.assert_array_equal(np.load(f"out/cat-{method}.npy"), saved.values)
    assert saved.record == expected.record
    with Image.open(f"out/cat-{method}.png") as sheet:
        assert sheet.format == "PNG"


def test_json_is_alone_on_stdout_even_if_a_library_prints(explain, monkeypatch):
    finish = api.finish
    monkeypatch.setattr(api, "finish", lambda *arguments: print("chatter") or finish(*arguments))
    ran = explain("cat.png dog.png --method gradient --method random --method gradient --target dog --json")
    report = json.loads(ran.out)
    assert (ran.status, report["errors"]) == (0, [])
    assert [(row["input"], row["method"], row["target"], row["labels"]) for row in report["results"]] == [
        (name, method, 1, ["dog"]) for name in ("cat.png", "dog.png") for method in ("gradient", "random")
    ]
    assert all(Path(path).is_file() for row in report["results"] for path in row["files"].values())


def test_versus_alone_sets_the_top_class_against_it(explain, card):
    (top, *_), (second, *_) = ws.predict(ws.load_model(card), "cat.png").top(2)
    (row,) = json.loads(explain(f"cat.png --method random --versus {second} --json").out)["results"]
    assert row["target"] == [top, second]


def test_another_class_does_not_replace_the_first(explain):
    for target in (0, 1, 1):
        explain(f"cat.png --method gradient --target {target}")
    assert sorted(ws.load_result(path).target for path in Path("out").glob("*.whyscope")) == [0, 1]


def test_a_time_limit_is_reported(explain):
    ran = explain("cat.png --method occlusion --window 0.1 --time-limit 1e-9")
    assert (ran.status, "Unfinished" in ran.err) == (0, True)
    assert not ws.load_result("out/cat-occlusion.whyscope").complete


def test_inputs_with_equal_stems_never_overwrite_each_other(explain):
    names = ["a/cat.png", "b/cat.png", "c/Cat.bmp", "d/cat!.png", "e/cat?.png"]
    for seed, name in enumerate(names):
        Path(name).parent.mkdir()
        picture(seed).save(name)
    for _ in range(2):  # a second run replaces its own files
        rows = json.loads(explain("--method edges --json", *names).out)["results"]
        assert written() == ["Cat-edges-3", "cat-edges", "cat-edges-2", "cat_-edges", "cat_-edges-2"]
    assert len({np.load(row["files"]["values"]).tobytes() for row in rows}) == len(names)


def test_a_later_run_keeps_another_pictures_results_and_the_users_own_files(explain):
    explain("cat.png --method random")
    Path("out/cat-random-2.png").write_bytes(b"mine")
    picture(9).save("cat.png")
    explain("cat.png --method random")
    assert written() == ["cat-random", "cat-random-3"]
    assert Path("out/cat-random-2.png").read_bytes() == b"mine"


def test_an_input_is_never_overwritten(explain):
    explain("cat.png --method random")
    before = Path("out/cat-random.png").read_bytes()
    assert explain("cat.png out/cat-random.png --method random --seed 1").status == 0
    assert Path("out/cat-random.png").read_bytes() == before


def test_a_bad_input_or_method_loses_only_its_own_result(explain):
    Path("empty.png").touch()
    ran = explain("empty.png cat.png gone.png --method gradcam --layer nowhere --method gradient --json")
    failures = [(row["input"], row["method"]) for row in json.loads(ran.out)["errors"]]
    assert failures == [("empty.png", None), ("cat.png", "gradcam"), ("gone.png", None)]
    assert (ran.status, written(), ran.err.count("Error: ")) == (2, ["cat-gradient"], 3)


@pytest.mark.parametrize(
    ("flags", "words", "loads"),
    [
        ("--method oclusion", "Did you mean occlusion", False),
        ("--method occlusion --window big", "must be a number from 0.01 to 1", False),
        ("--method occlusion --baseline gone.png", "There is no file gone.png", False),
        ("--method gradient --window 0.2", "--window is not an option of gradient", False),
        ("--method shap --superpixels 9", "has no effect", False),
        ("--method random --seed -1", "seed must be", False),
        ("--method random --batch-size 0", "1 or more", False),
        ("--method random --time-limit nan", "above 0", False),
        ("--method random --device abacus", "not available", False),
        ("--method random --windw 1", "--window", False),
        ("", "Missing option '--method'", False),
        ("--method random --target zebra", "no class 'zebra'", True),
        ("--method random --target dog --versus 1", "two different classes", True),
        ("--method random --out cat.png", "it is a file", True),
    ],
)
def test_a_mistake_in_the_flags_is_said_once_and_early(explain, hub, flags, words, loads):
    ran = explain(f"cat.png dog.png {flags} --json")
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert words in ran.err
    assert (bool(hub.requests), Path("out").exists()) == (loads, False)


def test_a_flag_goes_to_each_method_that_it_affects():
    shared = share_out({"samples": "99", "baseline": "blur"}, ["lime", "shap", "gradient"])
    assert shared == {
        "lime": {"samples": "99", "baseline": "blur"},
        "shap": {"baseline": "blur"},
        "gradient": {},
    }


def test_ctrl_c_exits_130_and_reports_what_was_written(explain, monkeypatch):
    finish = api.finish

    def interrupted_at_the_dog(request, *arguments):
        if request.facts["input"] == "dog.png":
            raise KeyboardInterrupt
        return finish(request, *arguments)

    monkeypatch.setattr(api, "finish", interrupted_at_the_dog)
    ran = explain("cat.png dog.png --method random --json")
    assert (ran.status, ran.err, written()) == (130, "", ["cat-random"])
    assert len(json.loads(ran.out)["results"]) == 1


def test_help_lists_every_method_and_each_option_once(whyscope):
    ran = whyscope("explain --help")
    first_words = [line.strip("│|*• ").partition(" ")[0] for line in ran.out.splitlines()]
    for name, method in registry.methods().items():
        assert f"{name}:" in first_words
        for spec in method.options.specs():
            assert first_words.count(flag(spec.name)) == 1, spec.name


def test_a_new_method_gets_its_flags_from_its_declaration(explain, monkeypatch):
    class Flat(Options):
        fill_level: int = option(1, "The value.", low=0, high=9)
        negate: bool = option(True, "Turn the sign.")

    def compute(game, options):
        level = -options.fill_level if options.negate else options.fill_level
        yield Estimate(values=game.features.x[0] * 0 + level, meaning="")

    declared = registry.Method(
        **vars(registry.methods()["random"]) | {"name": "flat", "options": Flat, "compute": compute}
    )
    monkeypatch.setitem(registry.methods(), "flat", declared)
    for flags, level in (("", -1), ("--fill-level 4 --no-negate", 4), ("--fill-level 0 --negate", 0)):
        assert explain(f"cat.png --method flat {flags}").status == 0
        assert (np.load("out/cat-flat.npy") == level).all()
