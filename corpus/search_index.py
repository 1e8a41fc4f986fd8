"""The full-text index. It catches up when it is searched, so crawls and imports never wait for it.

The words are found here and not by the database, whose idea of a word and of letter case depends
on its kind, version and locale.
"""

import re
from collections.abc import Sequence
from functools import cache

import sqlalchemy as sa
from xxhash import xxh3_64_hexdigest

from db.bulk import insert_rows
from db.database import Database
from db.search_tables import search_terms
from db.tables import documents, paragraphs
from meda_core.progress import progress

PARAGRAPHS_PER_COMMIT = 20_000
IDS_PER_BLOCK = 2**14
"""A GIN index finds its hits all at once and in no order, so it is asked a block at a time."""
BLOCK_TERM = "_b"

# A point or comma between digits joins them: 5 mg is not found in 0,5 mg. A GIN index refuses
# long terms, so a run of over 100 letters is several words.
_WORD = re.compile(r"[^\W_]{1,100}(?:[.,](?<=\d.)\d[^\W_]{0,20}){0,10}")

_LAST_INDEXED = sa.select(sa.func.coalesce(sa.func.max(search_terms.c.id), 0)).scalar_subquery()
"""Writers take turns and ids are never used twice, so no paragraph can turn up below this."""
_WAITING = (
    sa.select(paragraphs.c.id, paragraphs.c.text, documents.c.source)
    .join_from(paragraphs, documents)
    .where(paragraphs.c.id > _LAST_INDEXED)
    .order_by(paragraphs.c.id)
)


def words_of(text: str) -> str:
    """The words of normalised text, without letter case, and with a space between each two."""
    return " ".join(_WORD.findall(text.casefold()))


def placed_words(text: str) -> list[tuple[str, int, int]]:
    """Those of `words_of`, each with its start and end in `text`, whose length case can change."""
    places = [place for place, letter in enumerate(text) for _ in letter.casefold()]
    found = _WORD.finditer(text.casefold())
    return [(word[0], places[word.start()], places[word.end() - 1] + 1) for word in found]


@cache
def source_term(source: str) -> str:
    """No word holds an underscore."""
    return f"_s{xxh3_64_hexdigest(source.encode())}"


def paragraph_ids(connection: sa.Connection) -> range:
    first, last = (
        connection.scalar(sa.select(end(paragraphs.c.id))) for end in (sa.func.min, sa.func.max)
    )
    return range(first, last + 1) if first else range(0)


def indexed_share(connection: sa.Connection) -> float:
    """An estimate from the ids, which is 1 only when no paragraph is waiting."""
    ids, last = paragraph_ids(connection), connection.execute(sa.select(_LAST_INDEXED)).scalar_one()
    return len(range(ids.start, last + 1)) / len(ids) if ids else 1.0


def catch_up(database: Database) -> None:
    """Index the paragraphs that have arrived. An interruption loses one batch."""
    with database.read() as connection:
        last = connection.scalar(sa.select(_LAST_INDEXED))
        total = connection.scalar(sa.select(sa.func.count()).where(paragraphs.c.id > last))
    if not total:
        return
    with progress("Indexing new paragraphs", total) as meter:
        while total > 0 and (count := _index_batch(database)):
            total -= count
            meter.advance(count)


def _index_batch(database: Database) -> int:
    """The words are found outside the transaction, which gives other writers their turn."""
    while True:
        with database.read() as connection:
            batch = connection.execute(_WAITING.limit(PARAGRAPHS_PER_COMMIT)).all()
        if not batch:
            return 0
        rows = [
            (key, f"{source_term(source)} {BLOCK_TERM}{key // IDS_PER_BLOCK} {words_of(text)} ")
            for key, text, source in batch
        ]
        with database.write() as connection:
            # Meanwhile the text may have been replaced, masked, or indexed by another search.
            if connection.execute(_WAITING.limit(len(batch))).all() == batch:
                _insert(connection, rows)
                return len(rows)


def _insert(connection: sa.Connection, rows: Sequence[tuple[int, str]]) -> None:
    if connection.dialect.name == "sqlite":
        insert_rows(connection, search_terms, ("id", "terms"), rows)
        connection.exec_driver_sql(
            "INSERT INTO search_index (rowid, terms) SELECT id, terms FROM search_terms "
            "WHERE id >= ?",
            (rows[0][0],),
        )
    else:
        # New entries wait in a list that every search reads whole. Emptying it once is quickest.
        connection.exec_driver_sql("SET LOCAL gin_pending_list_limit = '64MB'")
        connection.exec_driver_sql("SET LOCAL work_mem = '64MB'")
        insert_rows(connection, search_terms, ("id", "terms"), rows)
        connection.exec_driver_sql("SELECT gin_clean_pending_list('search_index')")
