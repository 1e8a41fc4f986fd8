"""Storing users' files. Workers read and prepare them, and only the driver has the database."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path, PurePosixPath

import sqlalchemy as sa

from corpus.document import Document, document_id
from corpus.files.listing import find_files
from corpus.files.names import KnownFile
from corpus.files.pieces import Entry, Piece, Problem, Whole
from corpus.files.plan import Task, plan_import
from corpus.files.problems import Problems
from corpus.files.reading import Outcome, read_pieces
from corpus.files.receipts import Receipt
from corpus.files.splitting import pieces_of
from corpus.files.tally import Tally
from corpus.files.writing import Writer
from corpus.formats.extracted import Extracted
from corpus.removal import is_source_removed
from corpus.settings.importing import ImportSettings
from corpus.store import Change, Prepared, prepare
from db.database import Database
from db.tables import documents
from meda_core.errors import require
from meda_core.normal_form import normalise
from meda_core.progress import Meter, progress
from meda_core.scratch import scratch_folder

Read = tuple[KnownFile, Piece, Outcome[Prepared | None]]


@dataclass(frozen=True, slots=True)
class ImportSummary:
    source: str
    changes: Counter[Change]
    retired: int
    problems: Problems

    def require_complete(self) -> None:
        self.problems.require_none("imported")

    def __str__(self) -> str:
        stored = (change for change in Change if change is not Change.REMOVED)
        counts = ", ".join(f"{self.changes[change]:,} {change}" for change in stored)
        line = f"Documents imported into {self.source}: {counts}, {self.retired:,} retired."
        if removed := self.changes[Change.REMOVED]:
            line += f" Left out: {removed:,} removed with `meda remove`."
        return line


def import_files(database: Database, settings: ImportSettings) -> ImportSummary:
    """Store all that can be read, and note what cannot."""
    files, problems, writer = find_files(settings.paths), Problems(), Writer(database)
    with database.read() as connection:
        require(
            not is_source_removed(connection, settings.source),
            f"The source '{settings.source}' was removed with `meda remove`. "
            "Add --allow to that command to let it in again, or import under another name.",
        )
    with database.lock(f"import into {settings.source}", wait=True):
        plan = plan_import(database, files, settings, problems)
        for file in plan.moved:
            writer.note(file)
        tasks = {task.known: task for task in plan.tasks}
        total = sum(_kilobytes(task) for task in plan.tasks)
        with (
            scratch_folder() as folder,
            progress("Importing kB", total) as meter,
            closing(_jobs(plan.tasks, folder, settings.text_column)) as jobs,
            closing(read_pieces(jobs, _prepare)) as outcomes,
        ):
            for file, read in groupby(outcomes, lambda each: each[0]):
                metered = _metered(read, tasks[file], meter)
                _store(database, writer, tasks[file], metered, problems, plan.banned)
        writer.commit()
    skipped = Counter({Change.UNCHANGED: plan.unchanged, Change.REMOVED: plan.removed})
    return ImportSummary(settings.source, writer.changes + skipped, writer.retired, problems)


def _jobs(
    tasks: Iterable[Task], folder: Path, column: str
) -> Generator[tuple[KnownFile, Piece], None, None]:
    for task in tasks:
        failed = set(task.receipt.failed) if task.receipt else None
        for piece in pieces_of(task.file, folder, column):
            if failed is None or isinstance(piece, Problem) or _id(task.known, piece) in failed:
                yield task.known, piece
            elif isinstance(piece, Whole):
                piece.discard()


def _id(file: KnownFile, piece: Whole | Entry) -> int:
    return document_id(file.source, piece.url, file.name)


def _prepare(file: KnownFile, piece: Whole | Entry, extracted: Extracted) -> Prepared | None:
    """Runs in a worker. A record may be empty, but a file should not be."""
    if not extracted.paragraphs:
        require(isinstance(piece, Entry), f"{piece.label} holds no text.")
        return None
    document = Document(
        source=file.source,
        url=piece.url,
        file=file.name,
        paragraphs=extracted.paragraphs,
        title=extracted.title,
        licence=file.licence,
    )
    if isinstance(piece, Whole):
        stem = normalise(PurePosixPath(piece.url.removesuffix(".gz")).stem)
        return prepare(replace(document, title=document.title or stem))
    return prepare(
        replace(
            document,
            department=normalise(piece.department),
            licence=normalise(piece.licence) or file.licence,
            retrieved_at=piece.retrieved_at or document.retrieved_at,
        )
    )


def _store(
    database: Database,
    writer: Writer,
    task: Task,
    read: Iterable[Read],
    problems: Problems,
    banned: frozenset[int],
) -> None:
    """Store one file's documents, and retire those that it has lost."""
    file, count, failed, is_whole = task.known, 0, [], True
    removed = []
    may_retire = bool(task.stored and not task.receipt)
    with closing(Tally()) as present:
        for _, piece, outcome in read:
            writer.commit_if_due()
            if outcome.problem:
                problems.add(piece.label, outcome.problem)
                if isinstance(piece, Whole):
                    failed.append(_id(file, piece))
                else:
                    is_whole = False
            elif outcome.result:
                if not count:
                    writer.note(file, Receipt(""))
                count += 1
                writer.add(outcome.result)
                if outcome.result.id in banned:
                    removed.append(outcome.result.id)
                if may_retire:
                    present.add(outcome.result.id)
        if is_whole and not count and not failed:
            problems.add(task.file.label, f"{task.file.label} holds no text.")
        # After a bad line, a record that is missing may be that line.
        if not (is_whole and count):
            return
        if may_retire:
            kept = set(failed)
            writer.retire(
                key for key in _ids(database, file) if key not in present and key not in kept
            )
    earlier = task.receipt or Receipt("")
    stored = earlier.documents + count - len(removed)
    writer.note(file, Receipt(task.reading, stored, tuple(failed), (*earlier.removed, *removed)))


def _ids(database: Database, file: KnownFile) -> Iterator[int]:
    query = sa.select(documents.c.id).filter_by(source=file.source, file=file.name, retired_at=None)
    with database.read() as connection:
        yield from connection.scalars(query.execution_options(yield_per=10_000))


def _metered(read: Iterable[Read], task: Task, meter: Meter) -> Iterator[Read]:
    total, shown, share = _kilobytes(task), 0, 0.0
    for each in read:
        yield each
        share += each[1].share
        if (done := min(int(share * total), total)) > shown:
            meter.advance(done - shown)
            shown = done
    if shown < total:
        meter.advance(total - shown)


def _kilobytes(task: Task) -> int:
    return task.size // 1000 + 1
