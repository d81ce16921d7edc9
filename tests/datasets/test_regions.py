import numpy as np
import pytest
from PIL import Image

from explainers.errors import WhyscopeError
from tests.datasets.helpers import png, write, write_files
from whyscope.inputs.datasets import open_data


def opened(folder, text, masks=None):
    return open_data(write_files(write(folder, "img/a.png", "img/b.png"), {"t.csv": text, **(masks or {})}))


def block(left, top, right, bottom):
    region = np.zeros((12, 16), dtype=bool)
    region[top:bottom, left:right] = True
    return region


@pytest.mark.parametrize(
    "sides",
    [
        "xmin;ymin;xmax;ymax",
        "Left;Top;Right;Bottom",
        "x1;y1;x2;y2",
        "box x_min;box y_min;box x_max;box y_max",
    ],
)
def test_several_rows_are_several_boxes(tmp_path, sides):
    data = opened(tmp_path, f"file;kind;{sides}\na;x;1,5;2;4;5,2\nb;y;;;;\na;x;10;-3;99;1")
    assert data.has_regions and data.columns == {} and len(data) == 2
    assert np.array_equal(data.region(0), block(1, 2, 4, 6) | block(10, 0, 16, 1))
    assert data.region(1) is None


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ("0.1;0.2;0.9;1", "fractions"),
        ("5;5;3;9", "line 2 .* no area"),
        ("1;2;;4", "four plain numbers"),
        ("1;2;inf;4", "four plain numbers"),
        ("1,5;1.100;9;1.400", "four plain numbers"),
        ("-9;-9;-2;5", "outside"),
        ("16;0;30;5", "outside img/a.png, which is 16 × 12"),
    ],
)
def test_what_cannot_be_a_box_is_refused(tmp_path, box, message):
    with pytest.raises(WhyscopeError, match=message):
        opened(tmp_path, f"file;label;x1;y1;x2;y2\na;x;{box}\nb;y").region(0)


@pytest.mark.parametrize(("value", "scale"), [(255, 1), (1, 1), (255, 2)])
def test_a_mask_wins_over_boxes(tmp_path, value, scale):
    pixels = (value * block(2, 3, 9, 7)).astype(np.uint8).repeat(scale, 0).repeat(scale, 1)
    text = "id,mask,label,x1,y1,x2,y2\na,masks/a.png,x,0,0,2,2\nb,,y,0,0,3,3"
    data = opened(tmp_path, text, {"masks/a.png": png(Image.fromarray(pixels))})
    assert data.names == ("img/a.png", "img/b.png") and not data.skipped and data.columns == {}
    assert data.region(0).dtype == bool and np.array_equal(data.region(0), block(2, 3, 9, 7))
    assert np.array_equal(data.region(1), block(0, 0, 3, 3))


def test_an_empty_or_lost_mask_is_no_region(tmp_path):
    data = opened(tmp_path, "id,mask,label\na,m.png,x\nb,gone.png,y", {"m.png": png(0)})
    assert data.region(0) is data.region(1) is None
    assert [item.name for item in data.skipped] == ["gone.png"]


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (Image.new("L", (12, 16)), "is 12 × 16"),
        (Image.new("RGBA", (16, 12)), "no black background"),
        (Image.fromarray(block(0, 0, 4, 4).astype(np.uint8) + 1), "no black background"),
    ],
)
def test_a_mask_that_would_mislead_is_refused(tmp_path, mask, message):
    with pytest.raises(WhyscopeError, match=message):
        opened(tmp_path, "id,mask,label\na,m.png,x\nb,,y", {"m.png": png(mask)}).region(0)


def test_a_mask_column_may_be_just_a_column(tmp_path):
    data = opened(tmp_path, "id,mask,label\na,yes,x\nb,no,y")
    assert data.columns == {"mask": ("yes", "no")} and not data.has_regions
