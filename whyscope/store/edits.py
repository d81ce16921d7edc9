"""Edits in the database: a row for where each began, and a row for each operation since."""

import io
import zipfile
from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import select

from explainers.editing.operations import Operation
from whyscope.editing.edit import Edit
from whyscope.store import edit_members
from whyscope.store.database import EditRow, OperationRow, new_id, transaction
from whyscope.store.zipped import reading

_OPERATION: TypeAdapter[Operation] = TypeAdapter(Operation)


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    mark: Annotated[str, Field(pattern="^[0-9a-f]{0,32}$")]  # chosen by its sender, so a resend is known
    operation: Operation


def read(owner: str, key: str) -> tuple[Edit, list[Entry]] | None:
    with transaction() as database:
        if (row := database.scalar(select(EditRow).filter_by(owner=owner, key=key))) is None:
            return None
        rows = list(
            database.scalars(select(OperationRow).filter_by(edit=row.id).order_by(OperationRow.place))
        )
    with reading(
        io.BytesIO(row.begun), "The stored edit is not readable", "Start from another map."
    ) as archive:
        entries = [Entry(mark=one.mark, operation=_OPERATION.validate_json(one.operation)) for one in rows]
        return edit_members.read(archive, "The stored edit"), entries


def append(owner: str, key: str, begun: Edit, earlier: Sequence[Entry], new: Sequence[Entry]) -> None:
    """`earlier` starts with the operations that `begun` holds."""
    with transaction() as database:
        edit, first = database.scalar(select(EditRow.id).filter_by(owner=owner, key=key)), len(earlier)
        if edit is None:  # its first operation, or the data folder has been emptied since
            with zipfile.ZipFile(
                buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
            ) as archive:
                edit_members.write(archive, begun)
            edit, first = new_id(), len(begun.operations)
            database.add(EditRow(id=edit, owner=owner, key=key, begun=buffer.getvalue()))
        for place, entry in enumerate([*earlier[first:], *new], first):
            text = entry.operation.model_dump_json()
            database.add(
                OperationRow(
                    id=new_id(), owner=owner, edit=edit, place=place, mark=entry.mark, operation=text
                )
            )
