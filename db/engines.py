"""From a database's address to an engine, set up as meda needs it."""

import os
import re
import secrets
import socket
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from meda_core.errors import UserError, first_line, require

_PRAGMAS = (
    "synchronous=NORMAL",
    "foreign_keys=ON",
    "secure_delete=ON",  # Text that is removed, replaced or masked is overwritten in the file.
)
# Either end of a connection gives up after about a minute, if the other machine has vanished.
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_TIMEOUTS = {"connect_timeout": 30, "tcp_user_timeout": 60_000}
_URL_FORMS = "Use sqlite:///FILE or postgresql://USER@HOST/NAME."
_AT_IN_PASSWORD = re.compile(r"//[^:/]*:(?:[^@]*@|[^@]*[?&]password=).*@")


def parse_url(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise UserError(f"The database address is not a URL. {_URL_FORMS}") from None
    backend = parsed.get_backend_name()
    if backend == "sqlite":
        require(parsed.database not in (None, "", ":memory:"), f"Name a file. {_URL_FORMS}")
        return parsed
    require(
        backend in ("postgresql", "postgres"), f"meda cannot use a {backend} database. {_URL_FORMS}"
    )
    # The rest of the password would be taken for the host, looked up and shown.
    require(
        not _AT_IN_PASSWORD.search(url),
        "The database address has one @ too many. In a password, write @ as %40.",
    )
    return parsed


def sqlite_engine(file: Path, timeout_seconds: float) -> sa.Engine:
    file.parent.mkdir(parents=True, exist_ok=True)
    require(not file.is_dir(), f"{file} is a folder. {_URL_FORMS}")
    require(
        os.access(file.parent, os.W_OK),
        f"Cannot use the database {file}: its folder is read-only, and SQLite keeps its log there "
        "even to read. Use a folder that you may write in.",
    )
    if not file.exists():
        file.touch(mode=0o600)
    if file.is_file() and not file.stat().st_size:
        file.chmod(0o600)  # SQLite gives its -wal and -shm files the same permissions.
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": timeout_seconds, "isolation_level": None},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def postgresql_engine(url: sa.URL) -> sa.Engine:
    # It names the holder of a lease. The server would cut off what is over 63 bytes.
    name = f"meda-{secrets.token_hex(6)} (process {os.getpid()} on {socket.gethostname()})"
    defaults = {key: n for key, n in (_KEEPALIVES | _TIMEOUTS).items() if key not in url.query}
    try:
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={**defaults, "application_name": name, "client_encoding": "UTF8"},
            hide_parameters=True,
            pool_pre_ping=True,  # The server may have restarted.
        )
    except ImportError as error:
        raise UserError(
            "PostgreSQL needs the postgres extra: run `pip install '.[postgres]'` in meda's clone."
        ) from error
    except sa.exc.ArgumentError as error:
        raise UserError(f"The database address is wrong: {first_line(error)}.") from None

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        encoding = connection.info.parameter_status("server_encoding")
        require(
            encoding == "UTF8",
            f"The database {connection.info.dbname} is in {encoding}, which cannot hold all text. "
            "Make one with `createdb -E UTF8 -T template0 NAME`.",
        )
        connection.execute("; ".join(f"SET tcp_{key} = {n}" for key, n in _KEEPALIVES.items()))
        connection.commit()

    return engine
