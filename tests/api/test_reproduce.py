"""The Python offered with a result is run, and must give that result's values."""

import ast

import numpy as np
import pytest

import whyscope as ws
from explainers.engine.run import Run
from tests.fixtures.tiny import live_model, net, picture, timm_repository
from whyscope.api import finish
from whyscope.inputs.samples import SAMPLES
from whyscope.reproduce import python_for
from whyscope.request import Request


@pytest.fixture(autouse=True)
def pictures(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    picture().save("it's a cat.png")
    picture(1).save("wall.png")


def assert_reproduces(result):
    result.save("kept.whyscope")
    names = {"net": net()}
    exec(python_for(ws.load_result("kept.whyscope")), names)
    np.testing.assert_array_equal(names["result"].values, result.values)
    assert names["result"].record.options == result.record.options


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("gradient", {"channels": "signed_sum"}),
        ("gradcam", {"target": "dog", "layer": "2"}),
        ("random", {"seed": 7}),
        ("occlusion", {"target": ("dog", 2), "window": np.float32(0.3), "baseline": "blur"}),
        ("deeplift", {"baseline": "wall.png"}),
        ("shap", {"algorithm": "deep", "backgrounds": ["wall.png", "black"]}),
        ("rise", {"seed": 3}),
    ],
)
def test_with_a_live_module(method, arguments):
    model = live_model(crop_fraction=0.8, interpolation="bicubic", mean=np.array([0.1, 0.2, 0.3]))
    assert_reproduces(ws.explain(model, "it's a cat.png", method, **arguments))


def test_with_a_card_and_keywords_that_change_it(hub, card):
    hub.repositories["tests/other"] = timm_repository(seed=1)
    model = ws.load_model(card, repository="tests/other", input_size=48, backend="eager")
    assert_reproduces(ws.explain(model, "it's a cat.png", "gradient"))


@pytest.mark.parametrize("sample", SAMPLES)
def test_with_a_sample(model, sample):
    request = Request.build(model, SAMPLES[sample].photo(), "gradient", None, 0, {}, sample=sample)
    assert_reproduces(finish(request, Run()))


def test_an_unfinished_result_says_that_the_code_gives_the_finished_one(model):
    rough = ws.explain(model, "wall.png", "occlusion", window=0.1, time_limit=1e-9)
    assert "unfinished" in python_for(rough)


def test_a_strangers_file_cannot_add_code(model):
    result, code = ws.explain(model, "wall.png", "gradient"), "x')\nimport os\nos.getcwd() #"
    fields = {"input": code, "model_source": code, "method": code, "input_sample": code}
    table = {code: code, "a": {"picture": code}, "if": [code]}
    tables = {"options": table, "model_keywords": table}
    hostile = result.model_copy(update={"record": result.record.model_copy(update=fields | tables)})
    calls = [node for node in ast.walk(ast.parse(python_for(hostile))) if isinstance(node, ast.Call)]
    assert [ast.unparse(call.func) for call in calls] == ["ws.load_model", "ws.explain"]
