import io
import logging
import zipfile

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import pixels, uid

import whyscope as ws
from tests.fixtures.tiny import live_model, picture
from whyscope.charts.look import Look
from whyscope.formats import FORMATS
from whyscope.inputs import images
from whyscope.inputs.images import read_photo

PATIENT = "Zyxwv^Private"
RAMP = np.arange(0, 2400, 10, dtype=np.int16).reshape(12, 20)
CT = {"RescaleSlope": 2, "RescaleIntercept": -1000, "WindowCenter": [40, 300], "WindowWidth": [400, 2000]}


def scan(values=RAMP, kind="MONOCHROME2", syntax=None, **tags):
    made = pydicom.Dataset()
    made.set_pixel_data(values, kind, 8 * values.itemsize)
    made.update({"PatientName": PATIENT, "PatientID": PATIENT, "SOPClassUID": uid.CTImageStorage, **tags})
    if syntax == uid.RLELossless:
        made.compress(syntax)
    elif syntax:
        made.file_meta.TransferSyntaxUID = syntax
    made.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def grey(data):
    return np.asarray(read_photo(data, "IM0001").image.getchannel(0)).astype(int)


def nested(**tags):
    inner = pydicom.Dataset()
    inner.update(tags)
    return [inner]


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
@pytest.mark.parametrize(
    "syntax", [None, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless]
)
def test_rescale_and_window_equal_pydicoms_own(function, syntax):
    data = scan(syntax=syntax, VOILUTFunction=function, **CT)
    read = pydicom.dcmread(io.BytesIO(data))
    shown, (black, white) = (
        pixels.apply_voi_lut(pixels.apply_modality_lut(RAMP, read), read),
        (2 * end - 1000 for end in (-32768, 32767)),
    )
    assert np.abs(grey(data) - 255 * (shown - black) / (white - black)).max() <= 0.51


def test_a_known_window_and_its_inverted_twin():
    plain, inverted = (grey(scan(kind=kind, **CT)) for kind in ("MONOCHROME2", "MONOCHROME1"))
    assert plain.flat[[42, 52, 62]].tolist() == [0, 128, 255]  # −160, 40 and 240 Hounsfield units
    assert np.abs(plain + inverted - 255).max() <= 1
    notes = " ".join(read_photo(scan(kind="MONOCHROME1", **CT)).notes)
    assert "slope 2 and intercept -1000" in notes and "centre 40, width 400" in notes and "inverted" in notes


def test_without_a_window_its_range_is_used_and_said():
    values = RAMP.copy()
    values[0, 0] = -2000
    data = scan(values)
    padded = pydicom.dcmread(io.BytesIO(data))
    padded.add_new("PixelPaddingValue", "SS", -2000)
    padded.save_as(buffer := io.BytesIO())
    assert "-2000 is black and 2390 is white" in read_photo(data).notes[0]
    assert "10 is black and 2390 is white" in read_photo(buffer.getvalue()).notes[0]


def test_of_several_frames_the_middle_is_used_with_its_own_window():
    frames = [
        nested(FrameVOILUTSequence=nested(WindowCenter=centre, WindowWidth=400))[0] for centre in (0, 40, 900)
    ]
    shared = nested(PixelValueTransformationSequence=nested(RescaleSlope=2, RescaleIntercept=-1000))
    data = scan(
        np.stack([0 * RAMP, RAMP, 0 * RAMP]),
        PerFrameFunctionalGroupsSequence=frames,
        SharedFunctionalGroupsSequence=shared,
    )
    np.testing.assert_array_equal(grey(data), grey(scan(**CT)))
    assert "3 frames; the middle one, frame 2" in read_photo(data).notes[0]


def test_colour_and_eight_bit_scans_equal_their_picture():
    for image, kind in ((picture(), "RGB"), (picture().convert("L"), "MONOCHROME2")):
        np.testing.assert_array_equal(read_photo(scan(np.asarray(image), kind)).image, image.convert("RGB"))


def test_a_cut_off_an_empty_a_huge_and_a_swelling_scan_are_refused(monkeypatch):
    swelling = scan(np.zeros((999, 999), np.uint8), syntax=uid.DeflatedExplicitVRLittleEndian)
    monkeypatch.setattr(images, "MAX_BYTES", 100_000)
    for data, words in (
        (scan()[:-100], "damaged or incomplete"),
        (scan()[:400], "without a picture|damaged"),
        (scan(Rows=60_000, Columns=60_000), "too many pixels"),
        (swelling, "unpacks to more"),
    ):
        with pytest.raises(ws.WhyscopeError, match=words):
            read_photo(data)


def with_location():
    exif = Image.Exif()
    exif.get_ifd(0x8825)[18], exif[315] = PATIENT, PATIENT  # the map's datum, and the artist
    picture().save(buffer := io.BytesIO(), "jpeg", exif=exif, comment=PATIENT)
    return buffer.getvalue()


@pytest.mark.filterwarnings("ignore:Invalid value", "ignore:The value")
@pytest.mark.parametrize(
    "make", [lambda: scan(StudyDate=PATIENT, **CT), with_location], ids=["patient", "GPS"]
)
def test_no_private_tag_reaches_a_result_a_log_or_an_export(make, tmp_path, caplog, capfd):
    (path := tmp_path / "a.DCM").write_bytes(make())
    assert b"Zyxwv" in path.read_bytes()
    caplog.clear()
    caplog.set_level(logging.DEBUG, "pydicom")
    result = ws.explain(live_model(), path, "gradient")
    exports = [form.render(result, Look()) for form in FORMATS.values()]
    with zipfile.ZipFile(io.BytesIO(exports[-1])) as archive:
        exports += map(archive.read, archive.namelist())
    assert result.whole is not None and not result.whole.image.getexif()
    assert not any(b"Zyxwv" in one for one in exports) and "Zyxwv" not in caplog.text + "".join(
        capfd.readouterr()
    )


def test_an_error_quotes_no_tag():
    data = scan(WindowCenter="12345678", WindowWidth=10).replace(b"12345678", b"Zyxwv^Pr")
    with pytest.raises(ws.WhyscopeError) as refusal:
        read_photo(data)
    assert "Zyxwv" not in str(refusal.value) and refusal.value.__context__ is None
