from pathlib import Path

import pytest

from explainers.errors import WhyscopeError
from tests.fixtures.tiny import write_card
from whyscope.inputs.preprocessing import Preprocessing
from whyscope.loading.card_file import decode_card, encode_card, read_card
from whyscope.loading.catalogue import DEFAULT_MODEL, catalogue
from whyscope.loading.feeding import preprocessing_of
from whyscope.loading.sources import locate

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "card-v1.toml"


def test_a_version_1_card_opens():
    card = read_card(VERSION_1)
    assert preprocessing_of(card) == Preprocessing(
        (64, 48), (0.5, 0.4, 0.3), (0.2, 0.25, 0.3), 0.875, "bicubic"
    )
    assert (card.name, card.title, card.repository) == ("tiny", "Tiny ResNet", "tests/tiny")
    assert card.labels == ("café", "crèche", "tabby, tabby cat")


def test_a_version_2_card_opens_and_is_written_as_it_was():
    path = VERSION_1.with_name("card-v2.toml")
    card = read_card(path)
    assert preprocessing_of(card) == Preprocessing(
        (64, 48), (0.3, 0.4, 0.5), (0.3, 0.25, 0.2), 0.875, "bicubic", "torchvision", True, "bgr"
    )
    assert (card.weights, card.architecture, card.arguments) == (
        "run/best.ckpt",
        "googlenet",
        {"transform_input": True},
    )
    assert (card.output, card.output_key, card.guessed) == ("multi_label_logits", "0", ("input_size",))
    assert encode_card(card) == path.read_text("utf-8")


def test_any_text_in_a_card_stays_text():
    card = read_card(VERSION_1).model_copy(
        update={"title": '"\nfactory = "x.py:f', "labels": ("a\\", "[\n    b,\n]")}
    )
    again = decode_card(encode_card(card).encode(), "a.toml")
    assert (again.title, again.labels, again.factory) == (card.title, card.labels, None)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_card_reads_the_same_from_any_editor(tmp_path, encoding, ending):
    path = tmp_path / "card.toml"
    path.write_bytes(VERSION_1.read_text("utf-8").replace("\n", ending).encode(encoding))
    assert read_card(path) == read_card(VERSION_1)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"library": "Transformers "}, {"library": "transformers"}),
        ({"interpolation": "BICUBIC"}, {"interpolation": "bicubic"}),
        ({"labels": "ImageNet-1K"}, {"labels": "imagenet-1k"}),
        ({"input_size": "224", "crop_fraction": "0.875"}, {"input_size": 224, "crop_fraction": 0.875}),
        ({"mean": ["0.5", "0", 1]}, {"mean": [0.5, 0, 1]}),
    ],
)
def test_a_value_with_one_reading_is_understood(tmp_path, typed, meant):
    path = tmp_path / "card.toml"
    assert read_card(write_card(path, **typed)) == read_card(write_card(path, **meant))


def test_labels_are_kept_as_typed(tmp_path):
    assert read_card(write_card(tmp_path / "a.toml", labels=["007", "Rose"])).labels == ("007", "Rose")


@pytest.mark.parametrize("absent", [None, ""])
def test_a_card_without_a_name_takes_its_files(tmp_path, absent):
    card = read_card(write_card(tmp_path / "birds.toml", name=absent, title=absent))
    assert (card.name, card.title, card.crop_fraction) == ("birds", "birds", None)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"mean": None}, "'mean' is missing"),
        ({"format_version": None}, "'format_version' is missing"),
        ({"format_version": 3}, "Upgrade Whyscope"),
        ({"input_sise": 3}, "did you mean 'input_size'"),
        ({"colour": 3}, "the fields are"),
        ({"input_size": [3, 224, 224]}, r"\(height, width\)"),
        ({"format_version": "3"}, "Upgrade Whyscope"),
        ({"input_size": "224x224"}, "whole number"),
        ({"mean": "0,485"}, "'mean' is '0,485'"),
        ({"input_size": 0}, "from 1 to 4096"),
        ({"input_size": True}, "whole number"),
        ({"mean": [123.7, 116.3, 103.5]}, "divide a mean"),
        ({"std": [58, 57, 57]}, "divide a deviation"),
        ({"std": [0, 1, 1]}, "above 0"),
        ({"mean": [0.5]}, "mean has 1 numbers and std has 3"),
        ({"crop_fraction": 87.5}, "'crop_fraction' is 87.5"),
        ({"interpolation": "cubic"}, "'bicubic'"),
        ({"labels": "labels.txt"}, "list of names"),
        ({"labels": ["a", " "]}, "none of them blank"),
        ({"library": "keras"}, "'timm', 'transformers' or 'torchvision'"),
        ({"repository": None}, "give repository, weights or factory"),
        ({"weights": "a.pt"}, "repository and weights exclude each other"),
        *(
            ({"repository": None, "weights": path}, "own folder")
            for path in ("../a", "/a", "C:\\a", "~/a", "a/../../b")
        ),
        ({"repository": None, "factory": "../x.py:build"}, "own folder"),
        ({"repository": None, "factory": "build"}, "network.py:build"),
        ({"output": "softmax"}, "'probabilities'"),
        ({"repository": "../../x"}, "Hugging Face id"),
        ({"revision": "../x"}, "'revision'.*branch, tag or commit"),
        ({"weights_sha256": "abc"}, "'weights_sha256'.*64 hexadecimal digits"),
    ],
)
def test_a_wrong_field_is_named_with_its_remedy(tmp_path, fields, words):
    with pytest.raises(WhyscopeError, match=f"bad.toml.*{words}"):
        read_card(write_card(tmp_path / "bad.toml", **fields))


@pytest.mark.parametrize(("library", "like"), [("timm", "torchvision"), ("transformers", "transformers")])
def test_a_card_resizes_like_its_library_unless_it_says_otherwise(tmp_path, library, like):
    assert read_card(write_card(tmp_path / "a.toml", library=library)).resize_like == like


def test_a_checksum_may_be_in_capitals_as_powershell_prints_it(tmp_path):
    assert read_card(write_card(tmp_path / "a.toml", weights_sha256="AB" * 32)).weights_sha256 == "ab" * 32


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"format_version = 1\nmean = [0,5", "not valid TOML"),
        ('title = "café"'.encode("cp1252"), "not UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"#" * 5_000_001, "over 5 MB"),
        (b" \n", "is empty"),
        (b"```toml\nformat_version = 1\n```", "Mend that line: '```toml'"),
        ("format_version =\xa01".encode(), "Replace the no-break space"),
        ("a = 1\nlibrary = “timm”".encode(), "line 2.*Replace the left double quotation mark"),
    ],
    ids=["syntax", "encoding", "nesting", "size", "empty", "fence", "no-break space", "curly quotes"],
)
def test_a_file_that_is_no_card_is_refused(tmp_path, data, words):
    (tmp_path / "bad.toml").write_bytes(data)
    with pytest.raises(WhyscopeError, match=words):
        read_card(tmp_path / "bad.toml")


def test_the_catalogue_starts_with_the_default_and_pins_every_models_weights():
    cards = catalogue()
    assert next(iter(cards)) == DEFAULT_MODEL
    assert len(cards) >= 4
    assert all(
        card.weights_sha256 and card.description and card.download_megabytes for card in cards.values()
    )


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("resnet19", f"no model or file.*{DEFAULT_MODEL}"),
        ("best.ckpt", "no file or folder best.ckpt"),
        ("missing.toml", "Cannot read the card"),
        ("a\0.toml", "Cannot read the card"),
        (len, "Cannot load a model from builtin"),
    ],
)
def test_an_unknown_source_says_what_can_be_loaded(source, words):
    with pytest.raises(WhyscopeError, match=words):
        locate(source)
