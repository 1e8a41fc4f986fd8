"""What a reviewer has decided. A change here needs a migration."""

import sqlalchemy as sa

from db.tables import Id, documents, metadata


def _document() -> sa.ForeignKey:
    return sa.ForeignKey(documents.c.id, ondelete="CASCADE")


exclusions = sa.Table(
    "exclusions",
    metadata,
    sa.Column("document_id", Id, _document(), primary_key=True, autoincrement=False),
    sa.Column("content_hash", sa.Text, nullable=False),  # The document's at that time.
    sa.Column("decided_at", sa.DateTime, nullable=False),  # UTC
)

restorations = sa.Table(
    "restorations",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("document_id", Id, _document(), nullable=False),
    # A paragraph's id and position change when its document does, so it is known by its text.
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("copy", sa.Integer, nullable=False),  # Among those with that text, from 0.
    sa.Column("paragraph_id", Id),  # Null while the document lacks the text.
    sa.Column("content_hash", sa.Text, nullable=False),  # The document's at that time.
    sa.Column("decided_at", sa.DateTime, nullable=False),  # UTC
    sa.Index(None, "document_id"),
    sqlite_autoincrement=True,
)
