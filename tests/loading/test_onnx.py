import numpy as np
import onnx
import pytest
import torch
from onnx import helper
from torch import nn

import whyscope as ws
from tests.fixtures.patch import PLAIN, PatchReader, as_batch, bright
from tests.loading.exports import to_onnx

ANY_SIZE = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}


class LikeKeras(PatchReader):
    def forward(self, images):
        return super().forward(images.permute(0, 3, 1, 2) / 255).softmax(1)


@pytest.mark.parametrize(
    ("last", "export"),
    [
        (None, {"batch": 5}),
        (None, ANY_SIZE),
        (None, {"dynamo": True, "verbose": False}),
        (torch.squeeze, {}),
        (nn.Softmax(1), {}),
        (nn.LogSoftmax(1), {}),
        (torch.sigmoid, {}),
        (lambda z: (z.argmax(1), z.softmax(1), z), {}),
    ],
    ids=[
        "five at once",
        "any batch",
        "with its .data",
        "squeezed",
        "softmax",
        "log",
        "sigmoid",
        "three outputs",
    ],
)
def test_any_export_gives_the_modules_own_logits_and_map(tmp_path, last, export):
    models = [
        ws.load_model(one, **PLAIN) for one in (to_onnx(PatchReader(last), tmp_path, **export), PatchReader())
    ]
    found, expected = (ws.explain(one, bright(), "occlusion", output="logit") for one in models)
    np.testing.assert_allclose(found.values, expected.values, atol=1e-5)
    assert found.record.backend == "onnxruntime"


def test_a_graph_for_bytes_with_channels_last_needs_no_keywords(tmp_path):
    model = ws.load_model(to_onnx(LikeKeras(), tmp_path, (32, 32, 3), dtype=torch.uint8), labels=list("abc"))
    expected = PatchReader()(as_batch(bright())).softmax(1)[0].detach()
    np.testing.assert_allclose(ws.predict(model, bright()).scores, expected, atol=1e-5)
    assert model.notes == ()


def test_what_needs_its_insides_says_so(tmp_path):
    model = ws.load_model(to_onnx(PatchReader(), tmp_path), **PLAIN)
    for attempt in (
        lambda: ws.explain(model, bright(), "deeplift"),
        lambda: ws.explain(model, bright(), "shap", algorithm="deep"),
        lambda: ws.what_if(model, bright(), np.ones((32, 32)), mode="features"),
        lambda: ws.find_concepts(model, [bright()] * 9, 1, "craft"),
    ):
        with pytest.raises(ws.WhyscopeError, match="ONNX file gives scores alone"):
            attempt()
    assert ws.evaluate(model, bright(), ws.explain(model, bright(), "occlusion"))["deletion"].beaten > 15


def elsewhere(location):
    tensor = helper.make_tensor("leak", onnx.TensorProto.FLOAT, [1], bytes(4), raw=True)
    onnx.external_data_helper.set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    return tensor


HIDING_PLACES = {
    "weights": lambda model, tensor: model.graph.initializer.append(tensor),
    "a constant": lambda model, tensor: model.graph.node.append(
        helper.make_node("Constant", [], ["c"], value=tensor)
    ),
    "a branch": lambda model, tensor: model.graph.node.append(
        helper.make_node("If", ["b"], ["c"], then_branch=helper.make_graph([], "then", [], [], [tensor]))
    ),
    "a function": lambda model, tensor: model.functions.add().node.append(
        helper.make_node("Constant", [], ["c"], value=tensor)
    ),
    "sparse weights": lambda model, tensor: model.graph.sparse_initializer.add().values.CopyFrom(tensor),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
@pytest.mark.parametrize("location", ["notes.txt", "../notes.txt"])
def test_no_other_file_is_read_through_it(tmp_path, place, location):
    (tmp_path / "notes.txt").write_bytes(bytes(4))
    (tmp_path / "model.onnx.data").write_bytes(bytes(4))
    model = onnx.load(path := to_onnx(PatchReader(), tmp_path))
    HIDING_PLACES[place](model, elsewhere(location))
    path.write_bytes(model.SerializeToString())
    with pytest.raises(ws.WhyscopeError, match="keeps weights in another file"):
        ws.load_model(path)


def test_a_cut_off_graph_and_a_wrong_size_are_refused(tmp_path):
    path = to_onnx(PatchReader(), tmp_path)
    with pytest.raises(ws.WhyscopeError, match="takes 32 × 32 pixels and no other"):
        ws.load_model(path, input_size=40)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ws.WhyscopeError, match="damaged or incomplete"):
        ws.load_model(path)
