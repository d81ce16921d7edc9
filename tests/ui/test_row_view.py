"""A row's columns, with the removed ones struck."""

import re

import pytest

from whyscope.ui.table.row_view import struck_columns


def shown(count, gone):
    html = struck_columns(list(map(str, range(count))), [at in gone for at in range(count)])
    return [(int(name), bool(struck)) for struck, name in re.findall(r"<bdi( data-gone)?>(\d+)", html)]


def test_a_few_columns_keep_their_places():
    assert shown(3, {2}) == [(0, False), (1, False), (2, True)]


@pytest.mark.parametrize("struck", [True, False])
def test_of_many_columns_the_exceptions_come_first(struck):
    columns = shown(30, {17, 29} if struck else set(range(30)) - {17, 29})
    assert columns[:3] == [(17, struck), (29, struck), (0, not struck)]
    assert len(columns) == 30
