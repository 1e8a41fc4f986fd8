"""What the full-text index is built on. A change here needs a migration."""

import sqlalchemy as sa

from db.tables import Id, metadata

search_terms = sa.Table(
    "search_terms",
    metadata,
    sa.Column(
        "id",
        Id,
        sa.ForeignKey("paragraphs.id", ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
    ),
    sa.Column("terms", sa.Text, nullable=False),  # With a space between each two.
)
"""A row for every paragraph up to some id. Triggers empty it when a paragraph's text is edited."""

SEARCH_INDEX = "search_index"
"""An FTS5 table on SQLite, whose own tables begin with its name, and a GIN index on PostgreSQL.

Only the migration declares it and the triggers.
"""
