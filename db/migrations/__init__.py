"""Alembic migrations. `Database` applies them when it opens."""
