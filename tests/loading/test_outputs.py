from collections import namedtuple

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import whyscope as ws
from explainers.engine.run import Run
from tests.fixtures.patch import PLAIN, PatchReader, as_batch, bright, finds_the_patch
from tests.fixtures.tiny import FIELDS, LABELS, net, picture
from whyscope.charts import captions
from whyscope.charts.look import Look, shade

Named = namedtuple("Named", ["hidden", "logits"])


class Ending(nn.Module):
    def __init__(self, last, classes=5):
        super().__init__()
        self.body, self.last = net(classes=classes), last

    def forward(self, images):
        return self.last(self.body(images))


def load(last, **more):
    return ws.load_model(Ending(last), device="cpu", **{"labels": LABELS, **FIELDS, **more})


def both(chance):
    return torch.cat([1 - chance.view(1), chance.view(1)])


def by_hand(z):
    return z.exp() / z.exp().sum(1, keepdim=True)


# What the model ends in, the keywords, the kind that it is taken for, and its scores from a direct call.
KINDS = {
    "logits": (None, {}, "logits", lambda out: out.softmax(1)),
    "softmax": (nn.Softmax(1), {}, "probabilities", lambda out: out),
    "softmax by hand": (by_hand, {}, "probabilities", lambda out: out),
    "log-softmax": (lambda z: functional.log_softmax(z, 1), {}, "log_probabilities", torch.exp),
    "one logit": (lambda z: z[:, 1], {}, "one_logit", lambda out: both(out.sigmoid())),
    "one sigmoid": (lambda z: z[:, 1:2].sigmoid().squeeze(1), {}, "one_probability", both),
    "multi-label": (None, {"output": "multi_label_logits"}, "multi_label_logits", torch.sigmoid),
    "sigmoids": (torch.sigmoid, {}, "multi_label_probabilities", lambda out: out),
    "quantities": (lambda z: 10 * z, {"output": "regression"}, "regression", lambda out: out),
    "an age": (lambda z: 40 + z[:, 1:2], {}, "regression", lambda out: out),
    "tuple": (lambda z: (z[..., None].expand(-1, -1, 4), z), {}, "logits", lambda out: out[1].softmax(1)),
    "with its softmax": (lambda z: [z.softmax(1), z], {}, "logits", lambda out: out[0]),
    "by its labels": (
        lambda z: (z.repeat(1, 2), z),
        {"labels": list("abc")},
        "logits",
        lambda out: out[1].softmax(1),
    ),
    "by position": (lambda z: (-z, z), {"output_key": 1}, "logits", lambda out: out[1].softmax(1)),
    "by key": (
        lambda z: {"a": -z, "b": z.softmax(1)},
        {"output_key": "b"},
        "probabilities",
        lambda out: out["b"],
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_output_gives_the_models_own_scores_and_rise_finds_its_patch(name):
    last, keywords, kind, scores = KINDS[name]
    model = ws.load_model(module := PatchReader(last), device="cpu", **PLAIN, **keywords)
    expected = scores(module(as_batch(bright()))).detach().flatten()
    assert model.network.output == kind
    np.testing.assert_allclose(ws.predict(model, bright()).scores, expected, atol=1e-4)
    assert finds_the_patch(model, bright(), min(len(expected) - 1, 1))


@pytest.mark.parametrize(
    "last",
    [
        lambda z: {"hidden": -z, "logits": z},
        lambda z: Named(-z, z),
        lambda z: z[..., None, None],
        lambda z: z.squeeze(),
        lambda z: z.double(),
        nn.Softmax(1),
        lambda z: z.log_softmax(1),
        torch.sigmoid,
    ],
    ids=[
        "dictionary",
        "attribute",
        "trailing axes",
        "squeezed",
        "double",
        "softmax",
        "log-softmax",
        "sigmoid",
    ],
)
def test_logits_in_any_wrapping_give_the_plain_models_maps(model, last):
    wrapped = load(last)
    assert wrapped.notes == ()
    for method, options in (
        ("gradient", {}),
        ("gradcam", {}),
        ("occlusion", {"output": "logit"}),
        ("deeplift", {}),
    ):
        found, expected = (ws.explain(one, picture(), method, **options).values for one in (wrapped, model))
        np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=method)


def test_a_model_with_its_softmax_left_out_compiles():
    wide = nn.Sequential(nn.Flatten(), nn.Linear(3 * 32 * 32, 70), nn.Softmax(1))
    assert ws.load_model(wide, device="cpu", **FIELDS).compile(Run()).name == "onnxruntime"


def test_a_gate_as_wide_as_the_output_is_not_taken_for_its_last_sigmoid():
    module = PatchReader(lambda z: (z * z.sigmoid()).sigmoid())
    model = ws.load_model(module, **PLAIN)
    np.testing.assert_allclose(
        ws.predict(model, bright()).scores, module(as_batch(bright())).detach()[0], atol=1e-5
    )
    assert "log-odds stand in" in " ".join(model.notes)


def test_saturation_is_undone_where_it_can_be_and_else_warned_of():
    plain, peeled, stuck = (
        ws.explain(ws.load_model(PatchReader(last), **PLAIN), bright(), "gradient", target=1)
        for last in (lambda z: 9 * z, lambda z: (9 * z).softmax(1), lambda z: by_hand(9 * z))
    )
    np.testing.assert_allclose(peeled.values, plain.values)
    assert ["saturated" in " ".join(one.notes) for one in (plain, peeled, stuck)] == [False, False, True]


def test_the_negative_class_of_one_logit_is_the_negated_logit():
    model = ws.load_model(Ending(lambda z: z, 1), labels=["ill"], **FIELDS)
    assert model.labels == ("not ill", "ill") and "one output is read as the logit" in model.notes[0]
    no, yes = (ws.explain(model, picture(), "deeplift", target=label) for label in model.labels)
    np.testing.assert_allclose(no.values, -yes.values)
    assert no.base_value == -yes.base_value != 0 and sum(
        no.probabilities + yes.probabilities
    ) == pytest.approx(1)
    assert ws.load_model(Ending(lambda z: z, 1), labels=["well", "ill"], **FIELDS).notes == ()


def test_a_label_of_a_multi_label_model_owes_nothing_to_the_others():
    model = ws.load_model(PatchReader(), output="multi_label_logits", **PLAIN)
    keep, own = np.zeros((32, 32)), ws.predict(model, bright()).scores
    assert own.sum() > 1.5
    np.testing.assert_allclose(
        ws.what_if(model, bright(), keep).scores, torch.tensor([0.1, -3, -0.4]).sigmoid(), atol=1e-6
    )
    for method in ("rise", "occlusion", "lime"):
        assert np.ptp(ws.explain(model, bright(), method, target=0, output="probability").values) < 1e-6
    assert ws.evaluate(model, bright(), np.eye(32), target=0)["deletion"].value == pytest.approx(own[0])


def test_a_regression_is_explained_and_judged_in_its_own_unit():
    model = ws.load_model(
        PatchReader(lambda z: 40 + 10 * z[:, 1]), labels=["age"], output="regression", **PLAIN
    )
    (age,), result = ws.predict(model, bright()).scores, ws.explain(model, bright(), "deeplift")
    assert (result.output, result.base_value, result.probabilities) == ("value", pytest.approx(10), ())
    assert result.values.sum() == pytest.approx(age - 10, rel=1e-4) and "logit" not in result.meaning
    assert captions.facts(result)[0] == ("Quantity", f"age ({age:.4g})")
    assert captions.legend(result, shade(result, Look()), Look()).high_words == "Raises age"
    score = ws.evaluate(model, bright(), result)["deletion"]
    assert (score.curve[0], score.curve[-1], score.verdict) == (
        pytest.approx(age),
        pytest.approx(10),
        "better",
    )
    assert repr(ws.what_if(model, bright(), np.zeros((32, 32)))) == f"<WhatIf age {age:.4g} → 10>"
    for attempt in (
        lambda: ws.roar("digits", ["gradient"], model=model),
        lambda: ws.find_concepts(model, [bright()] * 9, 0, "craft"),
    ):
        with pytest.raises(ws.WhyscopeError, match="needs a classifier"):
            attempt()


def test_the_class_stays_fixed_where_removal_changes_the_answer():
    model = ws.load_model(PatchReader(), **PLAIN)
    assert ws.what_if(model, bright(), np.zeros((32, 32))).top(1)[0][0] == 0
    result = ws.explain(model, bright(), "rise")
    assert (result.target, result.labels) == (1, ("class 1",))
    assert result.base_value == pytest.approx(float(torch.tensor([0.1, -3, -0.4]).softmax(0)[1]))


@pytest.mark.parametrize(
    ("last", "keywords", "words"),
    [
        (lambda z: (z, -z), {}, r"0 \(5 a picture\), 1 \(5 a picture\). Set output_key"),
        (lambda z: {"out": z, "aux": -z}, {"output_key": "x"}, "out .*aux .*Set output_key"),
        (lambda z: z, {"output_key": 0}, "leave output_key out"),
        (lambda z: 100 * z.softmax(1), {}, "percentages"),
        (lambda z: None, {}, "NoneType"),
        (lambda z: z.argmax(1), {}, "before any argmax"),
        (lambda z: z[:, 0], {}, "has 1 output, but 5 labels"),
        (lambda z: z[:, :4], {}, "has 4 outputs, but 5 labels"),
        (lambda z: z[..., None].expand(-1, -1, 4), {}, "classification head"),
        (lambda z: z.mean(0), {}, "classification head"),
        (lambda z: z - 5, {"output": "probabilities"}, "cannot be probabilities: its outputs run from"),
        (torch.sigmoid, {"output": "probabilities"}, "would not add up to 1"),
        (lambda z: z, {"output": "one_logit"}, "it has 5 outputs"),
    ],
)
def test_an_output_that_would_be_misread_is_refused(last, keywords, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        load(last, **keywords)


@pytest.mark.parametrize(
    ("last", "keywords", "words"),
    [
        (nn.Softmax(1), {"output": "logits"}, "looks like probabilities"),
        (lambda z: functional.dropout(z, 0.5), {}, "differently in two calls"),
        (lambda z: z - z.mean(0), {}, "differently in two calls"),
    ],
)
def test_a_doubtful_output_is_noted_on_every_result(last, keywords, words):
    assert words in " ".join(ws.explain(load(last, **keywords), picture(), "gradient").notes)


@pytest.mark.parametrize("dtype", [torch.half, torch.bfloat16])
def test_probabilities_in_half_precision_are_known_as_such(dtype):
    assert load(lambda z: z.softmax(1).to(dtype)).network.output == "probabilities"


def test_logits_that_happen_to_lie_between_0_and_1_are_not_taken_for_a_sigmoids():
    model = load(lambda z: 0.5 + z.tanh() / 9)
    assert model.network.output == "logits" and "stay between 0 and 1" in model.notes[0]
    assert load(lambda z: 1 / (1 + (-9 * z).exp())).network.output == "multi_label_probabilities"


def test_logits_that_sum_to_one_by_design_are_accepted():
    assert load(lambda z: 0.2 + (z - z.mean(1, keepdim=True)) / 2).network.output == "logits"


def test_a_model_that_mixes_its_batch_gets_one_picture_at_a_time():
    model = load(lambda z: z + z.mean(0))
    found, expected = (ws.explain(model, picture(), "occlusion", batch_size=size).values for size in (16, 1))
    np.testing.assert_array_equal(found, expected)


def test_a_non_finite_score_is_an_error():
    with pytest.raises(ws.WhyscopeError, match="non-finite"):
        ws.predict(load(lambda z: z / 0), picture())
