"""Many rows in one statement, at several times the speed of a statement for each."""

import json
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from meda_core.batching import batches

ROWS_PER_INSERT = 1_000


def insert_rows(
    connection: sa.Connection,
    table: sa.Table,
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
) -> None:
    target = f"{table.name} ({', '.join(columns)})"
    for batch in batches(rows, ROWS_PER_INSERT):
        if connection.dialect.name == "sqlite":
            # A full-text index that triggers feed is flushed after each statement, so use few.
            places = ",".join([f"({','.join('?' * len(columns))})"] * len(batch))
            values = tuple(value for row in batch for value in row)
            connection.exec_driver_sql(f"INSERT INTO {target} VALUES {places}", values)
        else:
            _copy(connection, target, batch)


def read_columns(connection: sa.Connection, query: sa.Select[Any]) -> list[list[Any]]:
    """Integers and text straight from the driver, since wrapping rows costs as much as reading."""
    with connection.execute(query) as result:
        rows = result.cursor.fetchall()
    return [list(map(itemgetter(n), rows)) for n in range(len(query.selected_columns))]


def among(
    connection: sa.Connection, column: sa.ColumnElement[int], ids: list[int]
) -> sa.ColumnElement[bool]:
    """`column.in_(ids)` with one parameter, however many ids there are."""
    if connection.dialect.name == "sqlite":
        return column.in_(sa.select(sa.func.json_each(json.dumps(ids)).table_valued("value")))
    return column.in_(sa.select(sa.func.unnest(_array(ids)))) & _within(column, ids)


def look_up(
    connection: sa.Connection, column: sa.ColumnElement[int], ids: list[int], values: list[int]
) -> tuple[sa.ColumnElement[bool], sa.ColumnElement[int]]:
    """For an UPDATE: the condition that `column` is one of `ids`, and that one's value."""
    if connection.dialect.name == "sqlite":
        pairs = json.dumps(dict(zip(ids, values, strict=True)))
        rows = sa.func.json_each(pairs).table_valued("key", "value")
        return column == sa.cast(rows.c.key, sa.Integer), rows.c.value
    rows = sa.func.unnest(_array(ids), _array(values)).table_valued("key", "value").render_derived()
    return (column == rows.c.key) & _within(column, ids), rows.c.value


def _within(column: sa.ColumnElement[int], ids: list[int]) -> sa.ColumnElement[bool]:
    """PostgreSQL would read a whole table for a long list of keys. This bounds the read."""
    return column.between(min(ids), max(ids)) if ids and column.primary_key else sa.true()


def _array(numbers: list[int]) -> sa.ColumnElement[Any]:
    """As text, because psycopg takes several times longer over a list."""
    text = f"{{{json.dumps(numbers)[1:-1]}}}"
    return sa.cast(sa.literal(text, sa.Text), postgresql.ARRAY(sa.BigInteger))


def _copy(connection: sa.Connection, target: str, rows: Iterable[Sequence[Any]]) -> None:
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
