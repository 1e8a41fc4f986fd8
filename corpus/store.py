"""The one writer of documents. Callers own the transaction, so they can commit more with it."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

import sqlalchemy as sa

from corpus.document import Document, utc_now
from db.database import insert
from db.tables import Verdict, documents, paragraphs
from meda_core.batching import batches
from meda_core.spacing import count_tokens

IDS_PER_QUERY = 5_000
"""Well under the limit that either database sets on the parameters of a statement."""

_DESCRIPTION = ("title", "department", "licence")


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


def store_documents(connection: sa.Connection, incoming: Iterable[Document]) -> Counter[Change]:
    """Add new documents and replace changed ones.

    A document whose text is the same keeps its paragraphs, verdicts and retrieval time.
    """
    changes: Counter[Change] = Counter()
    for batch in batches(incoming, IDS_PER_QUERY):
        changes += _store(connection, {document.id: document for document in batch})
    return changes


def retire_documents(connection: sa.Connection, ids: Iterable[int]) -> int:
    """Mark documents as gone from their source, and return how many were not marked before.

    Their text stays in the database and leaves the exports.
    """
    retired = 0
    for batch in batches(ids, IDS_PER_QUERY):
        live = documents.c.id.in_(batch) & documents.c.retired_at.is_(None)
        update = documents.update().where(live).values(retired_at=utc_now())
        retired += connection.execute(update).rowcount
        connection.execute(
            paragraphs.update()
            .where(paragraphs.c.document_id.in_(batch))
            .values(verdict=Verdict.RETIRED, survivor_id=None, fingerprint=None)
        )
    return retired


def _store(connection: sa.Connection, incoming: dict[int, Document]) -> Counter[Change]:
    query = sa.select(documents).where(documents.c.id.in_(incoming))
    stored = {row.id: row for row in connection.execute(query)}
    changes: Counter[Change] = Counter()
    rows, rewritten = [], []
    for key, document in incoming.items():
        old, content_hash = stored.get(key), document.content_hash()
        row = {name: getattr(document, name) for name in ("source", "url", "file", *_DESCRIPTION)}
        row |= {"id": key, "content_hash": content_hash, "retired_at": None}
        if old is None or old.content_hash != content_hash or old.retired_at:
            rewritten.append(key)
            row["retrieved_at"] = document.retrieved_at
        elif any(getattr(old, name) != row[name] for name in _DESCRIPTION):
            row["retrieved_at"] = old.retrieved_at
        else:
            changes[Change.UNCHANGED] += 1
            continue
        changes[Change.NEW if old is None else Change.CHANGED] += 1
        rows.append(row)
    if rows:
        upsert = insert(connection, documents)
        columns = {name: upsert.excluded[name] for name in rows[0] if name != "id"}
        connection.execute(upsert.on_conflict_do_update(index_elements=["id"], set_=columns), rows)
    if replaced := [key for key in rewritten if key in stored]:
        connection.execute(paragraphs.delete().where(paragraphs.c.document_id.in_(replaced)))
    lines = (
        {
            "document_id": key,
            "position": position,
            "kind": paragraph.kind.value,
            "tokens": count_tokens(paragraph.text),
            "text": paragraph.text,
        }
        for key in rewritten
        for position, paragraph in enumerate(incoming[key].paragraphs)
    )
    for batch in batches(lines, 50_000):
        connection.execute(paragraphs.insert(), batch)
    return changes
