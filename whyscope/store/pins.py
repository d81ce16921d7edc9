"""The findings that a visitor has pinned to their report, each a copy, with a note."""

from contextlib import suppress

from sqlalchemy import delete, func, select, update

from explainers.errors import WhyscopeError
from whyscope.store.database import PinRow, new_id, transaction

MAX_PINS = 100
MAX_NOTE = 5000


def pin(owner: str, key: str, finding: str) -> None:
    if key in (keys := pinned_keys(owner)):
        return
    if len(keys) >= MAX_PINS:
        raise WhyscopeError(f"A report holds at most {MAX_PINS} findings. Download it, and remove some.")
    with transaction() as database:
        last = database.scalar(select(func.max(PinRow.place)).filter_by(owner=owner)) or 0
        database.add(PinRow(id=new_id(), owner=owner, key=key, place=last + 1, finding=finding))


def unpin(owner: str, key: str) -> None:
    with transaction() as database:
        database.execute(delete(PinRow).filter_by(owner=owner, key=key))


def annotate(owner: str, key: str, note: str) -> None:
    text = note[:MAX_NOTE].replace("\0", "").encode(errors="replace").decode()
    with transaction() as database:
        database.execute(update(PinRow).filter_by(owner=owner, key=key).values(note=text))


def move_up(owner: str, key: str) -> None:
    with transaction() as database, suppress(ValueError):  # it was removed in another tab
        rows = list(database.scalars(select(PinRow).filter_by(owner=owner).order_by(PinRow.place)))
        if place := [row.key for row in rows].index(key):
            rows[place - 1].place, rows[place].place = rows[place].place, rows[place - 1].place


def pinned_keys(owner: str) -> set[str]:
    with transaction() as database:
        return set(database.scalars(select(PinRow.key).filter_by(owner=owner)))


def pins_of(owner: str) -> list[PinRow]:
    with transaction() as database:
        return list(database.scalars(select(PinRow).filter_by(owner=owner).order_by(PinRow.place)))
