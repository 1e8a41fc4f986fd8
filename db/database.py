"""Connections, transactions and locks that behave alike on SQLite and PostgreSQL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.dialects import postgresql, sqlite

from db import leases, schema
from db.engines import parse_url, postgresql_engine, sqlite_engine
from db.failures import DAMAGED, failure
from db.leases import lock_key
from meda_core.errors import UserError, require

DEFAULT_URL = "sqlite:///meda.db"
BUSY_TIMEOUT_SECONDS = 120


class NoCorpusError(UserError):
    def __init__(self, name: object) -> None:
        super().__init__(
            f"There is no corpus in {name}. Check --db or MEDA_DB, "
            "or add text with `meda crawl` or `meda import`."
        )


class Database:
    """An open, migrated database: `url`, else `MEDA_DB`, else `meda.db` in the current folder.

    A command that only looks passes `create=False`, so that a mistyped address is an error.
    """

    def __init__(self, url: str | None = None, *, create: bool = True) -> None:
        parsed = parse_url(url or os.environ.get("MEDA_DB") or DEFAULT_URL)
        self._file = None
        self._lock_holders: set[Any] = set()
        """The driver's own connections, which unlike SQLAlchemy's never connect again."""
        if parsed.get_backend_name() == "sqlite":
            self._file = Path(str(parsed.database)).expanduser().resolve()
            if not (create or self._file.exists()):
                raise NoCorpusError(self._file)
            self._engine = sqlite_engine(self._file, BUSY_TIMEOUT_SECONDS)
        else:
            self._engine = postgresql_engine(parsed)
        self.name = str(self._file or parsed.set(query={}))
        """How messages refer to the database. It never holds the password."""
        self.is_server = self._file is None
        """Whether other machines may be using it too."""
        # A server needs no more than the turns of `write`. SQLite's first opening is outside them.
        with nullcontext() if self.is_server else self.lock("migration", wait=True):
            self._migrate(create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One snapshot, which writers neither change nor wait for."""
        with self._connect() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, committed at the end. Keep it short: writers take turns."""
        with self._connect() as connection:
            if self._file:
                # A deferred transaction that meets another writer fails without waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # Taking turns here too rules out deadlocks between a crawl and `clean`.
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(lock_key("write"))))
                # A lock ends with its connection, so after a restart another may be at the job.
                for holder in list(self._lock_holders):
                    holder.execute("SELECT 1")
            yield connection
            connection.commit()

    @contextmanager
    def autocommit(self) -> Iterator[sa.Connection]:
        """Each statement is a transaction, and does not take turns with the writers."""
        with self._connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def lock(self, job: str, *, wait: bool = False) -> Iterator[None]:
        """Be the only process that does `job`. The lock ends with its process, however it dies."""
        busy = UserError(f"Another {job} is running on {self.name}. Wait for it to end.")
        if self._file:
            lock = FileLock(f"{self._file}-{lock_key(job):08x}.lock", mode=0o600)
            try:
                held = lock.acquire(blocking=wait)
            except Timeout:
                raise busy from None
            with held:
                yield
            return
        with self.autocommit() as connection:
            take = sa.func.pg_advisory_lock if wait else sa.func.pg_try_advisory_lock
            if connection.scalar(sa.select(take(lock_key(job)))) is False:
                raise busy
            self._lock_holders.add(holder := connection.connection.driver_connection)
            try:
                leases.clear_expired(connection)
                if leases.holder(connection, job):
                    raise busy
                yield
            finally:
                self._lock_holders.remove(holder)
                with suppress(sa.exc.SQLAlchemyError):  # A broken connection holds no lock.
                    connection.execute(sa.select(sa.func.pg_advisory_unlock(lock_key(job))))

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (sa.exc.IntegrityError, sa.exc.DataError):
            raise  # These are meda's own faults.
        except (sa.exc.DBAPIError, self._engine.dialect.loaded_dbapi.Error) as error:
            raise failure(self.name, getattr(error, "orig", error)) from error

    def _migrate(self, create: bool) -> None:
        with self.read() as connection:
            revision = schema.checked_revision(connection, self.name)
            if self._file:
                _require_whole_pages(connection, self._file)
        if not (create or revision):
            raise NoCorpusError(self.name)
        if self._file:
            # This changes the file, so it waits until the file is known to be meda's.
            with self._connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        if revision != schema.latest_revision():
            with self.write() as connection:
                schema.upgrade(connection)


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that offers `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _require_whole_pages(connection: sa.Connection, file: Path) -> None:
    """SQLite notices a missing page, but fills up a last page that is cut short with zeros."""
    part = file.stat().st_size % connection.exec_driver_sql("PRAGMA page_size").scalar_one()
    log = Path(f"{file}-wal")  # After a full disk, the whole page is still there.
    require(
        not part or (log.exists() and log.stat().st_size),
        f"Cannot use the database {file}. {DAMAGED}",
    )
