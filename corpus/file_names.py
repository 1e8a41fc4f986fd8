"""The names under which imported files are known.

A name is part of its documents' ids, so it must outlive a move of the file. It is also exported,
so it should not tell where the user's home folder is.
"""

import itertools
from pathlib import Path

import sqlalchemy as sa

from db.tables import imported_files as files


def register_file(
    connection: sa.Connection,
    source: str,
    path: Path,
    *,
    wanted_name: str,
    checksum: str,
    licence: str,
) -> tuple[str, str]:
    """The file's name and licence. Without `licence`, that of an earlier import holds.

    A file is an earlier one if it has the same path, or the same bytes and was moved or copied.
    """
    location, wanted_name = _as_text(str(path.resolve())), _as_text(wanted_name)
    of_source = sa.select(files).where(files.c.source == source)
    same_bytes = connection.execute(of_source.where(files.c.checksum == checksum)).all()
    earlier = connection.execute(of_source.where(files.c.path == location)).first() or next(
        (row for row in same_bytes if row.name == wanted_name or not Path(row.path).exists()), None
    )
    row = {"path": location, "checksum": checksum, "licence": licence}
    if earlier:
        name, row["licence"] = earlier.name, licence or earlier.licence
        connection.execute(files.update().filter_by(source=source, name=name).values(row))
    else:
        numbered = (f"{wanted_name} ({number})" for number in itertools.count(2))
        name = next(
            name
            for name in itertools.chain([wanted_name], numbered)
            if not connection.execute(of_source.where(files.c.name == name)).first()
        )
        connection.execute(files.insert().values(source=source, name=name, **row))
    return name, row["licence"]


def _as_text(name: str) -> str:
    """A file name need not be valid Unicode, and the database takes nothing else."""
    return name.encode(errors="backslashreplace").decode()
