"""What visits write to the corpus and to the stored pages. The caller owns the transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from corpus.document import document_id, utc_now
from corpus.store import Change, retire_documents, store_documents
from crawler.visits import RETIRING, Visit
from db.crawl_tables import stored_pages
from db.database import insert
from db.tables import documents


@dataclass(frozen=True, slots=True)
class Written:
    changed: int
    """Documents that are new or differ."""
    retired: set[str]
    """The addresses of documents that have now left the corpus."""


def write_documents(connection: sa.Connection, source: str, visits: Sequence[Visit]) -> Written:
    """Store and retire what `visits` say. A page without text leaves its document as it was."""
    changes = store_documents(connection, filter(None, (visit.document for visit in visits)))
    leaving = {
        document_id(source, v.target.url): v.target.url for v in visits if v.outcome in RETIRING
    }
    retired = {url for key, url in leaving.items() if retire_documents(connection, [key])}
    delete_pages(connection, leaving)
    return Written(changes[Change.NEW] + changes[Change.CHANGED], retired)


def write_pages(connection: sa.Connection, source: str, visits: Sequence[Visit]) -> None:
    """A document's stored page is the one that it came from, or there is none."""
    delete_pages(connection, (v.document.id for v in visits if v.document))
    if textless := [document_id(source, v.target.url) for v in visits if v.copy and not v.document]:
        has_document = sa.exists().where(documents.c.id == stored_pages.c.id)
        delete = stored_pages.delete().where(stored_pages.c.id.in_(textless), ~has_document)
        connection.execute(delete)
    rows = [
        {
            "id": document_id(source, visit.target.url),
            "source": source,
            "url": visit.target.url,
            "format": visit.copy.format,
            "retrieved_at": utc_now(),
            "body": visit.copy.body,
        }
        for visit in visits
        if visit.copy
    ]
    if rows:
        connection.execute(insert(connection, stored_pages).on_conflict_do_nothing(), rows)


def delete_pages(connection: sa.Connection, ids: Iterable[int]) -> None:
    if ids := list(ids):
        connection.execute(stored_pages.delete().where(stored_pages.c.id.in_(ids)))
