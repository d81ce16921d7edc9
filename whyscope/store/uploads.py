"""Files that visitors bring. Knowing an upload's id is what lets one read it, so a link can be shared."""

from dataclasses import dataclass

from explainers.errors import WhyscopeError
from whyscope.paths import data_folder
from whyscope.store.database import UploadRow, new_id, session
from whyscope.store.files import write_whole


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


def keep_upload(owner: str, name: str, data: bytes) -> str:
    upload_id = new_id()
    write_whole(data_folder("uploads") / upload_id, data)
    with session() as database, database.begin():
        database.add(UploadRow(id=upload_id, owner=owner, name=name[-255:]))
    return upload_id


def open_upload(upload_id: str) -> Upload:
    with session() as database:
        row = database.get(UploadRow, upload_id)
    path = None if row is None else data_folder("uploads") / row.id
    if row is None or path is None or not path.is_file():
        raise WhyscopeError("The file that this link names is not stored here. Upload it again.")
    return Upload(row.name, path.read_bytes())
