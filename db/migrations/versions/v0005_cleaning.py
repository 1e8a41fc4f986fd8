"""Counts of masks, and one profile a document in place of a fingerprint a paragraph."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    big = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.add_column("documents", sa.Column("masks", sa.Text))
    op.drop_column("paragraphs", "fingerprint")
    op.create_table(
        "profiles",
        sa.Column("id", big, nullable=False, autoincrement=False),
        sa.Column("document_id", big, nullable=False),
        sa.Column("paragraphs", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_profiles"),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], "fk_profiles_document_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_profiles_document_id", "profiles", ["document_id"], unique=True)
