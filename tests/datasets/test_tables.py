import pytest

from explainers.errors import WhyscopeError
from tests.datasets.helpers import labels_of, reasons_of, write, write_files
from whyscope.inputs.datasets import open_data
from whyscope.inputs.datasets.cells import cleaned

PICTURES = ("img/001.png", "img/002.png", "img/003.png")


@pytest.fixture
def with_table(tmp_path):
    def opened(text, pictures=PICTURES, **options):
        return open_data(write_files(write(tmp_path / "set", *pictures), {"t.csv": text}), **options)

    return opened


@pytest.mark.parametrize(
    "form",
    ["img/00#.png", "./img/00#.png", "img\\00#.png", "00#.PNG", "00#", "#", "#.0", "set/img/00#.png", "@"],
)
def test_ways_to_name_a_picture(with_table, tmp_path, form):
    form = form.replace("@", f"{tmp_path}/set/img/00#.png")
    rows = [f"{kind},{form.replace('#', number)}" for number, kind in ("3b", "1a", "2b")]
    data = with_table("\n".join(["kind,which", *rows]))
    assert labels_of(data) == dict(zip(PICTURES, "abb", strict=True)) and not data.skipped
    assert data.notes == ("The labels are the column 'kind' of t.csv.",)


@pytest.mark.parametrize(
    "text",
    [
        "001.png,2\n002.png,1\n",
        ",id,digit\n1,002,1\n2,001,2\n",
        "Exported,today\nFile name,Class Name\n001.png,2.0\n002.png,1\n",
        "id,category,label\n1,x,2\n2,y,1\n",
    ],
)
def test_columns_are_told_apart(with_table, text):
    assert labels_of(with_table(text)) == {"img/001.png": "2", "img/002.png": "1"}


def test_the_label_column_can_be_named_and_is_never_a_toss_up(with_table):
    text = "file,Breed,site\n001.png,a,x\n002.png,b,\n"
    data = with_table(text, label="breed")
    assert (data.classes, data.columns) == (("a", "b"), {"site": ("x", "")})
    with pytest.raises(WhyscopeError, match=r"Cannot tell.*'Breed' and 'site'"):
        with_table(text)
    with pytest.raises(WhyscopeError, match=r"no label column 'age'. Choose from 'Breed' and 'site'"):
        with_table(text, label="age")


def test_nothing_is_dropped_in_silence_and_nothing_outside_is_read(with_table, tmp_path):
    write(tmp_path, "003.png")
    rows = ["001.png,a", "002.png,b", "4.png,NA", "gone.png,a", ",a", "../003.png,a", f"{tmp_path}/003.png,a"]
    data = with_table("\n".join(["file,label", *rows, "x.png,a"]), (*PICTURES, "4.png", "p/x.png", "q/x.png"))
    assert data.names == PICTURES[:2]
    assert reasons_of(data) == {
        "4.png": "line 4 of t.csv gives no label ('NA')",
        "gone.png": "line 5 of t.csv names no picture that is there",
        "line 6 of t.csv": "line 6 of t.csv names no file",
        "../003.png": "line 7 of t.csv names a path outside the data's folder",
        f"{tmp_path}/003.png": "line 8 of t.csv names a path outside the data's folder",
        "x.png": "line 9 of t.csv could mean p/x.png or q/x.png; give its folder and ending",
        **dict.fromkeys(("img/003.png", "p/x.png", "q/x.png"), "no row in t.csv"),
    }


@pytest.mark.parametrize(
    "other", ["BOB'S CAT", "bob's  cat", "bob'scat", "bob’s cat", "bob's cat.", "ｂob's cat"]
)
def test_spellings_of_a_label_are_one_class(with_table, other):
    data = with_table(f"file,label\n1,bob's cat\n2,{other}\n3,dog")
    assert len(data.classes) == 2 and data.labels[0] == data.labels[1] != data.labels[2]


def test_capital_letters_are_classes_of_their_own(with_table):
    data = with_table("file,label\n1,a\n2,A")
    assert data.classes == ("A", "a") and "separate classes" in data.notes[-1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1.0", "1", "1.0E+01", "０", "1e5"], ["1", "1", "10", "0", "1e5"]),
        (["2,5", "1 200,0", "#DIV/0!"], ["2.5", "1200", ""]),
        (["1,000", "1.000"], ["1,000", "1.000"]),
        (["None", "a\t b", "NaN"], ["None", "a b", ""]),
    ],
)
def test_cleaning(values, expected):
    assert cleaned(values) == expected


def test_a_picture_has_one_value_in_each_column(with_table):
    data = with_table("file,label,site,part\n1,a,Bob’s,head\n1,a,Bob's,tail\n2,b,x,head")
    assert data.columns == {"site": ("Bob's", "x"), "part": ("", "head")}
    assert "'part' is left empty" in data.notes[-1]


def test_folders_give_labels_that_the_table_lacks(with_table):
    data = with_table("file,site\na/1.png,x\nb/1.png,y", ("a/1.png", "a/2.png", "b/1.png"))
    assert (data.classes, data.labels.tolist()) == (("a", "b"), [0, 0, 1])
    assert data.columns == {"site": ("x", "", "y")} and not data.skipped


def test_a_table_about_something_else_is_passed_over(with_table):
    data = with_table("class,legs\na,4\nb,2", ("a/x.png", "b/x.png"))
    assert data.classes == ("a", "b")
    assert reasons_of(data) == {"t.csv": "a table that names none of the pictures"}


def test_splits(with_table):
    assert with_table("file,label,Split\n1,a,Train\n2,b,VAL\n3,b,").held_out.tolist() == [False, True, False]
    folds = with_table("file,label,split\n1,a,0\n2,b,1")
    assert folds.held_out is None and "not used as a split" in folds.notes[-1]


def test_split_folders_with_a_table(with_table):
    data = with_table("file,breed\nx,a\ny,b", ("train/x.png", "test/y.png"))
    assert labels_of(data) == {"test/y.png": "b", "train/x.png": "a"} and data.held_out.tolist() == [
        True,
        False,
    ]


def test_the_digest_follows_labels_columns_and_boxes(tmp_path):
    write(tmp_path, *PICTURES)
    rows = ["a,x,5", "a,x,5.0", "c,x,5", "a,y,5", "a,x,6"]
    texts = [f"file,label,site,x2,x1,y1,y2\n1,{row},0,0,5\n2,b" for row in rows]
    digests = [open_data(write_files(tmp_path, {"t.csv": text})).digest for text in texts]
    assert digests[0] == digests[1] and len(set(digests)) == 4


def test_one_of_several_tables_must_be_named(tmp_path):
    tables = {"one.csv": "file,label\n1,a\n2,b", "two.tsv": "file\tlabel\n1\tc\n2\td"}
    write_files(write(tmp_path, *PICTURES), tables)
    with pytest.raises(WhyscopeError, match=r"Several tables.*'one\.csv' and 'two\.tsv'"):
        open_data(tmp_path)
    assert open_data(tmp_path / "two.tsv").classes == ("c", "d")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n1,a\n2,b\n001.png,b", "Lines 2 and 4 .* different labels, 'a' and 'b'"),
        ("file,label,split\n1,a,train\n1,a,test\n2,b,test", "different splits"),
        ("file,label\n1,\n2,", "'label' of t.csv is empty"),
        ("file,label\n", "no rows"),
        ("file\n001.png", "no column of labels"),
        ("file,label,label\n1,a,b", "several columns called 'label'"),
        ("a,b,label\n001.png,002.png,x", "all name pictures"),
        ("file,label\nC:\\me\\001.png,a", "outside the data's folder"),
    ],
)
def test_faults_are_named(with_table, text, message):
    with pytest.raises(WhyscopeError, match=message):
        with_table(text)


def test_a_faulty_table_does_not_give_way_to_the_folders(with_table):
    with pytest.raises(WhyscopeError, match="Line 2"):
        with_table("file,label\na/1.png,x,y\nb/1.png,z", ("a/1.png", "b/1.png"))
