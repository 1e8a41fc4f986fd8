"""The crawler's tables. A change here needs a migration in `db/migrations/versions`."""

import sqlalchemy as sa

from db.tables import Id, metadata

crawls = sa.Table(
    "crawls",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("mirror", sa.Text, nullable=False),  # Empty for the real site.
    sa.Column("rules", sa.Text, nullable=False),  # A digest of what decides links and text.
    sa.Column("start", sa.Text, nullable=False),  # A digest of where the crawl began.
    sa.Column("started_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("finished_at", sa.DateTime),  # UTC
    sa.Column("succeeded", sa.Boolean, nullable=False),
    sa.Column("stored", sa.Integer, nullable=False),  # New and changed documents.
    sa.Column("retired", sa.Integer, nullable=False),
)
"""One row for each pass over a source, however many runs it took."""

crawl_urls = sa.Table(
    "crawl_urls",
    metadata,
    sa.Column("id", Id, primary_key=True, autoincrement=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("mirror", sa.Text, nullable=False),
    # Null for a link that is never to be fetched, which is only counted: the address of a forum
    # thread tells what it is about.
    sa.Column("url", sa.Text),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("depth", sa.Integer, nullable=False),
    sa.Column("outcome", sa.Text),  # Null while it waits in the queue.
    sa.Column("etag", sa.Text),
    sa.Column("last_modified", sa.Text),
    sa.Column("cached_outcome", sa.Text),  # The outcome that a 304 repeats.
    sa.Index(None, "source", "mirror", "outcome", "depth"),
)
"""Every address that a source is known to have, and what became of it in the latest crawl."""

stored_pages = sa.Table(
    "stored_pages",
    metadata,
    sa.Column("id", Id, primary_key=True, autoincrement=False),  # `document_id(source, url)`
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("format", sa.Text, nullable=False),  # A `crawler.visits.Format`.
    sa.Column("retrieved_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("body", sa.LargeBinary, nullable=False),  # Compressed.
    sa.Index(None, "source"),
)
"""What was fetched, so that its text can be extracted again. A page may have no document."""

leases = sa.Table(
    "leases",
    metadata,
    sa.Column("job", sa.Text, primary_key=True),
    sa.Column("holder", sa.Text),  # Null once it is given up.
    sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
)
"""Which crawler has a source or a site. See `db.leases`. On SQLite, file locks do this job."""


def crawl_lock(source: str) -> str:
    """The name of the lock, or lease, on a source's rows in these tables."""
    return f"crawl of {source}"
