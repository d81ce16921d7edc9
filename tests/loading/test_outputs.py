from collections import namedtuple

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import whyscope as ws
from tests.fixtures.tiny import FIELDS, LABELS, net, picture

Named = namedtuple("Named", ["hidden", "logits"])


class Ending(nn.Module):
    def __init__(self, last):
        super().__init__()
        self.body, self.last = net(), last

    def forward(self, images):
        return self.last(self.body(images))


def load(last):
    return ws.load_model(Ending(last), labels=LABELS, device="cpu", **FIELDS)


@pytest.mark.parametrize(
    "last",
    [
        lambda z: {"hidden": -z, "logits": z},
        lambda z: Named(-z, z),
        lambda z: z[..., None, None],
        lambda z: z.squeeze(),
        lambda z: z.double(),
    ],
    ids=["dictionary", "attribute", "trailing axes", "squeezed", "double"],
)
def test_logits_in_any_wrapping_give_the_plain_models_maps(model, last):
    wrapped = load(last)
    assert wrapped.notes == ()
    for method in ("gradient", "gradcam", "occlusion", "deeplift"):
        found, expected = (ws.explain(one, picture(), method).values for one in (wrapped, model))
        np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=method)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (lambda z: (z, -z), "returns tuple, so it is unclear"),
        (lambda z: {"out": z, "aux": z}, "keys out, aux"),
        (lambda z: None, "NoneType"),
        (lambda z: z.argmax(1), "before any argmax"),
        (lambda z: z[:, :1], "has one output"),
        (lambda z: z[:, 0], "has one output"),
        (lambda z: z[..., None].expand(-1, -1, 4), "classification head"),
        (lambda z: z.mean(0), "classification head"),
        (nn.Softmax(1), "returns probabilities"),
        (lambda z: z.softmax(1), "returns probabilities"),
        (lambda z: z.softmax(1).half(), "returns probabilities"),
        (lambda z: z.softmax(1).bfloat16(), "returns probabilities"),
    ],
)
def test_an_output_that_would_be_misread_is_refused(last, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        load(last)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (lambda z: z.log_softmax(1), "log-probabilities"),
        (nn.Sigmoid(), "end in a sigmoid"),
        (torch.sigmoid, "end in a sigmoid"),
        (lambda z: functional.dropout(z, 0.5), "differently in two calls"),
        (lambda z: z - z.mean(0), "differently in two calls"),
    ],
)
def test_a_doubtful_output_is_noted_on_every_result(last, words):
    assert words in " ".join(ws.explain(load(last), picture(), "gradient").notes)


def test_logits_that_sum_to_one_by_design_are_accepted():
    assert load(lambda z: 0.2 + (z - z.mean(1, keepdim=True)) / 2).notes == ()


def test_a_model_that_mixes_its_batch_gets_one_picture_at_a_time():
    model = load(lambda z: z + z.mean(0))
    found, expected = (ws.explain(model, picture(), "occlusion", batch_size=size).values for size in (16, 1))
    np.testing.assert_array_equal(found, expected)


def test_a_non_finite_score_is_an_error():
    with pytest.raises(ws.WhyscopeError, match="non-finite"):
        ws.predict(load(lambda z: z / 0), picture())
