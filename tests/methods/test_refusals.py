"""Bad options and models that a method does not fit: each error names the cause and a way on."""

import math

import pytest
from torch import nn

import whyscope as ws
from explainers.declare.method import methods
from tests.methods.helpers import Formula, TinyNet, assert_same_map, load, picture, seeded, tiny_net

EVERY_OPTION = [
    pytest.param(name, spec, id=f"{name}-{spec.name}")
    for name, method in methods().items()
    for spec in method.options.specs()
]


@pytest.fixture(scope="module")
def model():
    return load(tiny_net())


def switching_on(spec):
    return {spec.only_with[0]: spec.only_with[1][0]} if spec.only_with else {}


@pytest.mark.parametrize(("name", "spec"), EVERY_OPTION)
def test_a_bad_value_is_named_with_what_would_do(model, name, spec):
    bad = [None, math.nan, {"a": 1}]
    if spec.kind in ("int", "float"):
        bad += [spec.low - 1, spec.high + 1, True, "many"]
    bad += {"int": [spec.high and spec.high - 0.5], "choice": ["other"], "baseline": ["grey"]}.get(
        spec.kind, []
    )
    bad += [[], ["mean", "grey"]] if spec.kind == "baselines" else []
    for value in bad:
        with pytest.raises(ws.WhyscopeError, match=f"option {spec.name} of {name} must be {spec.accepts}"):
            ws.explain(model, picture(), name, **switching_on(spec), **{spec.name: value})


@pytest.mark.parametrize(("name", "spec"), [case for case in EVERY_OPTION if case.values[1].low is not None])
def test_the_lowest_value_of_each_option_gives_a_map_or_says_what_to_raise(model, name, spec):
    try:
        result = ws.explain(model, picture(), name, **switching_on(spec), **{spec.name: spec.low})
    except ws.WhyscopeError as error:
        assert f"Raise {spec.name}" in str(error)
    else:
        assert result.complete


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("grad_cam", {}, "no method 'grad_cam'. Did you mean gradcam?"),
        ("lime", {"sample": 100}, "no option 'sample'. Did you mean samples?"),
        ("edges", {"steps": 3}, "It has no options"),
        ("shap", {"superpixels": 9}, "no effect with algorithm=auto.*set algorithm to kernel"),
        (
            "shap",
            {"algorithm": "kernel", "evaluations": 20},
            r"needs at least \d+ .*not 20. Raise evaluations",
        ),
        ("neuron", {"channel": 5}, "channels 0 to 4, not 5"),
    ],
)
def test_other_bad_requests(model, name, options, message):
    with pytest.raises(ws.WhyscopeError, match=message):
        ws.explain(model, picture(), name, **options)


def dense():
    return nn.Sequential(nn.Flatten(), nn.Linear(3 * 16 * 24, 2))


class MixesItsBatch(TinyNet):
    def forward(self, x):
        return super().forward(x - x.mean())


@pytest.mark.parametrize(
    ("build", "name", "options", "reason"),
    [
        (dense, "gradcam", {}, "none of its layers keeps a grid"),
        (dense, "guided_backprop", {}, "it has no ReLU"),
        (dense, "deeplift", {"rule": "reveal_cancel"}, "the rule RevealCancel is not defined"),
        (
            lambda: Formula(lambda x: x.flatten(1).cumprod(1)[:, 3]),
            "deeplift",
            {},
            "no DeepLIFT rule.*cumprod",
        ),
        (MixesItsBatch, "layer", {}, "depend on the rest of the batch"),
        (MixesItsBatch, "neuron", {}, "depend on the rest of the batch"),
    ],
)
def test_a_method_that_does_not_fit_says_why_and_what_does(build, name, options, reason):
    with pytest.raises(ws.WhyscopeError, match=f"does not fit .*{reason}.*need only its scores.*occlusion"):
        ws.explain(load(seeded(build)), picture(), name, **options)


@pytest.mark.parametrize("name", ["occlusion", "integrated_gradients"])
def test_a_model_that_mixes_its_batch_is_given_one_picture_at_a_time(name):
    model = load(seeded(MixesItsBatch))
    alone, batched = (ws.explain(model, picture(), name, batch_size=size).values for size in (1, 16))
    assert_same_map(batched, alone)


def test_a_model_that_keeps_its_activations_fits_every_kind_of_method_in_turn():
    class Keeps(TinyNet):
        def forward(self, x):
            self.last = super().forward(x)
            return self.last

    keeping, plain = load(seeded(Keeps)), load(seeded(TinyNet))
    for name in ("gradient", "gradcam", "deeplift"):
        assert_same_map(
            ws.explain(keeping, picture(), name).values, ws.explain(plain, picture(), name).values
        )


def test_deeplift_on_very_many_classes_makes_no_table_of_class_by_class():
    """That table would take 4 TB."""
    model = load(Formula(lambda x: x.mean((1, 2, 3))))
    wide = load(nn.Sequential(model.engine.module, nn.ConstantPad1d((0, 10**6), 0.0)))
    expected = ws.explain(model, picture(), "deeplift", target=0).values
    assert_same_map(ws.explain(wide, picture(), "deeplift", target=0).values, expected)
