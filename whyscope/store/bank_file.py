"""The `.concepts` file: a zip that holds `bank.json`. Never a pickle."""

import io
import json
import re
import zipfile
from typing import IO

from whyscope.concepts.bank import Bank
from whyscope.store.zipped import Damaged, read_member, reading, refuse_newer

ENDING = ".concepts"
VERSION = 1
_MAX_BYTES = 200_000_000


def name_for(bank: Bank) -> str:
    return re.sub(r"[^\w-]+", "_", f"{bank.label[:40]}-{bank.settings.method}").lstrip("-") + ENDING


def encode(bank: Bank) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bank.json", bank.model_dump_json())
    return buffer.getvalue()


def decode(file: IO[bytes], name: str) -> Bank:
    with reading(file, f"{name} is not a readable concept bank", "Save or download it again.") as archive:
        stated = json.loads(read_member(archive, "bank.json", _MAX_BYTES))
        if stated.get("kind") != "concepts":
            raise Damaged("bank.json does not say that it is one")
        refuse_newer(name, "format", stated["version"], VERSION)
        return Bank.model_validate(stated)
