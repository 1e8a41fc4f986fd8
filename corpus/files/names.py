"""The names under which imported files are known.

A name is part of its documents' ids, so it must outlive a move of the file. It is also exported,
so it should not tell where the user's home folder is.
"""

import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from db.tables import imported_files


class KnownFile(NamedTuple):
    """A row of `imported_files`."""

    source: str
    name: str
    path: str
    checksum: str
    licence: str


class FileNames:
    """The files of one source, in memory, so that naming one takes no query."""

    def __init__(self, connection: sa.Connection, source: str) -> None:
        query = sa.select(imported_files).filter_by(source=source).order_by("name")
        self._source = source
        self.stored = {row.name: KnownFile(**row._mapping) for row in connection.execute(query)}
        """As the database has them."""
        self._by_name: dict[str, KnownFile] = dict(self.stored)
        self._by_path = {file.path: file for file in self.stored.values()}
        self._by_checksum = defaultdict(list)
        for file in reversed(self.stored.values()):
            self._by_checksum[file.checksum].append(file.name)
        self._numbers = Counter[str]()

    def register(self, path: Path, wanted_name: str, checksum: str, licence: str) -> KnownFile:
        """A file is an earlier one if it has the same path, or the same bytes and was moved or
        copied. Without `licence`, that of the earlier one holds."""
        location, wanted_name = _as_text(str(path)), _as_text(wanted_name)
        if earlier := self._by_path.get(location) or self._with_bytes(checksum, wanted_name):
            self._by_path.pop(earlier.path, None)
            licence = licence or earlier.licence
            file = earlier._replace(path=location, checksum=checksum, licence=licence)
        else:
            file = KnownFile(self._source, self._free(wanted_name), location, checksum, licence)
        self._by_name[file.name] = self._by_path[location] = file
        return file

    def _with_bytes(self, checksum: str, wanted_name: str) -> KnownFile | None:
        namesake = self._by_name.get(wanted_name)
        if namesake and namesake.checksum == checksum:
            return namesake
        # Each is looked for once, however many files have the same bytes.
        while names := self._by_checksum.get(checksum):
            file = self._by_name[names.pop()]
            if not os.path.exists(file.path):  # noqa: PTH110 (`Path` fails on a closed folder)
                return file
        return None

    def _free(self, wanted_name: str) -> str:
        name = wanted_name
        while name in self._by_name:
            self._numbers[wanted_name] += 1
            name = f"{wanted_name} ({self._numbers[wanted_name] + 1})"
        return name


def _as_text(name: str) -> str:
    """A file name need not be valid Unicode, and the database takes nothing else."""
    return name.encode(errors="backslashreplace").decode()
