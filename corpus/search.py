"""Finding paragraphs by their words."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sqlalchemy as sa

from corpus.late_masking import mask_stored
from corpus.search_index import (
    BLOCK_TERM,
    IDS_PER_BLOCK,
    catch_up,
    paragraph_ids,
    source_term,
    words_of,
)
from corpus.sources import require_sources
from corpus.statistics import NEW
from db.database import Database
from db.search_tables import search_terms
from db.tables import IN_CORPUS, STANDING, documents, paragraphs
from meda_core.errors import require
from meda_core.normal_form import normalise

MAX_WORDS = 1_000
FIRST_STRETCH = 2**16
BRIEF_SECONDS = 0.08

_QUOTATION_MARKS = re.compile('["“”„«»]')


@dataclass(frozen=True, slots=True)
class Hit:
    source: str
    url: str
    title: str
    position: int
    """In its document, from 0."""
    text: str
    verdict: str


@dataclass(frozen=True, slots=True)
class Query:
    phrases: list[str]
    sources: Sequence[str]
    dropped: bool


def search(
    database: Database,
    query: str,
    *,
    sources: Sequence[str] = (),
    limit: int = 20,
    dropped: bool = False,
) -> list[Hit]:
    """The first paragraphs, in the order in which they were stored, that hold all of `query`."""
    asked = Query(phrases_of(query), sources, dropped)
    with database.read() as connection:
        require_sources(connection, sources)
    mask_stored(database)
    catch_up(database)
    with database.read() as connection:
        rows = _matches(connection, asked, paragraph_ids(connection), limit)
    return [Hit(*row[:-2]) for row in rows]


def search_briefly(
    connection: sa.Connection, query: Query, start: int, limit: int
) -> tuple[list[sa.Row[*tuple[Any, ...]]], int | None]:
    """Hits from the paragraph id `start` on, and the id to go on from unless that was all.

    A rare phrase of common words takes long to rule out, so the stretch that is searched doubles
    only while there is time.
    """
    ids, deadline = paragraph_ids(connection), time.monotonic() + BRIEF_SECONDS
    start, size = max(start, ids.start), FIRST_STRETCH
    rows: list[sa.Row[*tuple[Any, ...]]] = []
    while start < ids.stop:
        rows += _matches(connection, query, range(start, start + size), limit + 1 - len(rows))
        if len(rows) > limit:
            return rows[:limit], rows[limit].id
        start, size = start + size, 2 * size
        if time.monotonic() > deadline:
            break
    return rows, start if start < ids.stop else None


def _matches(
    connection: sa.Connection, query: Query, ids: range, limit: int
) -> list[sa.Row[*tuple[Any, ...]]]:
    """Among the indexed paragraphs with those ids: a `Hit`'s fields, and two ids."""
    matching = _on_sqlite if connection.dialect.name == "sqlite" else _on_postgresql
    verdict = sa.func.coalesce(STANDING, NEW).label("verdict")
    sources = list(map(source_term, query.sources))
    found = matching(connection, query.phrases, sources, ids).add_columns(
        *documents.c["source", "url", "title"],
        *paragraphs.c["position", "text"],
        verdict,
        *paragraphs.c["id", "document_id"],
    )
    if not query.dropped:
        found = found.where(verdict.in_([*IN_CORPUS, NEW]))
    # A cursor and no LIMIT: the plan is then the same for rare words and for common ones.
    with connection.execute(found.execution_options(yield_per=min(limit, 1_000))) as rows:
        return list(islice(rows, limit))


def phrases_of(query: str) -> list[str]:
    """Each quotation is a phrase, and so are words without a space between them: ACE-hæmmer."""
    parts = _QUOTATION_MARKS.split(normalise(query))
    if len(parts) % 2 == 0:  # The last mark opens nothing.
        parts[-2:] = [" ".join(parts[-2:])]
    pieces = [*parts[1::2], *" ".join(parts[::2]).split()]
    phrases = list(dict.fromkeys(filter(None, map(words_of, pieces))))
    require(phrases, "There is nothing to search for. Give at least one word or number.")
    require(len(" ".join(phrases).split()) <= MAX_WORDS, f"Search for at most {MAX_WORDS:,} words.")
    return phrases


def _on_sqlite(
    _: sa.Connection, phrases: list[str], sources: list[str], ids: range
) -> sa.Select[()]:
    index = sa.table("search_index", sa.column("rowid"), sa.column("terms"))
    # A phrase holds no quotation mark, so within two it is never syntax.
    parts = [f'"{phrase}"' for phrase in phrases] + [f"({' OR '.join(sources)})"] * bool(sources)
    return (
        sa.select()
        .select_from(index.join(paragraphs, paragraphs.c.id == index.c.rowid).join(documents))
        .where(index.c.terms.match(" AND ".join(parts)))
        .where(index.c.rowid >= ids.start, index.c.rowid < ids.stop)
        .order_by(index.c.rowid)
    )


def _on_postgresql(
    connection: sa.Connection, phrases: list[str], sources: list[str], ids: range
) -> sa.Select[()]:
    # The planner cannot know that few blocks will be read, and would compile or scan for all.
    for setting in ("jit", "enable_seqscan", "enable_hashjoin", "enable_mergejoin"):
        connection.exec_driver_sql(f"SET LOCAL {setting} = off")
    connection.exec_driver_sql("SET LOCAL join_collapse_limit = 1")
    first, last = ids.start // IDS_PER_BLOCK, (ids.stop - 1) // IDS_PER_BLOCK
    blocks = sa.func.generate_series(first, last).table_valued("block", with_ordinality="place")
    blocks = blocks.render_derived()
    terms = sa.literal_column(
        """string_to_array(search_terms.terms COLLATE "C", ' ')""", sa.ARRAY(sa.Text)
    )
    wanted = sa.func.concat(f"{' '.join(phrases)} {BLOCK_TERM}", blocks.c.block)
    key = search_terms.c.id + 0  # Keeps the planner from walking the primary key.
    conditions = [
        key.between(ids.start, ids.stop - 1),
        terms.bool_op("@>")(sa.func.string_to_array(wanted, " ")),
        *(sa.func.strpos(search_terms.c.terms, f" {p} ") > 0 for p in phrases if " " in p),
    ]
    if sources:
        conditions.append(terms.bool_op("&&")(sa.func.string_to_array(" ".join(sources), " ")))
    hits = sa.select(search_terms.c.id).where(*conditions).order_by(key).lateral()
    joined = blocks.join(hits, sa.true()).join(paragraphs, paragraphs.c.id == hits.c.id)
    return sa.select().select_from(joined.join(documents)).order_by(blocks.c.place, hits.c.id)
