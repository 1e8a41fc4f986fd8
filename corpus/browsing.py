"""What the web pages read of the corpus. Each query walks an index for one page's worth."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from corpus.review import IS_EXCLUDED
from corpus.statistics import NEW
from db.review_tables import exclusions, restorations
from db.tables import IS_DROPPED, STANDING, documents, paragraphs, totals

Rows = Sequence[sa.Row[*tuple[Any, ...]]]

_STANDS_DROPPED = IS_DROPPED & paragraphs.c.ruling.is_(None)


def source_names(connection: sa.Connection) -> list[str]:
    return sorted(
        set(connection.scalars(sa.select(totals.c.source).where(totals.c.paragraphs > 0)))
    )


def documents_of(connection: sa.Connection, source: str, start: int, limit: int) -> Rows:
    """By id from `start`, which shuffles them."""
    query = _documents().where(documents.c.source == source, documents.c.id >= start)
    return connection.execute(query.order_by(documents.c.id).limit(limit)).all()


def document(connection: sa.Connection, document_id: int) -> sa.Row[*tuple[Any, ...]] | None:
    return connection.execute(_documents().where(documents.c.id == document_id)).first()


def dropped_counts(connection: sa.Connection, document_id: int) -> Rows:
    """Each reason, how many paragraphs it has dropped, and the position of the first."""
    query = sa.select(paragraphs.c.verdict, sa.func.count(), sa.func.min(paragraphs.c.position))
    query = query.where(paragraphs.c.document_id == document_id, _STANDS_DROPPED)
    return connection.execute(query.group_by(paragraphs.c.verdict)).all()


def paragraphs_of(connection: sa.Connection, document_id: int, start: int, count: int) -> Rows:
    position = paragraphs.c.position
    chosen = (paragraphs.c.document_id == document_id) & position.between(start, start + count - 1)
    return connection.execute(_paragraphs().where(chosen).order_by(position)).all()


def dropped(
    connection: sa.Connection, source: str, reason: str, start: tuple[int, int], limit: int
) -> Rows:
    """By document id and position, from `start`."""
    has_reason = _STANDS_DROPPED & (paragraphs.c.verdict == reason)
    owners = sa.select(documents.c.id).where(
        documents.c.source == source, documents.c.id >= start[0]
    )
    owners = owners.where(sa.exists().where(paragraphs.c.document_id == documents.c.id, has_reason))
    # The first of them may have no more.
    ids = connection.scalars(owners.order_by(documents.c.id).limit(limit + 1)).all()
    place = paragraphs.c["document_id", "position"]
    query = _paragraphs().where(paragraphs.c.document_id.in_(ids), has_reason)
    query = query.where((place[0] > start[0]) | (place[1] >= start[1]))
    return connection.execute(query.order_by(*place).limit(limit)).all()


def decisions(connection: sa.Connection, start: int, limit: int) -> Rows:
    """Newest first. `restoration` is 0 for an exclusion."""
    none = sa.literal_column("0", sa.Integer)
    both = sa.union_all(
        sa.select(
            *restorations.c["document_id", "decided_at", "paragraph_id"],
            restorations.c.id.label("restoration"),
        ),
        sa.select(*exclusions.c["document_id", "decided_at"], none, none),
    ).subquery()
    query = (
        sa.select(both, *documents.c["source", "url", "title"])
        .add_columns(*paragraphs.c["position", "text", "verdict", "ruling"])
        .join_from(both, documents, documents.c.id == both.c.document_id)
        .outerjoin(paragraphs, paragraphs.c.id == both.c.paragraph_id)
        .order_by(both.c.decided_at.desc(), both.c.restoration.desc(), both.c.document_id)
    )
    return connection.execute(query.offset(start).limit(limit)).all()


def _documents() -> sa.Select[Any]:
    last = sa.select(sa.func.max(paragraphs.c.position)).filter_by(document_id=documents.c.id)
    length = sa.func.coalesce(last.scalar_subquery() + 1, 0)
    return sa.select(documents, IS_EXCLUDED.label("is_excluded"), length.label("length"))


def _paragraphs() -> sa.Select[Any]:
    """Each with its document's name, its survivor and the decision that restored it."""
    survivor, its_document = paragraphs.alias(), documents.alias()
    theirs = [
        *survivor.c["text", "position", "document_id"],
        *its_document.c["source", "url", "title"],
    ]
    restoration = sa.select(sa.func.max(restorations.c.id)).where(
        restorations.c.document_id == paragraphs.c.document_id,
        restorations.c.paragraph_id == paragraphs.c.id,
    )
    return (
        sa.select(*paragraphs.c["document_id", "position", "kind", "verdict", "text"])
        .add_columns(sa.func.coalesce(STANDING, NEW).label("standing"))
        .add_columns(restoration.scalar_subquery().label("restoration"))
        .add_columns(*documents.c["url", "title"])
        .add_columns(*(column.label(f"survivor_{column.name}") for column in theirs))
        .join_from(paragraphs, documents)
        .outerjoin(survivor, survivor.c.id == paragraphs.c.survivor_id)
        .outerjoin(its_document, its_document.c.id == survivor.c.document_id)
    )
