"""The database's list of exports, which tells `meda remove` where a document has gone."""

import struct
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from corpus.document import utc_now
from db.database import Database
from db.removal_tables import exports
from db.tables import documents
from meda_core.errors import require
from meda_core.files import file_checksum
from meda_core.manifest import MANIFEST


@dataclass(frozen=True, slots=True)
class Holder:
    """An export that held some of the documents asked for."""

    folder: Path
    exported_at: datetime
    documents: int
    is_in_place: bool

    def __str__(self) -> str:
        state = "still there" if self.is_in_place else "since replaced, moved or deleted"
        when = f"{self.exported_at:%Y-%m-%d %H:%M} UTC"
        return f"{self.folder} (exported {when}, with {self.documents:,} of them; {state})"


def record_export(database: Database, folder: Path, files: Path, document_ids: set[int]) -> None:
    """`files` is where the export lies until it is moved to `folder`."""
    packed = struct.pack(f"<{len(document_ids)}q", *sorted(document_ids))
    row = _identity(folder, files) | {"exported_at": utc_now(), "document_ids": packed}
    with database.write() as connection:
        require(
            document_ids.issubset(connection.scalars(sa.select(documents.c.id))),
            "Some of the text was removed while it was being exported. Export again.",
        )
        connection.execute(exports.insert(), row)


def is_recorded(connection: sa.Connection, folder: Path) -> bool:
    """An export is not, if it was copied or moved here, or is older than the list."""
    query = sa.select(exports.c.id).filter_by(**_identity(folder, folder))
    return connection.scalar(query) is not None


def exports_holding(connection: sa.Connection, document_ids: set[int]) -> list[Holder]:
    """Oldest first."""
    holders = []
    query = sa.select(exports).order_by(exports.c.id).execution_options(yield_per=1)
    for row in connection.execute(query):
        if held := sum(
            key in document_ids for (key,) in struct.iter_unpack("<q", row.document_ids)
        ):
            folder = Path(row.folder)
            try:
                is_in_place = file_checksum(folder / MANIFEST) == row.manifest_checksum
            except OSError:
                is_in_place = False
            holders.append(Holder(folder, row.exported_at, held, is_in_place))
    return holders


def _identity(folder: Path, files: Path) -> dict[str, object]:
    place = str(folder.resolve()).encode(errors="backslashreplace").decode()
    return {"folder": place, "manifest_checksum": file_checksum(files / MANIFEST)}
