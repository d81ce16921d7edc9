"""Files that visitors bring. Knowing an upload's id is what lets one read it, so a link can be shared."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete

from explainers.errors import WhyscopeError
from whyscope.paths import data_folder
from whyscope.store.database import UploadRow, new_id, transaction
from whyscope.store.files import write_whole


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


def keep_upload(owner: str, name: str, data: bytes) -> str:
    upload_id = new_id()
    with transaction() as database:
        database.add(UploadRow(id=upload_id, owner=owner, name=name[-255:]))
        database.flush()  # first, so that a failing database leaves no file that nothing names
        write_whole(upload_path(upload_id), data)
    return upload_id


def open_upload(upload_id: str) -> Upload:
    with transaction() as database:
        row = database.get(UploadRow, upload_id)
    if row is not None:
        with suppress(OSError):
            return Upload(row.name, upload_path(row.id).read_bytes())
    raise WhyscopeError("The file that this link names is not stored here. Upload it again.")


def drop_upload(upload_id: str) -> None:
    with transaction() as database:
        database.execute(delete(UploadRow).filter_by(id=upload_id))
        upload_path(upload_id).unlink(missing_ok=True)


def upload_path(upload_id: str) -> Path:
    """For an id from the database, never for one from a link."""
    return data_folder("uploads") / upload_id
