import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from db import schema
from db.crawl_tables import crawl_urls, crawls
from db.database import Database
from db.review_tables import exclusions
from db.search_tables import SEARCH_INDEX
from db.tables import metadata, recipes
from meda_core.errors import UserError


def test_migrations_build_the_declared_tables(database):
    assert {crawls, crawl_urls, exclusions} <= set(metadata.tables.values())
    with database.read() as connection:
        assert schema.stored_revision(connection) == schema.latest_revision()
        options = {"include_name": lambda name, *_: not (name or "").startswith(SEARCH_INDEX)}
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        )


def test_openers_and_writers_at_once_lose_nothing(database_url):
    def add_rows(writer):
        with Database(database_url) as database:
            for _ in range(10):
                with database.write() as connection:
                    count = connection.scalar(sa.select(sa.func.count()).select_from(recipes))
                    connection.execute(recipes.insert().values(stage=str(count), recipe=writer))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_rows, "abcd"))
    with Database(database_url) as database, database.read() as connection:
        assert sorted(map(int, connection.scalars(sa.select(recipes.c.stage)))) == list(range(40))


def test_a_reader_sees_one_snapshot(database):
    with database.read() as reader:
        assert reader.execute(sa.select(recipes)).all() == []
        with database.write() as writer:
            writer.execute(recipes.insert().values(stage="a", recipe="b"))
        assert reader.execute(sa.select(recipes)).all() == []


def test_a_failed_write_leaves_nothing(database):
    with pytest.raises(KeyError), database.write() as connection:
        connection.execute(recipes.insert().values(stage="a", recipe="b"))
        raise KeyError
    with database.read() as connection:
        assert connection.execute(sa.select(recipes)).all() == []


def test_a_job_runs_once_at_a_time(database, database_url):
    with Database(database_url) as other:
        with (
            database.lock("clean"),
            pytest.raises(UserError, match="Another clean is running"),
            other.lock("clean"),
        ):
            pass
        with other.lock("clean"):
            pass


def test_a_newer_database_is_refused(database, database_url):
    with database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer meda"):
        Database(database_url)


def test_the_address_comes_from_the_environment_and_the_file_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDA_DB", f"sqlite:///{tmp_path}/new/corpus.db")
    Database().close()
    assert stat.S_IMODE((tmp_path / "new/corpus.db").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("corpus.db", "not a URL"),
        ("mysql://me:hemmelig@/x", "cannot use a mysql"),
        ("sqlite://", "Name a file"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("postgresql://me:hemmelig@/x?host={folder}", "Cannot use the database"),
        ("postgresql://me:hemmelig@/x?host={folder}&sslmod=require", "sslmod"),
        ("postgresql://me:hemmelig@/x?host={folder}&port=x", "non-integer port"),
        ("postgresql://me:x@hemmelig@/x?host={folder}", "write @ as %40"),
        ("postgresql://me@:5432/x?password=x@hemmelig&host={folder}", "write @ as %40"),
        ("sqlite:///{folder}", "is a folder"),
    ],
)
def test_a_bad_address_names_the_cause_and_hides_the_password(tmp_path, url, cause):
    (tmp_path / "notes.txt").write_text("Dette er ikke en database. " * 20)
    with pytest.raises(UserError, match=cause) as raised:
        Database(url.format(folder=tmp_path))
    assert "hemmelig" not in str(raised.value)


def test_a_command_that_only_looks_creates_nothing(database_url, tmp_path):
    with pytest.raises(UserError, match="There is no corpus"):
        Database(database_url, create=False)
    assert not list(tmp_path.iterdir())
    Database(database_url).close()
    Database(database_url, create=False).close()


def test_the_log_files_are_private_and_deleted_text_is_overwritten(tmp_path):
    (tmp_path / "meda.db").touch(mode=0o644)
    with Database(f"sqlite:///{tmp_path}/meda.db") as database:
        for statement in (recipes.insert().values(stage="a", recipe="hemmelig"), recipes.delete()):
            with database.write() as connection:
                connection.execute(statement)
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert {"meda.db-wal", "meda.db-shm"} <= set(modes)
    assert set(modes.values()) == {0o600}
    assert b"hemmelig" not in (tmp_path / "meda.db").read_bytes()
