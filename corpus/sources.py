"""Checking the names of sources that a user has typed."""

from collections.abc import Iterable

import sqlalchemy as sa

from db.tables import documents
from meda_core.errors import UserError


def require_sources(connection: sa.Connection, names: Iterable[str]) -> None:
    for name in names:
        if not connection.scalar(sa.select(sa.exists().where(documents.c.source == name))):
            known = sorted(connection.scalars(sa.select(documents.c.source).distinct()))
            choices = f"Choose from: {', '.join(known)}." if known else "The corpus is empty."
            raise UserError(f"There is no source '{name}'. {choices}")
