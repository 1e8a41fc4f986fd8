"""Keeping the table `totals` true, so that Table 1 never has to count paragraphs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from db.database import insert
from db.tables import IN_CORPUS, STANDING, Verdict, documents, paragraphs, totals

_SUMS = ("paragraphs", "tokens")


def add(connection: sa.Connection, rows: Iterable[tuple[str, str, int, int]]) -> None:
    """Each row is a source, a verdict, and the paragraphs and tokens to add."""
    new = insert(connection, totals)
    sums = {name: totals.c[name] + new.excluded[name] for name in _SUMS}
    upsert = new.on_conflict_do_update(index_elements=list(totals.primary_key), set_=sums)
    if values := [dict(zip(totals.c.keys(), row, strict=True)) for row in rows]:
        connection.execute(upsert, values)


@contextmanager
def recounting(connection: sa.Connection, chosen: sa.ColumnElement[bool]) -> Iterator[None]:
    """Within this, the `chosen` paragraphs may be changed or deleted.

    New and restored paragraphs count as kept, so most of what cleaning writes needs no recount.
    """
    _count(connection, chosen, -1)
    yield
    _count(connection, chosen, 1)


def _count(connection: sa.Connection, chosen: sa.ColumnElement[bool], sign: int) -> None:
    groups = documents.c.source, STANDING
    query = sa.select(*groups, sa.func.count(), sa.func.sum(paragraphs.c.tokens))
    query = query.join_from(paragraphs, documents).where(chosen).group_by(*groups)
    for source, verdict, count, tokens in connection.execute(query).all():
        name = Verdict.KEPT if verdict in (None, *IN_CORPUS) else verdict
        add(connection, [(source, name, sign * count, sign * tokens)])
