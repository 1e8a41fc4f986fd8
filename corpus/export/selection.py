"""Which text goes into an export, and into which split."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import itemgetter

import sqlalchemy as sa
from xxhash import xxh3_64_intdigest

from corpus.cleaning import STORED_RECIPE
from corpus.settings.export import ExportSettings
from db.tables import Verdict, documents, paragraphs
from meda_core.spacing import add_spacing


@dataclass(frozen=True, kw_only=True, slots=True)
class Excerpt:
    """The paragraphs of one document that go into one split."""

    split: str
    id: int
    source: str
    url: str
    title: str
    licence: str
    retrieved_at: datetime
    paragraphs: list[str]
    tokens: int


def exported_verdicts(settings: ExportSettings) -> list[Verdict]:
    duplicates = [Verdict.DUPLICATE, Verdict.NEAR_DUPLICATE] if settings.keep_duplicates else []
    return [Verdict.KEPT, *duplicates]


def excerpts(connection: sa.Connection, settings: ExportSettings) -> Iterator[Excerpt]:
    """In order of document id, which shuffles the sources and does not depend on arrival."""
    described = sa.select(*documents.c["id", "source", "url", "title", "licence", "retrieved_at"])
    descriptions = {row.id: row for row in connection.execute(described)}
    query = (
        sa.select(*paragraphs.c["document_id", "tokens", "text"])
        .where(paragraphs.c.verdict.in_(exported_verdicts(settings)))
        .order_by(paragraphs.c.document_id, paragraphs.c.position)
        .execution_options(yield_per=5_000)
    )
    by_paragraph = settings.split_by == "paragraph"
    for key, group in groupby(connection.execute(query), itemgetter(0)):
        splits: dict[str, list[tuple[int, str]]] = {"train": [], "validation": []}
        for _, tokens, text in group:
            # The draw is a hash, so a split stays the same as the corpus grows.
            draw = xxh3_64_intdigest(text.encode()) if by_paragraph else key
            held_out = draw % 1_000_000 < settings.validation_share * 1_000_000
            splits["validation" if held_out else "train"].append((tokens, text))
        for split, rows in splits.items():
            if rows:
                yield Excerpt(
                    **descriptions[key]._asdict(),
                    split=split,
                    paragraphs=[add_spacing(t) if settings.spacing else t for _, t in rows],
                    tokens=sum(tokens for tokens, _ in rows),
                )


def corpus_checksum(connection: sa.Connection) -> str:
    """Covers the documents, the cleaning rules and how far the cleaning has come."""
    verdict = sa.func.coalesce(paragraphs.c.verdict, sa.literal_column("''"))
    checksum = hashlib.sha256()
    for query in (
        sa.select(documents).order_by(documents.c.id),
        STORED_RECIPE,
        sa.select(verdict, sa.func.count()).group_by(verdict).order_by(verdict),
    ):
        for row in connection.execute(query):
            checksum.update("\0".join(map(str, row)).encode() + b"\n")
    return checksum.hexdigest()
