"""Deciding which files an import has to read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import sqlalchemy as sa

from corpus.files.listing import File
from corpus.files.names import FileNames, KnownFile
from corpus.files.problems import Problems
from corpus.files.receipts import Receipt, reading_of, receipt_key, stored_receipts
from corpus.removal import is_file_removed
from corpus.settings.importing import ImportSettings
from db.database import Database
from db.removal_tables import removals
from db.tables import documents
from meda_core.files import file_checksum
from meda_core.normal_form import normalise
from meda_core.progress import progress
from meda_core.records import suffix_of


@dataclass(frozen=True, kw_only=True, slots=True)
class Task:
    file: File
    """Under the name that the database knows it by."""
    known: KnownFile
    size: int
    reading: str
    stored: int
    """How many documents the database holds from it."""
    receipt: Receipt | None
    """That of an earlier import, if it still holds."""


@dataclass(slots=True)
class Plan:
    tasks: list[Task]
    moved: list[KnownFile]
    """Unchanged files in new places."""
    unchanged: int = 0
    """Documents."""
    removed: int = 0
    """Files, and documents of unchanged files."""
    banned: frozenset[int] = frozenset()
    """The ids of the source's removed documents."""


def plan_import(
    database: Database, files: Sequence[File], settings: ImportSettings, problems: Problems
) -> Plan:
    checked = list(_checksums(files, database.name, problems))
    plan, taken, licence = Plan([], []), set(), normalise(settings.licence)
    with database.read() as connection:
        names, receipts = FileNames(connection, settings.source), stored_receipts(connection)
        counts = _document_counts(connection, settings.source)
        any_removed = connection.scalar(sa.select(removals.c.id).limit(1)) is not None
        banned = sa.select(removals.c.id).filter_by(source=settings.source)
        plan.banned = frozenset(connection.scalars(banned))
        for file, path, size, checksum in checked:
            if any_removed and is_file_removed(connection, path, checksum):
                plan.removed += 1
                continue
            known = names.register(path, file.name, checksum, licence)
            if known.name in taken:
                continue
            taken.add(known.name)
            reading = reading_of(known, suffix_of(file.path), settings.text_column)
            receipt, stored = receipts.get(receipt_key(known)), counts[known.name]
            if (
                receipt
                and (receipt.reading, receipt.documents) == (reading, stored)
                and plan.banned.issuperset(receipt.removed)
            ):
                plan.removed += len(receipt.removed)
                plan.unchanged += stored
                plan.moved += [known] if known != names.stored.get(known.name) else []
            else:
                receipt = None
            if not receipt or receipt.failed:
                file = replace(file, name=known.name)
                plan.tasks.append(
                    Task(
                        file=file,
                        known=known,
                        size=size,
                        reading=reading,
                        stored=stored,
                        receipt=receipt,
                    )
                )
    return plan


def _checksums(
    files: Sequence[File], database_name: str, problems: Problems
) -> Iterator[tuple[File, Path, int, str]]:
    """Each file that can be opened, with its real path, its size and its checksum."""
    with progress("Checking files", len(files)) as meter:
        for file in files:
            meter.advance()
            if file.problem:
                problems.add(file.label, file.problem)
                continue
            try:
                path = file.path.resolve()
                # To close a file of an open SQLite database is to give up the locks on it.
                if not f"{path}-".startswith(f"{database_name}-"):
                    yield file, path, path.stat().st_size, file_checksum(path)
            except OSError as error:
                problems.add(file.label, f"{file.label}: {error.strerror}.")


def _document_counts(connection: sa.Connection, source: str) -> Counter[str]:
    query = sa.select(documents.c.file, sa.func.count()).filter_by(source=source, retired_at=None)
    return Counter(dict(connection.execute(query.group_by(documents.c.file)).all()))
