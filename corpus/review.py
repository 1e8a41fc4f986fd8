"""A reviewer's decisions: exclude a document, or restore a dropped paragraph.

Decisions have tables of their own, and the paragraphs' rulings are derived from those whenever a
decision or a document changes. Verdicts stay the work of cleaning alone, so the two never race.
Callers own the transaction.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from corpus.document import utc_now
from corpus.totals import recounting
from db.bulk import among
from db.database import insert
from db.review_tables import exclusions, restorations
from db.tables import DUPLICATES, FILTERED, STANDING, Verdict, documents, paragraphs
from meda_core.errors import UserError, require
from meda_core.files import value_checksum

RESTORABLE = (*DUPLICATES, *FILTERED)
"""Not retired text: its source has withdrawn or reserved it, or the crawl's rules forbid it."""
IS_EXCLUDED = sa.exists().where(exclusions.c.document_id == documents.c.id)


def exclude(connection: sa.Connection, document_id: int) -> None:
    row = _decision(connection, document_id)
    connection.execute(insert(connection, exclusions).on_conflict_do_nothing(), row)
    _rule(connection, document_id)


def undo_exclusion(connection: sa.Connection, document_id: int) -> None:
    connection.execute(exclusions.delete().filter_by(document_id=document_id))
    _rule(connection, document_id)


def restore(connection: sa.Connection, document_id: int, digest: str, position: int) -> int:
    """Restore the paragraph with that text, though it may have moved. Returns its position."""
    row = _decision(connection, document_id)
    copies = _copies(connection, document_id)[digest]
    require(copies, "The document has changed, and no longer has that paragraph.")
    paragraph = min(copies, key=lambda copy: abs(copy.position - position))
    require(
        paragraph.standing not in (Verdict.EXCLUDED, Verdict.RETIRED),
        f"The document is {paragraph.standing}, so none of it can be restored.",
    )
    if paragraph.standing != Verdict.RESTORED:
        row |= {"digest": digest, "copy": copies.index(paragraph)}
        connection.execute(restorations.insert(), row)
        _rule(connection, document_id)
    return int(paragraph.position)


def undo_restoration(connection: sa.Connection, restoration_id: int) -> None:
    if row := connection.execute(sa.select(restorations).filter_by(id=restoration_id)).first():
        # Two decisions come to share a paragraph when a copy leaves the document.
        same = {"paragraph_id": row.paragraph_id} if row.paragraph_id else {"id": row.id}
        connection.execute(restorations.delete().filter_by(**same))
        _rule(connection, row.document_id)


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def exclusions_checksum(connection: sa.Connection) -> str | None:
    ids = sorted(connection.scalars(sa.select(exclusions.c.document_id)))
    return value_checksum(ids) if ids else None


def note_contents(connection: sa.Connection, ids: Collection[int]) -> None:
    """Before documents are replaced: their decisions are to follow the text that they have now."""
    for table in (exclusions, restorations):
        now = sa.select(documents.c.content_hash).filter_by(id=table.c.document_id)
        update = table.update().values(content_hash=now.scalar_subquery())
        connection.execute(update.where(table.c.document_id.in_(ids)))


def reapply(connection: sa.Connection, written: Mapping[int, Mapping[str, Any]]) -> None:
    """Rule again on documents that have new paragraphs. `written` has their rows, by id."""
    decided: set[int] = set()
    for table in (exclusions, restorations):
        if not connection.execute(table.select().limit(1)).first():
            continue  # An import should not pay for long queries that can find nothing.
        decided |= _follow(connection, table, written)
        query = sa.select(table.c.document_id).where(table.c.document_id.in_(written))
        decided.update(connection.scalars(query))
    for document_id in decided:
        _rule(connection, document_id)


def _follow(
    connection: sa.Connection, table: sa.Table, written: Mapping[int, Mapping[str, Any]]
) -> set[int]:
    """Let decisions follow their text to another place in its file. Returns the ids left behind.

    A record without an id is known by its number, which changes when a row is added above it.
    """
    places = {
        (row["source"], row["file"], row["content_hash"]): key
        for key, row in written.items()
        if row["file"]
    }
    query = sa.select(table, *documents.c["source", "file"], documents.c.content_hash.label("now"))
    query = query.join_from(table, documents)
    left, moved = set(), []
    for old in connection.execute(
        query.where(table.c.content_hash.in_(p[2] for p in places))
    ).all():
        place = places.get((old.source, old.file, old.content_hash))
        if place not in (None, old.document_id):
            row = {name: getattr(old, name) for name in table.c.keys() if name != "id"}  # noqa: SIM118
            moved.append(row | {"document_id": place})
            if old.now != old.content_hash:
                [key] = table.primary_key
                connection.execute(table.delete().where(key == getattr(old, key.name)))
                left.add(old.document_id)
    if moved:
        connection.execute(insert(connection, table).on_conflict_do_nothing(), moved)
    return left


def _decision(connection: sa.Connection, document_id: int) -> dict[str, Any]:
    content = connection.scalar(sa.select(documents.c.content_hash).filter_by(id=document_id))
    if content is None:
        raise UserError("The document is no longer in the corpus.")
    return {"document_id": document_id, "content_hash": content, "decided_at": utc_now()}


def _copies(
    connection: sa.Connection, document_id: int
) -> dict[str, list[sa.Row[*tuple[Any, ...]]]]:
    """A document's paragraphs, by the digest of their text."""
    query = sa.select(*paragraphs.c["id", "position", "text"], STANDING.label("standing"))
    query = query.filter_by(document_id=document_id).order_by(paragraphs.c.position)
    copies = defaultdict(list)
    for row in connection.execute(query):
        copies[text_digest(row.text)].append(row)
    return copies


def _rule(connection: sa.Connection, document_id: int) -> None:
    restored = _locate_restored(connection, document_id)
    ruling: Any = sa.case((paragraphs.c.id.in_(restored), Verdict.RESTORED), else_=None)
    if connection.scalar(sa.select(sa.exists().where(exclusions.c.document_id == document_id))):
        ruling = Verdict.EXCLUDED
    own = paragraphs.c.document_id == document_id
    live = paragraphs.c.verdict.is_distinct_from(Verdict.RETIRED)
    update = paragraphs.update().where(own, live, paragraphs.c.ruling.is_distinct_from(ruling))
    with recounting(connection, own):
        connection.execute(update.values(ruling=ruling))
    survivors = sa.select(sa.func.coalesce(*paragraphs.c["survivor_id", "id"])).where(own)
    _appoint_stand_ins(connection, connection.scalars(survivors).all())


def _locate_restored(connection: sa.Connection, document_id: int) -> list[int]:
    decisions = connection.execute(sa.select(restorations).filter_by(document_id=document_id)).all()
    copies = _copies(connection, document_id) if decisions else {}
    ids = []
    for decision in decisions:
        same = copies[decision.digest]
        key = same[min(decision.copy, len(same) - 1)].id if same else None
        connection.execute(restorations.update().filter_by(id=decision.id), {"paragraph_id": key})
        ids += [key] if key else []
    return ids


def _appoint_stand_ins(connection: sa.Connection, survivor_ids: Collection[int]) -> None:
    """Keep a copy of each text whose survivor is excluded, until cleaning chooses a new one."""
    survivor = paragraphs.alias()
    is_due = survivor.c.ruling == Verdict.EXCLUDED
    query = (
        sa.select(*paragraphs.c["id", "text", "ruling"], is_due.label("is_due"))
        .join_from(paragraphs, documents)
        .join(survivor, survivor.c.id == paragraphs.c.survivor_id)
        .where(among(connection, paragraphs.c.survivor_id, list(survivor_ids)))
        .where(paragraphs.c.ruling.is_(None) | (paragraphs.c.ruling == Verdict.KEPT))
        .where(is_due | (paragraphs.c.ruling == Verdict.KEPT))
        .order_by(documents.c.content_hash, documents.c.id, paragraphs.c.position)
    )
    firsts: dict[str, int] = {}
    former = set()
    for row in connection.execute(query):
        if row.is_due:
            firsts.setdefault(row.text, row.id)
        if row.ruling:
            former.add(row.id)
    due = set(firsts.values())
    for ids, ruling in ((former - due, None), (due - former, Verdict.KEPT)):
        if ids:
            chosen = among(connection, paragraphs.c.id, list(ids))
            with recounting(connection, chosen):
                connection.execute(paragraphs.update().where(chosen).values(ruling=ruling))
