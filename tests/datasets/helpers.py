import io
import zipfile

from PIL import Image


def png(value=0, size=(16, 12)):
    buffer = io.BytesIO()
    (value if isinstance(value, Image.Image) else Image.new("L", size, value)).save(buffer, "PNG")
    return buffer.getvalue()


def write(folder, *pictures):
    """The n-th picture is grey level n, so a test can tell which one it was given."""
    return write_files(folder, {name: png(index) for index, name in enumerate(pictures)})


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def labels_of(data):
    return {name: data.classes[label] for name, label in zip(data.names, data.labels, strict=True)}


def reasons_of(data):
    return {item.name: item.reason for item in data.skipped}


def grey_of(data, index):
    return data.photo(index).image.getpixel((0, 0))[0]
