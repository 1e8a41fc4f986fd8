"""Databases that are damaged, full, read-only, another program's or gone."""

import sqlite3
import uuid
from contextlib import closing

import pytest
import sqlalchemy as sa

from db import engines
from db.bulk import insert_rows, read_columns
from db.database import Database
from db.tables import recipes
from meda_core.errors import UserError

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def fill(connection):
    rows = [(str(number), "tekst " * 100) for number in range(100)]
    insert_rows(connection, recipes, ["stage", "recipe"], rows)


def run(url, *statements):
    engine = engines.postgresql_engine(sa.make_url(url))
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
    engine.dispose()


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE patients (name)",
        "CREATE TABLE alembic_version AS SELECT '0003ab' AS version_num",
    ],
)
def test_another_programs_file_is_left_as_it_is(tmp_path, script):
    with closing(sqlite3.connect(file := tmp_path / "other.db")) as connection:
        connection.executescript(script)
    before = file.read_bytes()
    with pytest.raises(UserError, match="another program"):
        Database(f"sqlite:///{file}")
    assert file.read_bytes() == before


@on_sqlite
@pytest.mark.parametrize("missing", [100, 4096])
def test_a_file_that_is_cut_short_is_refused(database_url, tmp_path, missing):
    Database(database_url).close()
    file = tmp_path / "meda.db"
    file.write_bytes(file.read_bytes()[:-missing])
    with pytest.raises(UserError, match="cut short"):
        Database(database_url)


@on_sqlite
def test_damage_that_only_a_bulk_read_meets_is_a_message(database_url, tmp_path):
    with Database(database_url) as database, database.write() as connection:
        fill(connection)
    file = tmp_path / "meda.db"
    file.write_bytes(file.read_bytes()[:-4096] + bytes(4096))
    with (
        Database(database_url) as database,
        pytest.raises(UserError, match="damaged"),
        database.read() as connection,
    ):
        read_columns(connection, sa.select(recipes))


@on_sqlite
@pytest.mark.parametrize(
    ("pragma", "remedy"), [("max_page_count=1", "disk space"), ("query_only=ON", "writable")]
)
def test_a_file_that_takes_no_more_names_the_remedy(database, pragma, remedy):
    with pytest.raises(UserError, match=remedy), database.write() as connection:
        connection.exec_driver_sql(f"PRAGMA {pragma}")
        fill(connection)


@on_sqlite
def test_a_locked_file_names_the_remedy(database_url, monkeypatch):
    monkeypatch.setattr("db.database.BUSY_TIMEOUT_SECONDS", 0)
    with (
        Database(database_url) as database,
        database.write(),
        pytest.raises(UserError, match="Another program is writing"),
        database.write(),
    ):
        pass


@on_postgresql
def test_a_server_that_is_not_set_up_for_meda_names_the_remedy(database_url, postgresql_socket):
    name = f"other_{uuid.uuid4().hex}"
    run(
        database_url,
        "CREATE TABLE documents (name text)",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
        f"CREATE ROLE {name} LOGIN",
        f"CREATE DATABASE {name} ENCODING 'SQL_ASCII' TEMPLATE template0",
    )
    for url, remedy in [
        (database_url, "Another program's tables"),
        (database_url.replace("meda@", f"{name}@"), "Connect as its owner"),
        (f"{database_url}&options=-cdefault_transaction_read_only%3Don", "It is read-only"),
        (f"postgresql://meda@/{name}?host={postgresql_socket}", "createdb -E UTF8"),
    ]:
        with pytest.raises(UserError, match=remedy):
            Database(url)


@on_postgresql
def test_a_job_whose_lock_went_with_a_restart_writes_no_more(database, database_url):
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with database.lock("clean"):
        run(database_url, f"SELECT pg_terminate_backend(pid, 60000) FROM {others}")
        for _ in range(2):
            with pytest.raises(UserError, match="command again"), database.write() as connection:
                fill(connection)
    with database.lock("clean"), database.write() as connection:
        fill(connection)
