import pytest

from explainers.errors import WhyscopeError
from whyscope.inputs.tables import read_table

CLEAN = "name,place,size\ncafé,Oslo,1\nb,,2\n"
SAVED = {
    "clean": CLEAN.encode(),
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "semicolons": CLEAN.replace(",", ";").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "spaces": CLEAN.replace(",", "\xa0 , ").encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "empty columns": CLEAN.replace("\n", ",,\n").encode(),
    "title": f"My places\n\n{CLEAN}".encode(),
    "padded title": f"My places,,\n{CLEAN}".encode(),
    "sep": f"sep=:\n{CLEAN.replace(',', ':')}".encode(),
    "decomposed": CLEAN.replace("é", "e\u0301").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_clean_table(form):
    table = read_table(SAVED[form], "t.csv")
    assert table.header == ("name", "place", "size")
    assert [row.cells for row in table.rows] == [("café", "Oslo", "1"), ("b", "", "2")]


def test_lines_are_those_of_the_file():
    table = read_table(b'sep=,\nTitle\na,b\n\n1,"x,\ny"\n2\n', "t.csv")
    assert table.header_line == 3 and "line 3" in table.notes[0]
    assert [(row.line, row.cells) for row in table.rows] == [(5, ("1", "x,\ny")), (7, ("2", ""))]


def test_decimal_commas_do_not_hide_semicolons():
    assert read_table(b"a;b\n1,5;2,5\n3,5;4,5\n", "t.csv").rows[0].cells == ("1,5", "2,5")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n,,\n", "is empty"),
        (b"a,b\n1,2\n1,2,3\n", "Line 3 of t.csv has 3 values"),
        (b'a,b\n1,"x\n2,y\n', "Line 2 of t.csv has a quotation mark"),
        (b'a,b\n1,"x\n2,"y\n3,z\n', "Line 2 of t.csv has a quotation mark"),
        (b"a,b\n1,x\0y\n2,z\n", "not plain text"),
        (b"PK\3\4abcdefgh", "not plain text"),
    ],
)
def test_faults_are_named(data, message):
    with pytest.raises(WhyscopeError, match=message):
        read_table(data, "t.csv")
