"""Documents, their paragraphs, the files that they came from and the recipes of the stages."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    big = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "documents",
        sa.Column("id", big, nullable=False, autoincrement=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("file", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("department", sa.Text, nullable=False),
        sa.Column("licence", sa.Text, nullable=False),
        sa.Column("retrieved_at", sa.DateTime, nullable=False),
        sa.Column("retired_at", sa.DateTime),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
    )
    op.create_index("ix_documents_source_file", "documents", ["source", "file"])
    op.create_table(
        "paragraphs",
        sa.Column("id", big, primary_key=True),
        sa.Column("document_id", big, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("tokens", sa.Integer, nullable=False),
        sa.Column("verdict", sa.Text),
        sa.Column("survivor_id", big),
        sa.Column("fingerprint", sa.LargeBinary),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_paragraphs"),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], "fk_paragraphs_document_id"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_paragraphs_document_id_position", "paragraphs", ["document_id", "position"], unique=True
    )
    for name, column, condition in (
        ("ix_paragraphs_new", "id", sa.text("verdict IS NULL")),
        ("ix_paragraphs_survivor_id", "survivor_id", sa.text("survivor_id IS NOT NULL")),
    ):
        op.create_index(
            name, "paragraphs", [column], sqlite_where=condition, postgresql_where=condition
        )
    op.create_table(
        "recipes",
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("recipe", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("stage", name="pk_recipes"),
    )
    op.create_table(
        "imported_files",
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("source", "name", "path", "checksum", "licence")
        ),
        sa.PrimaryKeyConstraint("source", "name", name="pk_imported_files"),
    )
    for column in ("path", "checksum"):
        op.create_index(f"ix_imported_files_source_{column}", "imported_files", ["source", column])
