"""Which text goes into an export, and into which split."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from xxhash import xxh3_64_intdigest

from corpus.cleaning import STORED_RECIPE
from corpus.export.excerpt import Description, Excerpt
from corpus.export.tally import NOT_CLEANED, Tally
from corpus.review import exclusions_checksum
from corpus.settings.export import NO_LICENCE, ExportSettings
from corpus.sources import require_sources
from db.review_tables import restorations
from db.tables import DUPLICATES, FILTERED, IN_CORPUS, STANDING, Verdict, documents, paragraphs
from meda_core.errors import require
from meda_core.normal_form import normalise
from meda_core.progress import Meter, progress


def licence_key(licence: str) -> str:
    return normalise(licence).casefold() or NO_LICENCE


def choice(connection: sa.Connection, settings: ExportSettings) -> sa.ColumnElement[bool] | None:
    """The condition on `documents` for the chosen sources and licences. None takes them all."""
    conditions = []
    if settings.sources:
        require_sources(connection, settings.sources)
        conditions.append(documents.c.source.in_(settings.sources))
    if settings.licences:
        stored = sorted(connection.scalars(sa.select(documents.c.licence).distinct()))
        choices = ", ".join(f"'{licence or NO_LICENCE}'" for licence in stored)
        for licence in settings.licences:
            require(
                licence_key(licence) in map(licence_key, stored),
                f"No text has the licence '{licence}'. Choose from: {choices}.",
            )
        wanted = set(map(licence_key, settings.licences))
        conditions.append(documents.c.licence.in_([x for x in stored if licence_key(x) in wanted]))
    return sa.and_(*conditions) if conditions else None


def excerpts(
    connection: sa.Connection,
    settings: ExportSettings,
    chosen: sa.ColumnElement[bool] | None,
    similarity: float,
    tally: Tally,
) -> Iterator[Excerpt]:
    """In order of document id, which shuffles the sources and does not depend on arrival."""
    described = sa.select(*documents.c[Description._fields])
    query = sa.select(*paragraphs.c["document_id", "id"], STANDING, *paragraphs.c["tokens", "text"])
    exported = {*IN_CORPUS, *(DUPLICATES if settings.keep_duplicates else ())}
    if settings.keep_filtered:
        exported |= set(FILTERED)
    revised: dict[int, Verdict] = {}
    if chosen is not None:
        chosen_ids = sa.select(documents.c.id).where(chosen)
        described = described.where(chosen)
        query = query.where(paragraphs.c.document_id.in_(chosen_ids))
        if not settings.keep_duplicates:
            from corpus.export.takeover import verdicts_within  # Other exports need no SciPy.

            revised = verdicts_within(connection, chosen_ids, similarity)
    descriptions = {row[0]: Description._make(row) for row in _rows(connection, described)}
    total = connection.scalar(query.with_only_columns(sa.func.count(paragraphs.c.id)))
    query = query.order_by(paragraphs.c.document_id, paragraphs.c.position)
    with progress("Exporting paragraphs", total) as meter:
        for key, group in groupby(_rows(connection, query, meter), itemgetter(0)):
            document, texts, sizes = descriptions[key], [], []
            for _, paragraph_id, stored, tokens, text in group:
                if (verdict := revised.get(paragraph_id, stored)) in exported:
                    texts.append(text)
                    sizes.append(tokens)
                else:
                    tally.dropped[document.source][str(verdict or NOT_CLEANED)] += 1
            yield from _split(document, texts, sizes, settings)


def _rows(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], meter: Meter | None = None
) -> Iterator[Sequence[Any]]:
    """Fetching and reporting them one by one would take longer than reading them."""
    for rows in connection.execute(query.execution_options(yield_per=5_000)).partitions():
        yield from rows
        if meter:
            meter.advance(len(rows))


def _split(
    document: Description, texts: list[str], sizes: list[int], settings: ExportSettings
) -> Iterator[Excerpt]:
    def split_of(draw: int) -> str:
        """The draw is a hash, so a split stays the same as the corpus grows."""
        return "validation" if draw % 10**6 < settings.validation_share * 10**6 else "train"

    if settings.split_by == "paragraph":
        splits = [split_of(xxh3_64_intdigest(text.encode())) for text in texts]
        for split in sorted(set(splits)):
            own = [index for index, name in enumerate(splits) if name == split]
            yield Excerpt(document, split, [texts[i] for i in own], [sizes[i] for i in own])
    elif texts:
        yield Excerpt(document, split_of(document.id), texts, sizes)


def corpus_checksum(connection: sa.Connection) -> str:
    """Covers the documents, the cleaning rules, the review and how far the cleaning has come."""
    counts = connection.execute(sa.select(STANDING, sa.func.count()).group_by(STANDING))
    # Sorted here, because a server's order of text depends on its locale.
    by_verdict = sorted((name or "", count) for name, count in counts)
    checksum = hashlib.sha256()
    for rows in (
        _rows(connection, sa.select(documents).order_by(documents.c.id)),
        connection.execute(STORED_RECIPE),
        by_verdict,
        [[excluded]] if (excluded := exclusions_checksum(connection)) else [],
        sorted(connection.execute(sa.select(*restorations.c["document_id", "digest", "copy"]))),
    ):
        for row in rows:
            checksum.update("\0".join(map(str, row)).encode() + b"\n")
    return checksum.hexdigest()
