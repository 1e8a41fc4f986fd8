"""Rewriting a database's files, so that deleted rows are gone from them too."""

from collections.abc import Iterable

import sqlalchemy as sa

from db.database import Database
from meda_core.errors import require


def scrub(database: Database, tables: Iterable[sa.Table]) -> str:
    """Returns what the user should know of the copies that may remain."""
    with database.write() as connection:
        on_sqlite = connection.dialect.name == "sqlite"
        if on_sqlite:
            # Until its parts are merged, FTS5 keeps a deleted word and a note that it is deleted.
            connection.exec_driver_sql(
                "INSERT INTO search_index (search_index) VALUES ('optimize')"
            )
    with database.read() as connection:
        if on_sqlite:
            connection.exec_driver_sql("COMMIT")
            # `secure_delete` misses the stale copies that moving a row leaves in a page.
            connection.exec_driver_sql("VACUUM")
            require(
                not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar(),
                "Another program is reading the database, so the text is still in its files. "
                "Close that program, and run this command again.",
            )
            return "The text is gone from the database's files. Backups still hold it."
        connection.execution_options(isolation_level="AUTOCOMMIT")
        # A plain VACUUM leaves the bytes in place, and the words in the GIN index.
        names = ", ".join(table.name for table in tables)
        connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {names}")
    return (
        "The tables were rewritten without the text. It remains in the server's write-ahead log "
        "until that is reused, in backups and replicas, and for transactions that were open."
    )
