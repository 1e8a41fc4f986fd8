"""The full-text index, removals and the list of exports."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    big = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "removals",
        sa.Column("id", big, nullable=False, autoincrement=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("place", sa.Text, nullable=False, server_default=""),
        sa.PrimaryKeyConstraint("id", name="pk_removals"),
    )
    op.create_table(
        "removed_sources",
        sa.Column("source", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("source", name="pk_removed_sources"),
    )
    op.create_table(
        "exports",
        sa.Column("id", big, primary_key=True),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("exported_at", sa.DateTime, nullable=False),
        sa.Column("manifest_checksum", sa.Text, nullable=False),
        sa.Column("document_ids", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_exports"),
    )
