"""The one writer of documents. Callers own the transaction, so they can commit more with it."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from corpus import review, totals
from corpus.document import Document, Paragraph, utc_now
from corpus.masking import count_masks, mask, mask_address, mask_paragraphs
from db.bulk import insert_rows
from db.database import insert
from db.removal_tables import removals
from db.tables import Verdict, documents, paragraphs, profiles
from meda_core.batching import batches
from meda_core.spacing import count_tokens

IDS_PER_QUERY = 5_000
"""Well under the limit that either database sets on the parameters of a statement."""

_DESCRIPTION = ("title", "department", "licence")


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    REMOVED = "removed"
    """Not stored, because `meda remove` took it out for good."""


class Prepared(NamedTuple):
    """A masked document as the tables hold it, in plain values that are cheap to pickle."""

    id: int
    description: dict[str, Any]
    """Its row in `documents`."""
    kinds: list[str]
    tokens: list[int]
    texts: list[str]


def prepare(document: Document) -> Prepared:
    """The part of storing that needs no database, so that workers can do it."""
    written = [paragraph.text for paragraph in document.paragraphs]
    kinds = [paragraph.kind for paragraph in document.paragraphs]
    texts, masked = list(mask_paragraphs(document.paragraphs)), document
    # A hash of the unmasked text would give a CPR number away to anyone who tried them all.
    if texts != written:
        masked = replace(document, paragraphs=tuple(map(Paragraph, texts, kinds)))
    title, department = mask(document.title), mask(document.department)
    description = {
        "id": document.id,
        "source": document.source,
        "url": mask_address(document.url),
        "file": document.file,
        "title": title,
        "department": department,
        "licence": document.licence,
        "retrieved_at": document.retrieved_at,
        "retired_at": None,
        "content_hash": masked.content_hash(),
        "masks": json.dumps(count_masks("\n".join([title, department, *texts]))),
    }
    tokens = list(map(count_tokens, texts))
    return Prepared(document.id, description, list(map(str, kinds)), tokens, texts)


def store_documents(connection: sa.Connection, incoming: Iterable[Document]) -> Counter[Change]:
    return store_prepared(connection, map(prepare, incoming))


def store_prepared(connection: sa.Connection, prepared: Iterable[Prepared]) -> Counter[Change]:
    """Add new documents and replace changed ones.

    A document whose text is the same keeps its paragraphs, verdicts and retrieval time.
    """
    changes: Counter[Change] = Counter()
    for batch in batches(prepared, IDS_PER_QUERY):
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
        own = paragraphs.c.document_id.in_(batch)
        with totals.recounting(connection, own):
            values = {"verdict": Verdict.RETIRED, "survivor_id": None, "ruling": None}
            connection.execute(paragraphs.update().where(own).values(values))
        connection.execute(profiles.delete().where(profiles.c.document_id.in_(batch)))
    return retired


def _store(connection: sa.Connection, incoming: dict[int, Prepared]) -> Counter[Change]:
    query = sa.select(documents).where(documents.c.id.in_(incoming))
    stored = {row.id: row for row in connection.execute(query)}
    removed = set(connection.scalars(sa.select(removals.c.id).where(removals.c.id.in_(incoming))))
    changes: Counter[Change] = Counter()
    rows, rewritten = [], []
    for key, document in incoming.items():
        old, row = stored.get(key), document.description
        if key in removed:
            changes[Change.REMOVED] += 1
            continue
        if old is None or old.content_hash != row["content_hash"] or old.retired_at:
            rewritten.append(document)
        elif any(getattr(old, name) != row[name] for name in _DESCRIPTION):
            row = row | {"retrieved_at": old.retrieved_at}
        else:
            changes[Change.UNCHANGED] += 1
            continue
        changes[Change.NEW if old is None else Change.CHANGED] += 1
        rows.append(row)
    if replaced := [document.id for document in rewritten if document.id in stored]:
        review.note_contents(connection, replaced)
        with totals.recounting(connection, paragraphs.c.document_id.in_(replaced)):
            for table in (profiles, paragraphs):
                connection.execute(table.delete().where(table.c.document_id.in_(replaced)))
    if rows:
        upsert = insert(connection, documents)
        columns = {name: upsert.excluded[name] for name in rows[0] if name != "id"}
        connection.execute(upsert.on_conflict_do_update(index_elements=["id"], set_=columns), rows)
    if rewritten:
        _add_paragraphs(connection, rewritten)
    return changes


def _add_paragraphs(connection: sa.Connection, written: list[Prepared]) -> None:
    lines = (
        (document.id, position, *line)
        for document in written
        for position, line in enumerate(
            zip(document.kinds, document.tokens, document.texts, strict=True)
        )
    )
    insert_rows(
        connection, paragraphs, ("document_id", "position", "kind", "tokens", "text"), lines
    )
    counts, tokens = Counter[str](), Counter[str]()
    for document in written:
        counts[document.description["source"]] += len(document.tokens)
        tokens[document.description["source"]] += sum(document.tokens)
    totals.add(connection, ((name, Verdict.KEPT, counts[name], tokens[name]) for name in counts))
    review.reapply(connection, {document.id: document.description for document in written})
