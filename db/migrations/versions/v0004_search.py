"""The full-text index, removals and the list of exports."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# Only masking edits a stored paragraph. Starting the index afresh then leaves no trace of the old
# words, which a deletion from it would.
_INDEX = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_index USING fts5(terms, content=search_terms,
            content_rowid=id, columnsize=0, tokenize="ascii tokenchars ',._'")""",
        """CREATE TRIGGER search_delete BEFORE DELETE ON paragraphs
        WHEN EXISTS (SELECT 1 FROM search_terms WHERE id = old.id) BEGIN
            INSERT INTO search_index (search_index, rowid, terms)
            SELECT 'delete', id, terms FROM search_terms WHERE id = old.id;
        END""",
        """CREATE TRIGGER search_reset AFTER UPDATE OF text ON paragraphs
        WHEN old.text <> new.text AND EXISTS (SELECT 1 FROM search_terms WHERE id = old.id) BEGIN
            INSERT INTO search_index (search_index) VALUES ('delete-all');
            DELETE FROM search_terms;
        END""",
    ],
    "postgresql": [
        """CREATE INDEX search_index ON search_terms
        USING gin (string_to_array(terms COLLATE "C", ' '))""",
        """CREATE FUNCTION search_reset() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF EXISTS (SELECT 1 FROM search_terms WHERE id = old.id) THEN
                TRUNCATE search_terms;
            END IF;
            RETURN NULL;
        END $$""",
        """CREATE TRIGGER search_reset AFTER UPDATE OF text ON paragraphs
        FOR EACH ROW WHEN (old.text <> new.text) EXECUTE FUNCTION search_reset()""",
    ],
}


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
    op.create_table(
        "search_terms",
        sa.Column("id", big, nullable=False, autoincrement=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_search_terms"),
        sa.ForeignKeyConstraint(
            ["id"], ["paragraphs.id"], "fk_search_terms_id", ondelete="CASCADE"
        ),
    )
    for statement in _INDEX[op.get_bind().dialect.name]:
        op.execute(statement)
