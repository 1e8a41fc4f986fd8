"""An import's transactions, each for many documents, however small their files."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from corpus.files.names import KnownFile
from corpus.files.receipts import Receipt, receipt_row
from corpus.store import Change, Prepared, retire_documents, store_prepared
from db.database import Database, insert
from db.tables import imported_files, recipes

TOKENS_PER_COMMIT = 1_000_000
TOKENS_PER_ROW = 20
"""Storing a row costs about as much as this much text in it."""
SECONDS_PER_COMMIT = 10
"""About what an interruption loses where files are slow to read."""


class Writer:
    """A file's name and receipt commit with the documents that they speak of."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.changes = Counter[Change]()
        self.retired = 0
        self._reset()

    def add(self, document: Prepared) -> None:
        self._documents.append(document)
        self._weight += sum(document.tokens) + TOKENS_PER_ROW * (len(document.tokens) + 5)

    def note(self, file: KnownFile, receipt: Receipt | None = None) -> None:
        self._files[file.name] = file
        if receipt:
            self._receipts[file.name] = receipt

    def retire(self, ids: Iterable[int]) -> None:
        self._gone += ids

    def commit_if_due(self) -> None:
        if self._weight >= TOKENS_PER_COMMIT or time.monotonic() >= self._due:
            self.commit()

    def commit(self) -> None:
        if self._documents or self._files:
            receipts = [receipt_row(self._files[name], r) for name, r in self._receipts.items()]
            with self._database.write() as connection:
                _upsert(
                    connection, imported_files, [file._asdict() for file in self._files.values()]
                )
                _upsert(connection, recipes, receipts)
                self.changes += store_prepared(connection, self._documents)
                self.retired += retire_documents(connection, self._gone)
        self._reset()

    def _reset(self) -> None:
        self._documents: list[Prepared] = []
        self._files: dict[str, KnownFile] = {}
        self._receipts: dict[str, Receipt] = {}
        self._gone: list[int] = []
        self._weight, self._due = 0, time.monotonic() + SECONDS_PER_COMMIT


def _upsert(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        new = insert(connection, table)
        values = {each.name: new.excluded[each.name] for each in table.c if not each.primary_key}
        connection.execute(
            new.on_conflict_do_update(index_elements=list(table.primary_key), set_=values), rows
        )
