import pytest

import whyscope as ws
from tests.fixtures.tiny import FIELDS, net
from whyscope.loading.label_files import decode_labels, read_labels

LABELS = ("wren", "crow, carrion", "émeu")

FILES = {
    "lines.txt": "wren\ncrow, carrion\némeu\n\n",
    "numbered.txt": "0 wren\n1 crow, carrion\n2 émeu",
    "from one.txt": "1. wren\n3. émeu\n2. crow, carrion",
    "colons.names": "0: wren\n1: crow, carrion\n2: émeu",
    "synsets.txt": "n01 wren".replace("n01", "n00000001") + "\nn00000002 crow, carrion\nn00000003 émeu",
    "column.csv": 'Class name\nwren\n"crow, carrion"\némeu',
    "bare.csv": 'wren\n"crow, carrion"\némeu',
    "indexed.csv": 'label,index\némeu,2\nwren,0\n"crow, carrion",1',
    "by pandas.csv": ',species\n0,wren\n1,"crow, carrion"\n2,émeu',
    "headless.CSV": "0;wren\n1;crow, carrion\n2;émeu",
    "titled.csv": "Our birds;;\n\nid;code;name\n1;W;wren\n2;C;crow, carrion\n3;E;émeu",
    "printed.txt": "{0: 'wren',\n 1: 'crow, carrion',\n 2: 'émeu'}",
    "counted.csv": 'label,count\nwren,30\n"crow, carrion",7\némeu,9',
    "list.json": '["wren", "crow, carrion", "émeu"]',
    "by number.json": '{"2": "émeu", "0": "wren", "1": "crow, carrion"}',
    "by name.txt": '{"émeu": 2, "wren": 0, "crow, carrion": 1}',
    "keras.json": '{"0": ["a", "wren"], "1": ["b", "crow, carrion"], "2": ["c", "émeu"]}',
    "config.json": '{"size": 3, "id2label": {"0": "wren", "1": "crow, carrion", "2": "émeu"}}',
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_labels_as_people_keep_them(name, encoding, ending):
    assert decode_labels(FILES[name].replace("\n", ending).encode(encoding), name) == LABELS


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("cat, dog", ("cat", "dog")),
        ("3 stars\n2 stars\n1 star", ("3 stars", "2 stars", "1 star")),
        ("1 wheel\n2 wheels", ("1 wheel", "2 wheels")),
        ("2\n10\n1", ("2", "10", "1")),
        ("20 km\n30 km", ("20 km", "30 km")),
    ],
)
def test_numbers_in_names_are_no_indices(text, labels):
    assert decode_labels(text.encode(), "a.txt") == labels


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.txt", "0 a\n2 b", "no class 1"),
        ("a.txt", "0 a\n1 b\n1 c", "1 twice"),
        ("a.txt", " \n", "no labels"),
        ("a.csv", "index,label\n", "no labels"),
        ("a.json", '{"0": "a", "0": "b"}', "twice"),
        ("a.json", '["a", null]', "Label 2"),
        ("a.json", "{0: a}", "not valid JSON"),
        ("a.csv", "label,count\ncat,2\ndog,3\neel,1", "unclear whether the numbers"),
        ("a.json", "3", "neither a list"),
        ("a.csv", "a,b\nc,d", "unclear which column"),
        ("a.csv", "index,label\n0,a\n1,\n", "Label 2"),
    ],
)
def test_what_is_unclear_is_refused(name, text, words):
    with pytest.raises(ws.WhyscopeError, match=words):
        decode_labels(text.encode(), name)


def test_folders_are_in_the_order_that_training_gave_them(tmp_path):
    for name in ("2", "10", "Zebra", "ant", ".cache"):
        (tmp_path / "train" / name).mkdir(parents=True)
    (tmp_path / "val").mkdir()
    assert read_labels(tmp_path) == read_labels(tmp_path / "train") == ("10", "2", "Zebra", "ant")
    assert ws.load_model(net(classes=4), labels=str(tmp_path), **FIELDS).labels[0] == "10"
    with pytest.raises(ws.WhyscopeError, match="5 outputs, but 4 labels"):
        ws.load_model(net(), labels=tmp_path, **FIELDS)
