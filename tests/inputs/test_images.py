import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps

from explainers.errors import WhyscopeError
from tests.fixtures.tiny import picture, png_claiming
from whyscope.inputs import images
from whyscope.inputs.images import read_photo
from whyscope.inputs.samples import SAMPLES

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF"]


def encoded(image, kind="PNG", **settings):
    import pillow_heif

    pillow_heif.register_heif_opener()
    buffer = io.BytesIO()
    image.save(buffer, kind, **settings)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"<html>Not found</html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (png_claiming(12_000, 12_000), "too many pixels"),
        (png_claiming(100_000, 100_000), "too many pixels"),
        (png_claiming(10_100, 100), "too narrow"),
    ],
    ids=["empty", "html", "postscript", "large", "bomb", "narrow"],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, data, words):
    (tmp_path / "bad.png").write_bytes(data)
    with pytest.raises(WhyscopeError, match=f"bad.png.* {words}"):
        read_photo(tmp_path / "bad.png")


@pytest.mark.parametrize("host_pads", [False, True])
@pytest.mark.parametrize("kind", FORMATS)
def test_half_a_file_is_never_padded(monkeypatch, kind, host_pads):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", host_pads)
    data = encoded(picture(size=(200, 150)), kind)
    assert read_photo(data).image.size == (200, 150)
    with pytest.raises(WhyscopeError, match="damaged"):
        read_photo(data[: len(data) * 2 // 3])


@given(st.sampled_from(FORMATS[:6]), st.integers(0, 300), st.integers(0, 255))
def test_a_changed_byte_gives_a_picture_or_a_clear_error(kind, position, value):
    data = bytearray(encoded(picture(), kind))
    data[position] = value
    try:
        assert read_photo(data, "odd").image.mode == "RGB"
    except WhyscopeError as error:
        assert str(error).startswith("odd ")


def test_too_many_bytes_are_refused_from_a_file_or_an_upload(monkeypatch, tmp_path):
    monkeypatch.setattr(images, "MAX_BYTES", 100)
    picture().save(tmp_path / "big.png")
    for source in (tmp_path / "big.png", encoded(picture())):
        with pytest.raises(WhyscopeError, match="larger than the limit"):
            read_photo(source)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("missing.png", "There is no file"),
        ("~no-such-user.png", "There is no file"),
        (".", "is a folder"),
        ("a\0.png", "Cannot read"),
        (np.zeros((4, 4, 3)), "fromarray"),
        (None, "NoneType"),
        (Image.new("RGB", (0, 5)), "no pixels"),
    ],
)
def test_what_is_no_picture_is_refused(source, words):
    with pytest.raises(WhyscopeError, match=words):
        read_photo(source)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_each_format_is_turned_as_its_tag_asks(kind):
    for tag in range(1, 9):
        stored = picture()
        stored.getexif()[ExifTags.Base.Orientation] = tag
        expected = np.asarray(ImageOps.exif_transpose(stored), float)
        found = np.asarray(read_photo(encoded(picture(), kind, exif=stored.getexif().tobytes())).image)
        assert found.shape == expected.shape, tag
        assert np.abs(found - expected).mean() < 8, tag


@pytest.mark.parametrize("mode", ["L", "LA", "P", "PA", "RGBA", "RGBX", "CMYK", "YCbCr", "HSV", "LAB"])
def test_each_mode_keeps_its_colours_and_the_original_is_unchanged(mode):
    grey = picture().convert("L")
    image = (grey if mode[0] == "P" else grey.convert("RGB")).convert(mode)
    before = image.tobytes()
    found = np.asarray(read_photo(image).image, float)
    assert np.abs(found - np.asarray(grey)[..., None]).max() <= 3
    assert (image.mode, image.tobytes()) == (mode, before)


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([0, 32768, 65535], np.uint16, [0, 128, 255]),
        ([0, 2048, 4095], np.uint16, [0, 128, 255]),
        ([0, 257, 2570], np.uint16, [0, 1, 10]),
        ([-1000, 0, 3000], np.int32, [0, 64, 255]),
        ([0, 0.25, 0.5], np.float32, [0, 64, 128]),
        ([0, 0.51, 1.02], np.float32, [0, 128, 255]),
        ([0, 100.2, 200], np.float32, [0, 100, 200]),
        ([-3e38, 0, 3e38], np.float32, [0, 128, 255]),
        ([-5, -5, -5], np.int32, [0, 0, 0]),
    ],
)
def test_deep_grey_is_rescaled_and_the_range_is_stated(values, dtype, expected):
    photo = read_photo(encoded(Image.fromarray(np.array([values], dtype)), "TIFF"))
    assert np.asarray(photo.image)[0, :, 0].tolist() == expected
    assert "is white" in photo.notes[0]


def test_a_scan_with_nan_is_refused():
    with pytest.raises(WhyscopeError, match="NaN"):
        read_photo(Image.fromarray(np.array([[0, np.nan]], np.float32)))


def test_hidden_colours_under_transparency_never_reach_the_model():
    photo = read_photo(Image.new("RGBA", (4, 4), (255, 0, 0, 0)))
    assert photo.image.getcolors() == [(16, (255, 255, 255))]


def test_only_a_damaged_colour_profile_gets_a_note():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert read_photo(encoded(picture(), icc_profile=srgb)).notes == ()
    photo = read_photo(encoded(picture(), icc_profile=b"nonsense"))
    assert "ignored" in photo.notes[0]
    assert photo.image.tobytes() == picture().tobytes()


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_samples_open(sample):
    photo = sample.photo()
    assert (photo.name, photo.image.mode, photo.notes) == (sample.name, "RGB", ())
