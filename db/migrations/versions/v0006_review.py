"""Review decisions, and the totals and indexes that let a page answer at once."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    big = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "exclusions",
        sa.Column("document_id", big, nullable=False, autoincrement=False),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.Column("decided_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("document_id", name="pk_exclusions"),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], "fk_exclusions_document_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "restorations",
        sa.Column("id", big, primary_key=True),
        sa.Column("document_id", big, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("copy", sa.Integer, nullable=False),
        sa.Column("paragraph_id", big),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.Column("decided_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_restorations"),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], "fk_restorations_document_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_restorations_document_id", "restorations", ["document_id"])
    op.add_column("paragraphs", sa.Column("ruling", sa.Text))

    op.create_table(
        "totals",
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("paragraphs", big, nullable=False),
        sa.Column("tokens", big, nullable=False),
        sa.PrimaryKeyConstraint("source", "verdict", name="pk_totals"),
    )
    op.execute(
        """INSERT INTO totals (source, verdict, paragraphs, tokens)
        SELECT source, coalesce(verdict, 'kept'), count(*), sum(tokens)
        FROM paragraphs JOIN documents ON documents.id = document_id GROUP BY 1, 2"""
    )
    dropped = sa.text("verdict <> 'kept'")
    op.create_index(
        "ix_paragraphs_dropped",
        "paragraphs",
        ["document_id", "verdict"],
        sqlite_where=dropped,
        postgresql_where=dropped,
    )
    op.create_index("ix_documents_source_id", "documents", ["source", "id"])
    op.create_index(
        "ix_documents_summary",
        "documents",
        ["source", "licence", "masks", "retrieved_at", "retired_at"],
    )
