"""Bringing a database to the current revision."""

from pathlib import Path

import sqlalchemy as sa

from meda_core.errors import require

MIGRATIONS = Path(__file__).parent / "migrations"
_VERSIONS = sa.table("alembic_version")


def latest_revision() -> str:
    # Read from the file names, so that opening an up-to-date database does not import Alembic.
    return max(path.name[1:5] for path in (MIGRATIONS / "versions").glob("v*.py"))


def stored_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(_VERSIONS.name):
        return None
    return connection.scalar(sa.select(sa.column("version_num", sa.Text)).select_from(_VERSIONS))


def upgrade(connection: sa.Connection, name: str) -> None:
    """Apply the missing migrations inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    stored = stored_revision(connection) or ""
    require(
        stored <= latest_revision(),
        f"{name} was written by a newer meda or another program (revision {stored}). "
        "Upgrade meda, or choose another database with --db.",
    )
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
