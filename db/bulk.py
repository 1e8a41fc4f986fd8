"""Writing many rows through the drivers, at several times the speed of SQLAlchemy's statements."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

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
