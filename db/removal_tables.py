"""What `meda remove` needs to remember. A change here needs a migration."""

import sqlalchemy as sa

from db.tables import Id, metadata

removals = sa.Table(
    "removals",
    metadata,
    sa.Column("id", Id, primary_key=True, autoincrement=False),  # The document's, or the file's.
    sa.Column("source", sa.Text, nullable=False),
    # A digest of its address or path, by which it can be allowed again.
    sa.Column("place", sa.Text, nullable=False, server_default=""),
)
"""Documents that are never to be stored again."""

removed_sources = sa.Table(
    "removed_sources", metadata, sa.Column("source", sa.Text, primary_key=True)
)

exports = sa.Table(
    "exports",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("folder", sa.Text, nullable=False),
    sa.Column("exported_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("manifest_checksum", sa.Text, nullable=False),
    sa.Column("document_ids", sa.LargeBinary, nullable=False),  # 64 bits each, little-endian.
)
"""Every export that was written, also those that have been replaced since."""
