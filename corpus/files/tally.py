"""Counting keys in flat memory."""

import errno
import sqlite3
from functools import cached_property


class Tally:
    """A counter in a private database, which spills to a temporary file that has no name."""

    @cached_property
    def _counts(self) -> sqlite3.Connection:
        counts = sqlite3.connect("")
        counts.executescript(
            "PRAGMA cache_size = -32000; PRAGMA journal_mode = OFF;"
            "CREATE TABLE counts (key PRIMARY KEY, n DEFAULT 1) WITHOUT ROWID"
        )
        return counts

    def add(self, key: str | int) -> int:
        """How often the key has been added, this time included."""
        if self._run("INSERT OR IGNORE INTO counts (key) VALUES (?)", key).rowcount:
            return 1
        again = "UPDATE counts SET n = n + 1 WHERE key = ? RETURNING n"
        return int(self._run(again, key).fetchone()[0])

    def __contains__(self, key: str | int) -> bool:
        return bool(self._run("SELECT 1 FROM counts WHERE key = ?", key).fetchone())

    def _run(self, statement: str, key: str | int) -> sqlite3.Cursor:
        try:
            return self._counts.execute(statement, (key,))
        except sqlite3.OperationalError as error:
            raise OSError(errno.ENOSPC, f"No room for a temporary file ({error})") from error

    def close(self) -> None:
        if "_counts" in vars(self):
            self._counts.close()
