"""The sample model of text, whose true reasons are known."""

import json

import numpy as np
import pytest

import whyscope as ws
from tests.cli.conftest import whyscope
from whyscope.inputs.text_sets.generated import redundant_keywords
from whyscope.jobs import served
from whyscope.loading.text.linear_sample import CARD, NAME

__all__ = ["whyscope"]

TEXT = "A dull plot, but a warm, witty script and a superb cast."


@pytest.fixture(scope="module")
def sample():
    return ws.load_model(NAME)


def test_it_is_right_on_reviews_that_it_never_saw_and_is_the_same_each_time(sample):
    data = redundant_keywords()
    unseen = np.flatnonzero(data.held_out)[:40]
    answers = [ws.predict(sample, data.texts[at][0]).logits.argmax() for at in unseen]
    assert answers == data.labels[unseen].tolist()
    assert f"only {len(sample.network.term_weights.weights)} words" in CARD.description
    assert ws.load_model(NAME).digest == sample.digest


def test_the_command_gives_an_l_index(whyscope, sample):
    said = json.loads(whyscope(f"analyse anchors --model {NAME} --json --text", TEXT).out)
    assert said["summary"]["l_index"] == ws.analyse(sample, TEXT, "anchors").summary["l_index"]
    assert said["summary"]["l_index"]["lime"] == 1


def test_a_saved_result_finds_it_again(whyscope, sample):
    ws.explain(sample, TEXT, "occlusion").save("a.whyscope")
    assert "better than random" in whyscope("evaluate a.whyscope --out out").out


def test_what_it_is_not_for_is_refused(whyscope):
    with pytest.raises(ws.WhyscopeError, match="takes no keywords, such as labels"):
        ws.load_model(NAME, labels=["a", "b"])
    with pytest.raises(ws.WhyscopeError, match="is a model for text"):
        ws.load_model(NAME, kind="image")
    with pytest.raises(ws.WhyscopeError, match="always on the pages, under Text"):
        served.offer([NAME])
    assert "no set-up to check" in whyscope(f"check {NAME}").err
