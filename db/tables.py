"""The corpus tables. A change here needs a migration in `db/migrations/versions`."""

from enum import StrEnum

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
"""64 bits on both databases. SQLite makes a key its row id only if the type is INTEGER."""


class Verdict(StrEnum):
    """What was decided about a paragraph. A paragraph without a verdict is new."""

    KEPT = "kept"
    DUPLICATE = "duplicate"
    NEAR_DUPLICATE = "near_duplicate"
    WRONG_LANGUAGE = "wrong_language"
    DEBRIS = "debris"
    BOILERPLATE = "boilerplate"
    RETIRED = "retired"
    # Only as rulings.
    EXCLUDED = "excluded"
    RESTORED = "restored"


IN_CORPUS = (Verdict.KEPT, Verdict.RESTORED)
DUPLICATES = (Verdict.DUPLICATE, Verdict.NEAR_DUPLICATE)
"""The verdicts that come with a survivor."""
FILTERED = (Verdict.WRONG_LANGUAGE, Verdict.DEBRIS, Verdict.BOILERPLATE)
"""The verdicts on text that is unwanted in itself."""


documents = sa.Table(
    "documents",
    metadata,
    sa.Column("id", Id, primary_key=True, autoincrement=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("file", sa.Text, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("department", sa.Text, nullable=False),
    sa.Column("licence", sa.Text, nullable=False),
    sa.Column("retrieved_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("retired_at", sa.DateTime),  # UTC
    sa.Column("content_hash", sa.Text, nullable=False),
    # How many of each mask it holds, as JSON. Null for text that was stored unmasked.
    sa.Column("masks", sa.Text),
    sa.Index(None, "source", "file"),
    sa.Index(None, "source", "id"),
    # All that Table 1 needs of a document.
    sa.Index("ix_documents_summary", "source", "licence", "masks", "retrieved_at", "retired_at"),
)

paragraphs = sa.Table(
    "paragraphs",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("document_id", Id, sa.ForeignKey("documents.id"), nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("tokens", sa.Integer, nullable=False),
    sa.Column("verdict", sa.Text),
    # No foreign key: a crawl may replace a survivor while `clean` runs. The next `clean` sees
    # that it is gone, which relies on ids never being used twice.
    sa.Column("survivor_id", Id),
    sa.Column("text", sa.Text, nullable=False),
    # What counts in place of the verdict after a review. See `corpus.review`.
    sa.Column("ruling", sa.Text),
    sa.Index(None, "document_id", "position", unique=True),
    sqlite_autoincrement=True,
)

STANDING = sa.func.coalesce(paragraphs.c.ruling, paragraphs.c.verdict)
"""The verdict that counts."""

_is_new = paragraphs.c.verdict.is_(None)
_has_survivor = paragraphs.c.survivor_id.is_not(None)
sa.Index("ix_paragraphs_new", paragraphs.c.id, sqlite_where=_is_new, postgresql_where=_is_new)
sa.Index(None, paragraphs.c.survivor_id, sqlite_where=_has_survivor, postgresql_where=_has_survivor)

IS_DROPPED = paragraphs.c.verdict != sa.literal_column("'kept'")
"""A query must hold this very condition to use the index below."""
sa.Index(
    "ix_paragraphs_dropped",
    *paragraphs.c["document_id", "verdict"],
    sqlite_where=IS_DROPPED,
    postgresql_where=IS_DROPPED,
)

totals = sa.Table(
    "totals",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("verdict", sa.Text, primary_key=True),
    sa.Column("paragraphs", Id, nullable=False),
    sa.Column("tokens", Id, nullable=False),
)
"""The sums of `paragraphs`. Whatever writes that table keeps them true, with `corpus.totals`."""

profiles = sa.Table(
    "profiles",
    metadata,
    sa.Column("id", Id, primary_key=True, autoincrement=False),  # Its first paragraph's.
    sa.Column("document_id", Id, sa.ForeignKey("documents.id", ondelete="CASCADE"), nullable=False),
    sa.Column(
        "paragraphs", sa.LargeBinary, nullable=False
    ),  # An array of `corpus.profiles.PROFILE`.
    sa.Index(None, "document_id", unique=True),
)
"""What cleaning has read from each live document, so that it reads no text twice."""

imported_files = sa.Table(
    "imported_files",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),  # What `documents.file` holds.
    sa.Column("path", sa.Text, nullable=False),  # Where it was last read.
    sa.Column("checksum", sa.Text, nullable=False),
    sa.Column("licence", sa.Text, nullable=False),
    sa.Index(None, "source", "path"),
    sa.Index(None, "source", "checksum"),
)

recipes = sa.Table(
    "recipes",
    metadata,
    sa.Column("stage", sa.Text, primary_key=True),
    sa.Column("recipe", sa.Text, nullable=False),
)
"""The rules, as JSON, under which a stage made what is stored."""
