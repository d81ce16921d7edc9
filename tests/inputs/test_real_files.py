"""Files from cameras, phones and the formats' own test suites."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import whyscope as ws
from tests.inputs.plain_png import colours_and_alpha
from whyscope.inputs.images import EXTENSIONS, read_photo


@pytest.fixture
def formats(real_data):
    return real_data / "image-formats"


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float))


def test_every_file_becomes_rgb_without_metadata(formats):
    paths = [path for path in formats.rglob("*") if path.suffix[1:] in EXTENSIONS]
    assert len(paths) == 211
    for path in paths:
        photo = read_photo(path)
        assert (photo.image.mode, photo.image.info, photo.name) == ("RGB", {}, path.name)
        assert not photo.image.getexif(), path


@pytest.mark.parametrize("kind", ["Landscape", "Portrait"])
def test_every_orientation_tag_gives_the_same_upright_picture(formats, kind):
    upright = read_photo(formats / f"exif-orientation/{kind}_1.jpg").image.reduce(8)
    for tag in range(9):
        photo = read_photo(formats / f"exif-orientation/{kind}_{tag}.jpg")
        assert difference(photo.image.reduce(8), upright).mean() < 3, tag  # each shows its own digit
        assert any("upright" in note for note in photo.notes) == (tag > 1)


@pytest.mark.parametrize(
    "name", ["exif-orientation/Landscape_6.jpg", "pillow/hopper_orientation_6.webp", "pillow/rot1mir0.avif"]
)
def test_a_picture_is_turned_once_however_it_comes(formats, name):
    path = formats / name
    expected = read_photo(path).image
    with Image.open(path) as opened:
        sources = [path.read_bytes(), opened, ImageOps.exif_transpose(opened), expected]
        for source in sources:
            assert difference(read_photo(source).image, expected).max() == 0


@pytest.mark.pretrained
def test_twins_predict_alike(formats, tmp_path):
    model = ws.load_model("timm/resnet18.a1_in1k")

    def apart(*paths):
        first, *others = (ws.predict(model, path).logits for path in paths)
        return max(np.abs(one - first).mean() for one in others)

    for kind in ("Landscape", "Portrait"):  # each shows its own digit, so they differ a little
        twins = [formats / f"exif-orientation/{kind}_{tag}.jpg" for tag in range(9)]
        Image.fromarray(np.asarray(Image.open(twins[6]))).save(sideways := tmp_path / "untagged.bmp")
        assert apart(*twins) < apart(twins[1], sideways) / 2
    flower = read_photo(formats / "pillow/flower.jpg").image
    for tag, turn in enumerate(
        (
            "FLIP_LEFT_RIGHT",
            "ROTATE_180",
            "FLIP_TOP_BOTTOM",
            "TRANSPOSE",
            "ROTATE_90",
            "TRANSVERSE",
            "ROTATE_270",
        ),
        2,
    ):
        (exif := Image.Exif())[274] = tag
        flower.transpose(Image.Transpose[turn]).save(tmp_path / f"turned-{tag}.png", exif=exif)
    assert apart(flower, *tmp_path.glob("turned-*")) == 0
    levels = np.asarray(flower.convert("L"))
    depths = {"8.png": levels, "16.png": levels * np.uint16(257), "16.tif": levels * np.uint16(257)}
    for name, values in depths.items():
        Image.fromarray(values).save(tmp_path / name)
    assert apart(*(tmp_path / name for name in depths)) == 0
    assert apart(*(formats / f"pillow/16bit{order}.cropped.tif" for order in ("", ".MM"))) == 0


def test_a_phones_rotated_heic_is_upright(formats):
    assert read_photo(formats / "heic/arrow.heic").image.size == (3024, 4032)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("heic/RGB_10__128x128.heif", "10-bit"),
        ("heic/RGBA_8__128x128.heif", "Transparent"),
        ("heic/zPug_3.heic", "3 frames"),
        ("pillow/iss634.gif", "frames"),
        ("pillow/multipage.tiff", "frames"),
        ("pillow/tiff_16bit_RGB.tiff", "16-bit"),
        ("pillow/tiff_strip_cmyk_jpeg.tif", "CMYK"),
        ("pillow/transparent.webp", "Transparent"),
        ("pngsuite/basn2c16.png", "16-bit"),
        ("pngsuite/basn0g16.png", "16-bit"),
    ],
)
def test_what_was_changed_is_said(formats, name, words):
    assert words in " ".join(read_photo(formats / name).notes)


def test_pngsuite_agrees_with_the_specification_laid_on_white(formats):
    wrong = {}
    for path in sorted((formats / "pngsuite").glob("*.png")):
        twin = path.with_name(f"{path.name[:3]}n{path.name[4:]}") if path.name[3] == "i" else path
        if not twin.exists():  # the suite has most interlaced pictures in plain form too
            continue
        colours, alpha = colours_and_alpha(twin.read_bytes())
        expected = 255 * (colours * alpha + 1 - alpha)
        if (error := difference(read_photo(path).image, expected).max()) > 2.5:
            wrong[path.name] = error
    assert wrong == {}


@pytest.mark.parametrize("name", ["16bit.cropped.tif", "16bit.MM.cropped.tif", "16bit.deflate.tif"])
def test_a_16_bit_scan_is_rescaled_and_not_clipped(formats, name):
    with Image.open(formats / "pillow" / name) as scan:
        values = np.asarray(scan).astype(float)
    photo = read_photo(formats / "pillow" / name)
    assert difference(photo.image.getchannel(0), values / 1023 * 255).max() <= 0.5
    assert "1023 is white" in photo.notes[0]


@pytest.mark.parametrize("ending", ["avif", "bmp", "gif", "jpg", "tif", "webp"])
def test_one_photo_in_every_format_looks_the_same(formats, ending):
    photo, lossless = (read_photo(formats / f"pillow/hopper.{end}").image for end in (ending, "png"))
    assert difference(photo.reduce(4), lossless.reduce(4)).mean() < 4
