"""Taking text out for good."""

import sqlalchemy as sa

from db.removal_tables import removals, removed_sources


def removed_ids(connection: sa.Connection, source: str) -> set[int]:
    """The documents of `source` that must not be fetched or stored again."""
    return set(connection.scalars(sa.select(removals.c.id).filter_by(source=source)))


def is_source_removed(connection: sa.Connection, source: str) -> bool:
    return connection.scalar(sa.select(removed_sources).filter_by(source=source)) is not None
