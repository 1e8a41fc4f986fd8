"""Crawls and their queue of addresses."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    big = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "crawls",
        sa.Column("id", big, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("mirror", sa.Text, nullable=False),
        sa.Column("rules", sa.Text, nullable=False),
        sa.Column("start", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("succeeded", sa.Boolean, nullable=False),
        sa.Column("stored", sa.Integer, nullable=False),
        sa.Column("retired", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_crawls"),
    )
    op.create_table(
        "crawl_urls",
        sa.Column("id", big, nullable=False, autoincrement=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("mirror", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("depth", sa.Integer, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("etag", sa.Text),
        sa.Column("last_modified", sa.Text),
        sa.Column("cached_outcome", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_crawl_urls"),
    )
    op.create_index(
        "ix_crawl_urls_source_mirror_outcome_depth",
        "crawl_urls",
        ["source", "mirror", "outcome", "depth"],
    )
