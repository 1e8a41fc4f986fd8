"""Looking at what cleaning has dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from corpus.sources import require_sources
from db.tables import DUPLICATES, IN_CORPUS, STANDING, Verdict, documents, paragraphs
from meda_core.settings import refuse_unknown

REASONS = [verdict.value for verdict in Verdict if verdict not in IN_CORPUS]


@dataclass(frozen=True, slots=True)
class Survivor:
    source: str
    url: str
    text: str


@dataclass(frozen=True, slots=True)
class Dropped:
    reason: str
    source: str
    url: str
    text: str
    survivor: Survivor | None

    def __str__(self) -> str:
        own = f"{self.source}  {self.url}  [{self.reason}]\n  {self.text}"
        if not self.survivor:
            return own
        return (
            f"{own}\n  Kept in {self.survivor.source}  {self.survivor.url}\n  {self.survivor.text}"
        )


def dropped_paragraphs(
    connection: sa.Connection, reason: str | None, sources: Sequence[str], limit: int
) -> list[Dropped]:
    """In order of document id, which shuffles the documents."""
    reasons = [reason.lower().replace("-", "_")] if reason else REASONS
    refuse_unknown(reasons, REASONS, "--reason")
    require_sources(connection, sources)
    survivor, its_document = paragraphs.alias(), documents.alias()
    query = (
        sa.select(STANDING, *documents.c["source", "url"], paragraphs.c.text)
        .add_columns(*its_document.c["source", "url"], survivor.c.text)
        .join_from(paragraphs, documents)
        .outerjoin(survivor, (survivor.c.id == paragraphs.c.survivor_id) & STANDING.in_(DUPLICATES))
        .outerjoin(its_document, its_document.c.id == survivor.c.document_id)
        .where(STANDING.in_(reasons))
        .where(documents.c.source.in_(sources) if sources else sa.true())
        .order_by(paragraphs.c.document_id, paragraphs.c.position)
        .limit(limit)
    )
    return [
        Dropped(why, source, url, text, Survivor(*kept) if kept[0] else None)
        for why, source, url, text, *kept in connection.execute(query)
    ]
