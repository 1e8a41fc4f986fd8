"""Storing users' files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from corpus.file_names import register_file
from corpus.readers import READERS, Origin
from corpus.settings.importing import ImportSettings
from corpus.store import Change, retire_documents, store_documents
from db.database import Database
from db.tables import documents
from meda_core.batching import batches
from meda_core.errors import UserError, require
from meda_core.files import LITTER, file_checksum
from meda_core.normal_form import normalise
from meda_core.progress import Meter, progress
from meda_core.records import suffix_of

PARAGRAPHS_PER_COMMIT = 20_000
PROBLEMS_SHOWN = 20


@dataclass(slots=True)
class ImportSummary:
    source: str
    changes: Counter[Change] = field(default_factory=Counter)
    retired: int = 0
    problem_count: int = 0
    first_problems: list[str] = field(default_factory=list)

    def report(self, problem: str) -> None:
        self.problem_count += 1
        if self.problem_count <= PROBLEMS_SHOWN:
            self.first_problems.append(problem)

    def require_complete(self) -> None:
        heading = f"{self.problem_count:,} of the files or lines could not be imported:"
        require(not self.problem_count, "\n  ".join([heading, *self.first_problems]))

    def __str__(self) -> str:
        counts = ", ".join(f"{self.changes[change]:,} {change}" for change in Change)
        return f"Documents imported into {self.source}: {counts}, {self.retired:,} retired."


def import_files(database: Database, settings: ImportSettings) -> ImportSummary:
    """Store all that can be read, and note what cannot."""
    summary = ImportSummary(settings.source)
    files = list(_files(settings.paths))
    with progress("Importing documents") as meter:
        for path, name in files:
            try:
                origin = _origin(database, settings, path, name, summary)
                _import_file(database, origin, summary, meter)
            except UserError as error:
                summary.report(str(error))
            except OSError as error:
                summary.report(f"{path}: {error.strerror}.")
    return summary


def _files(paths: tuple[str, ...]) -> Iterator[tuple[Path, str]]:
    """Each file, with its path from the folder that the user named."""
    for path in map(Path, paths):
        require(path.exists(), f"There is no file or folder {path}. Check the spelling.")
        if not path.is_dir():
            yield path, path.name
            continue
        found = ((file, file.relative_to(path)) for file in sorted(path.rglob("*")))
        inside = [
            (file, Path(path.resolve().name, relative).as_posix())
            for file, relative in found
            if (file.is_symlink() or file.is_file()) and file.name not in LITTER
            if not any(part.startswith(".") for part in relative.parts)
        ]
        require(inside, f"The folder {path} holds no files.")
        yield from inside


def _origin(
    database: Database, settings: ImportSettings, path: Path, name: str, summary: ImportSummary
) -> Origin:
    require(not path.is_dir(), f"{path} is a link to a folder. Name it on its own to import it.")
    require(
        suffix_of(path) in READERS,
        f"No reader for {path}. Convert it to one of: {', '.join(READERS)}.",
    )
    facts = {"checksum": file_checksum(path), "licence": normalise(settings.licence)}
    with database.write() as connection:
        name, licence = register_file(connection, settings.source, path, wanted_name=name, **facts)
    return Origin(path, name, settings.source, licence, summary.report)


def _import_file(database: Database, origin: Origin, summary: ImportSummary, meter: Meter) -> None:
    reader = READERS[suffix_of(origin.path)]
    problems_before = summary.problem_count
    present: set[int] = set()
    for batch in batches(reader(origin), PARAGRAPHS_PER_COMMIT, lambda d: len(d.paragraphs)):
        with database.write() as connection:
            summary.changes += store_documents(connection, batch)
        present.update(document.id for document in batch)
        meter.advance(len(batch))
    # After a bad line, a record that is missing may be that line.
    if summary.problem_count > problems_before:
        return
    require(present, f"{origin.path} holds no text.")
    from_file = (documents.c.source == origin.source) & (documents.c.file == origin.name)
    with database.write() as connection:
        earlier = set(connection.scalars(sa.select(documents.c.id).where(from_file)))
        summary.retired += retire_documents(connection, earlier - present)
