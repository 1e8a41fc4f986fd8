"""Bringing a database to the current revision."""

from pathlib import Path

import sqlalchemy as sa

from meda_core.errors import require

MIGRATIONS = Path(__file__).parent / "migrations"
_VERSIONS = sa.table("alembic_version")


def _revisions() -> list[str]:
    # Read from the file names, so that opening an up-to-date database does not import Alembic.
    return [path.name[1:5] for path in (MIGRATIONS / "versions").glob("v*.py")]


def latest_revision() -> str:
    return max(_revisions())


def stored_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(_VERSIONS.name):
        return None
    return connection.scalar(sa.select(sa.column("version_num", sa.Text)).select_from(_VERSIONS))


def checked_revision(connection: sa.Connection, name: str) -> str | None:
    """None for a database that meda may fill. On a server, that may hold other tables too."""
    stored = stored_revision(connection)
    require(
        stored is None or stored in _revisions(),
        f"{name} was written by a newer meda or another program (revision {stored}). "
        "Upgrade meda, or choose another database with --db.",
    )
    if stored is None and connection.dialect.name == "sqlite":
        require(
            not sa.inspect(connection).get_table_names(),
            f"{name} is another program's database. Choose another file with --db or MEDA_DB.",
        )
    return stored


def upgrade(connection: sa.Connection) -> None:
    """Apply the missing migrations inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
