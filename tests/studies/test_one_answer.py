"""Which models can answer in a study."""

import numpy as np
import pytest
import torch
from torch import nn

import whyscope as ws
from explainers.engine.run import Run
from tests.studies import tiny_study
from whyscope.inputs.datasets import open_data
from whyscope.inputs.text_sets.generated import keywords
from whyscope.studies.preview import Preview

STUDY = tiny_study.study(
    stimuli={"model": "given"},
    conditions=[
        {"name": "coloured", "show": "map", "method": "occlusion"},
        {"name": "own", "show": "editor"},
    ],
)


def of_text(output):
    """Says positive where a text has "the", whatever its label."""

    def scores(texts):
        logits = np.array([[2.0 if "the" in text.split() else -2.0] for text in texts])
        return logits if output == "one_logit" else np.hstack([-logits, logits])

    return ws.load_model(scores, kind="text", output=output, labels=["negative", "positive"])


def test_a_model_of_text_with_one_logit_gives_one_answer():
    preview = Preview.of(STUDY, keywords(), of_text("one_logit"), Run())
    assert sorted(one.is_right for one in preview.frozen.stimuli) == [False, True]
    for stimulus in preview.frozen.stimuli:
        assert stimulus.answer == ("positive" if "the" in stimulus.words else "negative")
        assert stimulus.score == pytest.approx(1 / (1 + np.exp(-2)))
    assert "canvas" in preview.screen(STUDY, 1, "first")


def test_a_model_of_pictures_with_one_logit_gives_one_answer(pictures, tmp_path):
    for colour in ("green", "red"):
        (tmp_path / colour).mkdir()
        for path in (pictures / colour).glob("*"):
            (tmp_path / colour / path.name).write_bytes(path.read_bytes())
    head = nn.Linear(3, 1, bias=False)
    head.weight.data = torch.tensor([[20.0, -20.0, 0.0]])
    module = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)
    fields = {"input_size": 28, "mean": (0, 0, 0), "std": (1, 1, 1), "labels": ("green", "red")}
    model = ws.load_model(module, output="one_logit", backend="eager", **fields)
    stimuli = Preview.of(STUDY, open_data(tmp_path), model, Run()).frozen.stimuli
    assert sorted(one.is_right for one in stimuli) == [False, True]
    for stimulus in stimuli:
        scores = ws.predict(model, tmp_path / stimulus.name).scores
        assert stimulus.answer == model.labels[scores.argmax()]
        assert stimulus.score == pytest.approx(scores.max(), abs=1e-5)


@pytest.mark.parametrize(
    ("output", "words"), [("multi_label_logits", "each label alone"), ("regression", "gives quantities")]
)
def test_other_models_are_refused_for_their_own_reason(output, words):
    with pytest.raises(ws.WhyscopeError, match=rf"stimuli\.model: .*{words}"):
        Preview.of(STUDY, keywords(), of_text(output), Run())
