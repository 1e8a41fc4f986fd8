"""Letting duplicates take the place of survivors that lie outside the chosen text."""

from collections import defaultdict

import sqlalchemy as sa

from corpus.dedup.texts import survivors_of
from corpus.dedup.words import read_words
from db.tables import Verdict, documents, paragraphs
from meda_core.batching import batches


def verdicts_within(
    connection: sa.Connection, chosen_ids: sa.Select[int], similarity: float
) -> dict[int, Verdict]:
    """New verdicts for the chosen documents' duplicates whose survivor is not among them.

    They are ranked as `clean` ranks them, and judged against each other.
    """
    survivor, chosen = paragraphs.alias(), chosen_ids.correlate(None).subquery()
    query = (
        sa.select(*paragraphs.c["id", "text"])
        .join_from(paragraphs, documents)
        .join(survivor, survivor.c.id == paragraphs.c.survivor_id)
        .where(documents.c.id.in_(sa.select(chosen)))
        .where(paragraphs.c.ruling.is_(None))
        # On PostgreSQL, NOT IN takes quadratic time once the list is long.
        .where(~sa.exists().where(chosen.c.id == survivor.c.document_id).correlate(survivor))
        .order_by(documents.c.content_hash, documents.c.id, paragraphs.c.position)
        .execution_options(yield_per=5_000)
    )
    copies = defaultdict(list)
    for key, text in connection.execute(query):
        copies[text].append(key)
    lengths = (n for part in batches(copies, 10_000) for n in read_words(part).lengths().tolist())
    length_of = dict(zip(copies, lengths, strict=True))
    texts = sorted(copies, key=lambda text: -length_of[text])
    verdicts: dict[int, Verdict] = {}
    for index, its_survivor in enumerate(survivors_of(texts, similarity).tolist()):
        ids, survives = copies[texts[index]], its_survivor == index
        verdicts |= dict.fromkeys(ids, Verdict.DUPLICATE if survives else Verdict.NEAR_DUPLICATE)
        if survives:
            verdicts[ids[0]] = Verdict.KEPT
    return verdicts
