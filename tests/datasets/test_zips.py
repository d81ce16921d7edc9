import stat
import struct
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from explainers.errors import WhyscopeError
from tests.datasets.helpers import grey_of, labels_of, png, write_files, write_zip
from whyscope.inputs import images
from whyscope.inputs.datasets import archive, open_data

TWO = {"a/1.png": png(1), "b/1.png": png(2)}


def patch_first_entry(path, offset, layout, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, data.index(b"PK\1\2") + offset, value)
    path.write_bytes(data)


def test_a_zip_gives_what_its_folder_gives(tmp_path):
    files = {"dog/2.png": png(2), "dog/1.png": png(1), "café/1.png": png(3), "read.me": b""}
    folder = open_data(write_files(tmp_path / "pets", files))
    members = {f"pets/{name}".replace("é", "e\u0301"): content for name, content in files.items()}
    members |= {"__MACOSX/pets/._1.png": b"", "pets/": b"", "pets/dog/": b""}
    zipped = open_data(write_zip(tmp_path / "upload", members), name="pets.zip")
    assert zipped.name == "pets.zip" and zipped.names == ("café/1.png", "dog/1.png", "dog/2.png")
    assert (labels_of(zipped), zipped.skipped) == (labels_of(folder), folder.skipped)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda index: grey_of(zipped, index % 3), range(60))) == [3, 1, 2] * 20


def test_names_as_windows_and_macos_write_them(tmp_path):
    path = write_zip(tmp_path / "z", {"a\\1.png": png(), "cafXX/1.png": png()})
    path.write_bytes(path.read_bytes().replace(b"XX/", "é/".encode()))
    assert labels_of(open_data(path)) == {"a/1.png": "a", "café/1.png": "café"}


def test_a_table_in_a_zip(tmp_path):
    table = "file,label\nset/a/1.png,x\n../b/1.png,y"
    members = {f"set/{name}": content for name, content in (TWO | {"notes/t.csv": table}).items()}
    assert labels_of(open_data(write_zip(tmp_path / "z", members))) == {"a/1.png": "x", "b/1.png": "y"}


def test_the_digest_follows_the_checksums(tmp_path):
    changed = TWO | {"a/1.png": png(5)}
    one, same, other = (
        open_data(write_zip(tmp_path / str(index), files)).digest
        for index, files in enumerate((TWO, TWO, changed))
    )
    assert one == same != other


@pytest.mark.parametrize("name", ["../x.png", "a/../../x.png", "/x.png", "C:\\x.png", "..\\x.png"])
def test_unsafe_paths_are_refused(tmp_path, name):
    with pytest.raises(WhyscopeError, match="unsafe path"):
        open_data(write_zip(tmp_path / "z", TWO | {name: png()}))


@pytest.mark.parametrize(
    ("offset", "layout", "value", "message"),
    [
        (8, "<H", 1, "encrypted"),
        (10, "<H", zipfile.ZIP_BZIP2, "unusual compression"),
        (38, "<I", (stat.S_IFLNK | 0o777) << 16, "holds a link"),
    ],
)
def test_unsafe_members_are_refused(tmp_path, offset, layout, value, message):
    patch_first_entry(write_zip(tmp_path / "z", TWO), offset, layout, value)
    with pytest.raises(WhyscopeError, match=message):
        open_data(tmp_path / "z")


def test_a_name_twice_is_refused(tmp_path):
    with pytest.raises(WhyscopeError, match=r"'a/1\.png' twice"):
        open_data(write_zip(tmp_path / "z", TWO | {"./a/1.png": png()}))


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_FILES", "limit of 1 files"), ("MAX_UNPACKED_BYTES", "GB")]
)
def test_limits(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(archive, limit, 1)
    with pytest.raises(WhyscopeError, match=message):
        open_data(write_zip(tmp_path / "z", TWO))


def test_a_member_that_hides_its_size_is_unreadable(tmp_path):
    path = write_zip(tmp_path / "z", TWO | {"a/1.png": png(1) + bytes(1_000_000)})
    patch_first_entry(path, 16, "<I", zlib.crc32(png(1)))
    patch_first_entry(path, 24, "<I", len(png(1)))
    data = open_data(path)
    with pytest.raises(WhyscopeError, match="does not unpack to what the zip states"):
        data.photo(0)
    assert grey_of(data, 1) == 2


def test_a_member_past_the_picture_limit_is_unreadable(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 10)
    with pytest.raises(WhyscopeError, match="larger than the limit"):
        open_data(write_zip(tmp_path / "z", TWO)).photo(0)


def test_a_zip_that_is_cut_short(tmp_path):
    path = write_zip(tmp_path / "z", TWO)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(WhyscopeError, match=r"mine\.zip is a damaged or incomplete zip"):
        open_data(path, name="mine.zip")


def test_an_uploaded_table_cannot_reach_its_neighbours(tmp_path):
    write_files(tmp_path, TWO | {"upload": "file,label\na/1.png,x\nb/1.png,y"})
    with pytest.raises(WhyscopeError, match="is not a zip"):
        open_data(tmp_path / "upload", name="labels.csv")
