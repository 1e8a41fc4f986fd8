"""Many rows in one statement, at several times the speed of a statement for each."""

import json
from collections.abc import Iterable, Sequence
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


def among(
    connection: sa.Connection, column: sa.ColumnElement[int], ids: list[int]
) -> sa.ColumnElement[bool]:
    """`column.in_(ids)` with one parameter, however many ids there are."""
    if connection.dialect.name == "sqlite":
        return column.in_(sa.select(sa.func.json_each(json.dumps(ids)).table_valued("value")))
    return column == sa.any_(_array(ids))


def lookup_table(connection: sa.Connection, keys: list[int], values: list[int]) -> sa.FromClause:
    """A table with the columns `key` and `value`, to update another from."""
    if connection.dialect.name == "sqlite":
        pairs = json.dumps(dict(zip(keys, values, strict=True)))
        rows = sa.func.json_each(pairs).table_valued("key", "value")
        return sa.select(sa.cast(rows.c.key, sa.Integer).label("key"), rows.c.value).subquery()
    columns = sa.func.unnest(_array(keys), _array(values))
    return columns.table_valued("key", "value").render_derived()


def _array(numbers: list[int]) -> sa.ColumnElement[Any]:
    """As text, because psycopg takes several times longer over a list."""
    text = f"{{{json.dumps(numbers)[1:-1]}}}"
    return sa.cast(sa.literal(text, sa.Text), postgresql.ARRAY(sa.BigInteger))


def _copy(connection: sa.Connection, target: str, rows: Iterable[Sequence[Any]]) -> None:
    import psycopg

    statement = f"COPY {target} FROM STDIN"
    driver: Any = connection.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.OperationalError as error:
        raise sa.exc.OperationalError(statement, None, error) from error
