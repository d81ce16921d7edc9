import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from explainers.errors import WhyscopeError
from tests.datasets.helpers import grey_of, labels_of, png, reasons_of, write, write_files
from whyscope.inputs.datasets import open_data


def test_class_folders_account_for_every_file_but_litter(tmp_path):
    write(tmp_path, "dog/b.png", "Zebra/deep/er/a.PNG", "dog/a.png", "cover.png", ".git/x.png")
    write_files(tmp_path, {"dog/notes.txt": "", "dog/Thumbs.db": "", ".DS_Store": ""})
    (tmp_path / "cat").mkdir()
    data = open_data(tmp_path, name="Mine")
    assert (data.name, data.classes, len(data)) == ("Mine", ("Zebra", "dog"), 3)
    assert data.names == ("Zebra/deep/er/a.PNG", "dog/a.png", "dog/b.png")
    assert data.labels.tolist() == [0, 1, 1] and data.labels.dtype == np.int64
    assert [grey_of(data, index) for index in range(3)] == [1, 2, 0]
    assert reasons_of(data) == {
        "cat/": "an empty folder",
        "cover.png": "not in a class folder",
        "dog/notes.txt": "not a picture",
    }
    assert (data.held_out, data.region(0), data.has_regions, data.columns) == (None, None, False, {})


@pytest.mark.parametrize(
    ("folders", "classes"),
    [
        (["10", "2", "-1"], ("-1", "2", "10")),
        (["10", "2", "x"], ("10", "2", "x")),
        (["bus", "test", "train"], ("bus", "test", "train")),
        (["outer/inner/a", "outer/inner/b"], ("a", "b")),
        (["train/a", "train/b"], ("a", "b")),
    ],
)
def test_which_folders_are_classes(tmp_path, folders, classes):
    data = open_data(write(tmp_path, *(f"{folder}/x.png" for folder in folders)))
    assert data.classes == classes and data.held_out is None


def test_a_lone_folder_of_classes_beside_other_files(tmp_path):
    data = open_data(write(tmp_path, "cover.png", "images/a/1.png", "images/b/1.png"))
    assert labels_of(data) == {"images/a/1.png": "a", "images/b/1.png": "b"}


def test_split_folders(tmp_path):
    write(tmp_path, "train/cat/1.png", "train/cat/2.png", "train/dog/1.png", "Valid/Cat/1.png")
    data = open_data(write(tmp_path, "test/1.png", "extra/cat/1.png"))
    assert data.classes == ("cat", "dog")
    assert data.labels.tolist() == [0, 0, 0, 1] and data.held_out.tolist() == [True, False, False, False]
    assert set(reasons_of(data)) == {"test/1.png", "extra/cat/1.png"}
    assert "'Cat' and 'cat' are taken as spellings of one class, 'cat'." in data.notes


def test_a_split_with_nothing_labelled_to_hold_out_is_not_used(tmp_path):
    data = open_data(write(tmp_path, "train/a/1.png", "train/b/1.png", "test/1.png"))
    assert data.classes == ("a", "b") and data.held_out is None
    assert "own split is not used" in data.notes[-1]


@pytest.mark.parametrize(
    ("pictures", "message"),
    [
        ([], "no labelled pictures"),
        (["1.png", "2.png"], "1.png .not in a class folder"),
        (["cat/1.png", "2.png"], "only one class, 'cat'"),
    ],
)
def test_too_little_is_refused(tmp_path, pictures, message):
    with pytest.raises(WhyscopeError, match=message):
        open_data(write(tmp_path, *pictures))


@pytest.mark.parametrize("source", ["", None, "no/such/place", "a\0b", "x" * 5000])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(WhyscopeError, match=r"Give a folder|Check the path"):
        open_data(source)


def test_a_damaged_picture_fails_only_when_it_is_read(tmp_path):
    data = open_data(write_files(tmp_path, {"a/1.png": "text", "b/1.png": png(7)}))
    with pytest.raises(WhyscopeError, match=r"a/1\.png is not a picture"):
        data.photo(0)
    assert grey_of(data, 1) == 7


def test_only_links_to_pictures_are_followed(tmp_path):
    folder = write(tmp_path / "data", "a/1.png", "b/1.png")
    outside = write_files(tmp_path / "outside", {"x.png": png(9), "t.csv": "file,label\na/1.png,secret"})
    links = {"a/2.png": outside / "x.png", "a/up": folder, "c": outside, "t.csv": outside / "t.csv"}
    for name, target in (links | {"b/self.png": "self.png"}).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "b/pipe.png")
    data = open_data(folder)
    assert labels_of(data) == {"a/1.png": "a", "a/2.png": "a", "b/1.png": "b"} and grey_of(data, 1) == 9
    assert set(reasons_of(data)) == {"a/up", "c", "t.csv", "b/self.png", "b/pipe.png"}


def test_the_digest_follows_the_content_and_not_the_place(tmp_path):
    first = open_data(write(tmp_path / "one", "a/1.png", "b/1.png")).digest
    moved = (tmp_path / "one").rename(tmp_path / "two")
    assert open_data(moved).digest == first
    os.utime(moved / "a/1.png", (1, 1))
    assert open_data(moved).digest != first


def test_a_folder_with_a_samples_name(tmp_path, monkeypatch):
    write(tmp_path, "digits/a/1.png", "digits/b/1.png")
    monkeypatch.chdir(tmp_path)
    assert open_data("./digits").classes == open_data(Path("digits")).classes == ("a", "b")


def test_importing_is_light():
    check = "import sys, whyscope.inputs.datasets; assert not {'torch', 'streamlit'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=Path(__file__).parents[2])
