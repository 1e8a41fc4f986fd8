"""Taking text out for good, and keeping it out."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import sqlalchemy as sa

from corpus.document import document_id
from corpus.export.ledger import Holder, exports_holding
from corpus.sources import require_sources
from corpus.store import IDS_PER_QUERY
from corpus.targets import Finder, Found, address_key, path_key
from corpus.totals import recounting
from db.crawl_tables import crawl_lock, crawl_urls, crawls, stored_pages
from db.database import Database, insert
from db.removal_tables import removals, removed_sources
from db.review_tables import exclusions, restorations
from db.search_tables import search_terms
from db.tables import Verdict, documents, imported_files, paragraphs
from meda_core.batching import batches
from meda_core.errors import require

TABLES_WITH_TEXT = (
    *(documents, paragraphs, search_terms, stored_pages, crawl_urls, imported_files),
    *(exclusions, restorations),
)
"""What `db.scrubbing.scrub` has to rewrite after a removal."""


@dataclass(frozen=True, slots=True)
class Removal:
    documents: int
    orphans: int
    """Paragraphs of other documents that were duplicates of removed ones."""
    exports: list[Holder]
    """Also for targets that had been removed before."""

    def __str__(self) -> str:
        lines = [f"Documents removed: {self.documents:,}."]
        if self.orphans:
            lines.append(
                f"Paragraphs in other documents that repeat their text, and stay: {self.orphans:,}."
            )
        if not self.exports:
            return "\n".join([*lines, "No export held them, unless meda 0.1.0 wrote it."])
        lines.append("These exports held them, and so do their copies and the models made of them:")
        return "\n".join([*lines, *(f"  {export}" for export in self.exports)])


def removed_ids(connection: sa.Connection, source: str) -> set[int]:
    """The documents of `source` that must not be fetched or stored again."""
    return set(connection.scalars(sa.select(removals.c.id).filter_by(source=source)))


def is_source_removed(connection: sa.Connection, source: str) -> bool:
    return connection.scalar(sa.select(removed_sources).filter_by(source=source)) is not None


def is_file_removed(connection: sa.Connection, path: Path, checksum: str) -> bool:
    """Whether a file at this path, or with these bytes, was removed from any source."""
    ids = _file_ids(path_key(str(path)), checksum)
    return bool(connection.scalar(sa.select(sa.exists().where(removals.c.id.in_(ids)))))


def remove(database: Database, targets: Sequence[str], source: str | None = None) -> Removal:
    """Delete the targets, in `source` if it is given, or else all of `source`. All or nothing."""
    if targets or not source:
        with ExitStack() as locks, database.write() as connection:
            matches = _find(connection, targets, source)
            # A running import would store the rest of a file.
            for name in {file.source for each in matches for file in each.files}:
                locks.enter_context(database.lock(f"import into {name}"))
            return _remove(connection, matches, _places(targets))
    with (
        database.lock(crawl_lock(source)),
        database.lock(f"import into {source}"),
        database.write() as connection,
    ):
        found = _find_source(connection, source)
        for table in (stored_pages, crawl_urls, crawls, imported_files):
            connection.execute(table.delete().filter_by(source=source))
        note = insert(connection, removed_sources).on_conflict_do_nothing()
        connection.execute(note, {"source": source})
        return _remove(connection, [found], [_digest(found.key)])


def allow(database: Database, targets: Sequence[str], source: str | None = None) -> None:
    """Undo the ban that `remove` left for the same arguments. The text does not come back."""
    with database.write() as connection:
        if not targets:
            lift = removed_sources.delete().filter_by(source=source)
            require(connection.execute(lift).rowcount, f"The source '{source}' was not removed.")
            connection.execute(removals.delete().filter_by(place=_digest(_source_key(source))))
        for target in targets:
            lift = removals.delete().where(removals.c.place.in_(_places([target])))
            lift = lift.filter_by(source=source) if source else lift
            sources = set(connection.scalars(lift.returning(removals.c.source)))
            require(
                sources,
                f"{target} was not removed. Give the address, file or folder that was removed.",
            )
            # The pages that link to it must be fetched in full, because a 304 has no links.
            known = crawl_urls.c.source.in_(sources)
            forget = {"etag": None, "last_modified": None, "cached_outcome": None}
            connection.execute(crawl_urls.update().where(known).values(forget))


def _find(connection: sa.Connection, targets: Sequence[str], source: str | None) -> list[Found]:
    finder, found, missing = Finder(connection, source), [], []
    for target in targets:
        require(target.strip(), "An address or path is empty. Nothing was removed.")
        if each := finder.find(target):
            found.append(each)
        elif not _removed_at(connection, _places([target])):
            missing.append(target)
    where = f"the source '{source}'" if source else "the corpus"
    require(
        not missing,
        f"Nothing in {where} comes from {', '.join(missing)}, so nothing was removed. "
        "`meda search --dropped WORDS` shows a document's address.",
    )
    return found


def _find_source(connection: sa.Connection, source: str) -> Found:
    was_crawled = connection.scalar(sa.select(sa.exists().where(crawls.c.source == source)))
    if not was_crawled and not is_source_removed(connection, source):
        require_sources(connection, [source])
    ids = connection.scalars(sa.select(documents.c.id).filter_by(source=source))
    return Found(_source_key(source), dict.fromkeys(ids, source))


def _remove(connection: sa.Connection, found: list[Found], places: Iterable[str]) -> Removal:
    for each in found:
        _forbid(connection, each)
        _delete(connection, each)
    ids = {key for each in found for key in each.documents}
    survivor = paragraphs.alias()
    orphans = sa.select(sa.func.count()).where(
        paragraphs.c.survivor_id.is_not(None),
        paragraphs.c.ruling.is_distinct_from(Verdict.EXCLUDED),
        ~sa.exists().where(survivor.c.id == paragraphs.c.survivor_id),
    )
    holders = exports_holding(connection, ids | _removed_at(connection, places))
    return Removal(len(ids), connection.execute(orphans).scalar_one(), holders)


def _forbid(connection: sa.Connection, found: Found) -> None:
    place = _digest(found.key)
    ids = {
        _harmless(key, place) if key in found.of_files else key: source
        for key, source in found.documents.items()
    }
    for source, url in found.pages:
        ids |= {document_id(source, spelling): source for spelling in _spellings(url)}
    for file in found.files:
        ids |= dict.fromkeys(_file_ids(file.path, file.checksum), file.source)
    if rows := [{"id": key, "source": source, "place": place} for key, source in ids.items()]:
        connection.execute(insert(connection, removals).on_conflict_do_nothing(), rows)


def _delete(connection: sa.Connection, found: Found) -> None:
    """The index follows the paragraphs, and the review decisions their documents."""
    for ids in batches(found.documents, IDS_PER_QUERY):
        with recounting(connection, paragraphs.c.document_id.in_(ids)):
            for column in (paragraphs.c.document_id, documents.c.id, stored_pages.c.id):
                connection.execute(column.table.delete().where(column.in_(ids)))
    for source, url in found.pages:
        for table in (stored_pages, crawl_urls):
            connection.execute(table.delete().filter_by(source=source, url=url))
    for file in found.files:
        connection.execute(imported_files.delete().filter_by(source=file.source, name=file.name))


def _spellings(url: str) -> set[str]:
    """Those under which a site may link to the same page."""
    address, mark, query = url.partition("://")[2].removeprefix("www.").partition("?")
    variants = product(("http://", "https://"), ("", "www."), [address.rstrip("/")], ("", "/"))
    return {url, *("".join(parts) + mark + query for parts in variants)}


def _file_ids(path: str, checksum: str) -> list[int]:
    """A file is banned by these, whatever the name and source that it comes by."""
    return [document_id("", "", path), document_id("", "", checksum)]


def _harmless(key: int, place: str) -> int:
    """A negative stand-in for a document's id, and the reverse.

    Another file may get the name, and so the ids, of one that is gone. A stand-in bans nothing,
    and still tells which exports held the document.
    """
    return ~key ^ int(place[:15], 16)


def _places(targets: Iterable[str]) -> set[str]:
    """The digests under which `targets` may be remembered."""
    keys = ((path_key(target), address_key(target), target) for target in targets)
    return {_digest(key) for own in keys for key in own}


def _source_key(source: str | None) -> str:
    return f"\0{source}"


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()


def _removed_at(connection: sa.Connection, places: Iterable[str]) -> set[int]:
    query = sa.select(*removals.c["id", "place"])
    return {
        _harmless(key, place) if key < 0 else key
        for part in batches(places, IDS_PER_QUERY)
        for key, place in connection.execute(query.where(removals.c.place.in_(part)))
    }
