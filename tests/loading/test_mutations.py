"""However a file is damaged, the only error is Whyscope's own."""

import io
import json
import tomllib
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
import timm
import tomli_w
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import whyscope as ws
from tests.fixtures.tiny import picture
from tests.loading.test_label_files import FILES
from whyscope.charts.look import Look
from whyscope.formats import FORMATS
from whyscope.loading.label_files import decode_labels
from whyscope.reproduce import python_for
from whyscope.store import result_file

FIXTURES = Path(__file__).parents[1] / "fixtures"
CARD = """format_version = 2
library = "timm"
architecture = "test_resnet"
weights = "best.pt"
input_size = [32, 32]
crop_fraction = 0.9
squeeze = false
channel_order = "bgr"
mean = [0.5, 0.4, 0.3]
std = [0.2, 0.2, 0.2]
output = "logits"
labels = ["a", "b", "c"]
guessed = ["mean"]
[arguments]
channels = [8, 8, 8, 8]
"""

plain = (
    st.booleans()
    | st.integers(-3, 70)
    | st.sampled_from([2**40, 1e300, -0.5, 0.5, "", "a\0", "../x", "x" * 300])
    | st.text(max_size=5)
)
values = st.recursive(
    plain,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = min(start + draw(st.sampled_from([0, 1, 1, 5, 10**9])), len(data))
        data = (
            data[:start]
            + draw(st.binary(max_size=3) | st.sampled_from([b"\n", b'"', b",", b"9", data[:start]]))
            + data[end:]
        )
    return data


@st.composite
def changed(draw, tree, leaves):
    """One entry, at any depth, is dropped or replaced."""
    key = draw(st.sampled_from(sorted(tree)))
    if isinstance(tree[key], dict) and tree[key] and draw(st.booleans()):
        return tree | {key: draw(changed(tree[key], leaves))}
    rest = {name: one for name, one in tree.items() if name != key}
    return rest | {key: draw(leaves)} if draw(st.integers(0, 5)) else rest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    torch.save(
        timm.create_model("test_resnet", num_classes=3, channels=[8] * 4).state_dict(), folder / "best.pt"
    )
    (folder / "a.toml").write_text(CARD)
    assert ws.load_model(folder / "a.toml").labels == ("a", "b", "c")
    return folder


@settings(max_examples=200)
@given(
    damaged(CARD.encode())
    | changed(tomllib.loads(CARD), values).map(lambda card: tomli_w.dumps(card).encode())
)
def test_a_mutated_card(folder, data):
    (folder / "a.toml").write_bytes(data)
    with suppress(ws.WhyscopeError):
        assert ws.predict(ws.load_model(folder / "a.toml"), picture()).scores.shape == (3,)


@settings(max_examples=400)
@given(st.sampled_from(sorted(FILES)), st.data())
def test_a_mutated_label_file(name, data):
    with suppress(ws.WhyscopeError):
        labels = decode_labels(
            data.draw(damaged(FILES[name].encode()) | values.map(lambda one: json.dumps(one).encode())), name
        )
        assert labels and all(label.strip().encode() for label in labels)


@settings(max_examples=250)
@given(st.sampled_from(["result-v1.whyscope", "edit-v1.whyscope", "result-v1-whole.whyscope"]), st.data())
def test_a_mutated_result(name, data):
    whole = (FIXTURES / name).read_bytes()
    with zipfile.ZipFile(io.BytesIO(whole)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        chosen = data.draw(st.sampled_from([None, "result.json", *old.namelist()]))
        for member in old.namelist():
            contents = old.read(member)
            if member == chosen and member.endswith(".json") and data.draw(st.integers(0, 4)):
                contents = json.dumps(data.draw(changed(json.loads(contents), values | st.none())))
            elif member == chosen:
                contents = data.draw(damaged(contents[:200])) + contents[200:]
            new.writestr(member, contents)
    with suppress(ws.WhyscopeError):
        result = result_file.decode(
            io.BytesIO(buffer.getvalue() if chosen else data.draw(damaged(whole))), name
        )
        assert FORMATS[".png"].render(result, Look()).startswith(b"\x89PNG") and python_for(result)
