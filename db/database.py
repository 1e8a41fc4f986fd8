"""Connections, transactions and locks that behave alike on SQLite and PostgreSQL."""

import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.dialects import postgresql, sqlite

from db import leases, schema
from db.leases import lock_key
from meda_core.errors import UserError, first_line, require

DEFAULT_URL = "sqlite:///meda.db"
BUSY_TIMEOUT_SECONDS = 120
_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=NORMAL",
    "foreign_keys=ON",
    "secure_delete=ON",  # Text that is removed, replaced or masked is overwritten in the file.
)
# Either end of a connection gives up after about a minute, if the other machine has vanished.
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_TIMEOUTS = {"connect_timeout": 30, "tcp_user_timeout": 60_000}
_URL_FORMS = "Use sqlite:///FILE or postgresql://USER@HOST/NAME."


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
        parsed = _parse(url or os.environ.get("MEDA_DB") or DEFAULT_URL)
        self._file = None
        if parsed.get_backend_name() == "sqlite":
            require(parsed.database not in (None, "", ":memory:"), f"Name a file. {_URL_FORMS}")
            self._file = Path(str(parsed.database)).expanduser().resolve()
            if not (create or self._file.exists()):
                raise NoCorpusError(self._file)
            self._engine = _sqlite_engine(self._file)
        else:
            self._engine = _postgresql_engine(parsed)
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
            try:
                leases.clear_expired(connection)
                if leases.holder(connection, job):
                    raise busy
                yield
            finally:
                connection.execute(sa.select(sa.func.pg_advisory_unlock(lock_key(job))))

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            is_outage = type(error) in (sa.exc.OperationalError, sa.exc.DatabaseError)
            if not (is_outage or error.connection_invalidated):
                raise
            cause = first_line(error.orig or error)
            raise UserError(
                f"Cannot use the database {self.name}: {cause}. "
                "Check --db or MEDA_DB, the server and the free disk space."
            ) from error

    def _migrate(self, create: bool) -> None:
        with self.read() as connection:
            revision = schema.stored_revision(connection)
        if not (create or revision):
            raise NoCorpusError(self.name)
        if revision != schema.latest_revision():
            with self.write() as connection:
                schema.upgrade(connection, self.name)


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that offers `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _parse(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise UserError(f"The database address is not a URL. {_URL_FORMS}") from None
    backend = parsed.get_backend_name()
    require(
        backend in ("sqlite", "postgresql", "postgres"),
        f"meda cannot use a {backend} database. {_URL_FORMS}",
    )
    return parsed


def _sqlite_engine(file: Path) -> sa.Engine:
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
    if file.is_file() and not file.stat().st_size:
        file.chmod(0o600)  # SQLite gives its -wal and -shm files the same permissions.
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": BUSY_TIMEOUT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    # It names the holder of a lease. The server would cut off what is over 63 bytes.
    name = f"meda-{secrets.token_hex(6)} (process {os.getpid()} on {socket.gethostname()})"
    defaults = {key: n for key, n in (_KEEPALIVES | _TIMEOUTS).items() if key not in url.query}
    try:
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={**defaults, "application_name": name},
            hide_parameters=True,
            pool_pre_ping=True,  # The server may have restarted.
        )
    except ImportError as error:
        raise UserError(
            "PostgreSQL needs the postgres extra: run `pip install '.[postgres]'` in meda's clone."
        ) from error

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("; ".join(f"SET tcp_{key} = {n}" for key, n in _KEEPALIVES.items()))
        connection.commit()

    return engine
