"""Masking the text that meda 0.1.0 stored as it came."""

from itertools import groupby
from operator import attrgetter

import sqlalchemy as sa

from corpus.document import Document, Kind, Paragraph
from corpus.store import prepare
from corpus.totals import recounting
from db.database import Database, insert
from db.scrubbing import scrub
from db.tables import documents, paragraphs, recipes
from meda_core.batching import batches
from meda_core.progress import progress

DOCUMENTS_PER_COMMIT = 100
_MASKED_FIELDS = ("url", "title", "department", "content_hash", "masks")
_UNSCRUBBED = {"stage": "masking", "recipe": ""}
"""This row of `recipes` says that the database's files may hold unmasked text."""


def mask_stored(database: Database) -> None:
    """Afterwards the documents are as if they had been stored today, retired ones too."""
    with database.read() as connection:
        ids = connection.scalars(sa.select(documents.c.id).filter_by(masks=None)).all()
        if not ids and not connection.scalar(sa.select(recipes.c.stage).filter_by(**_UNSCRUBBED)):
            return
    with progress("Masking stored documents", len(ids)) as meter:
        for batch in batches(ids, DOCUMENTS_PER_COMMIT):
            with database.write() as connection:
                connection.execute(
                    insert(connection, recipes).on_conflict_do_nothing(), _UNSCRUBBED
                )
                with recounting(connection, paragraphs.c.document_id.in_(batch)):
                    _mask(connection, batch)
            meter.advance(len(batch))
    scrub(database, (documents, paragraphs))
    with database.write() as connection:
        connection.execute(recipes.delete().filter_by(**_UNSCRUBBED))


def _mask(connection: sa.Connection, ids: list[int]) -> None:
    query = sa.select(paragraphs).where(paragraphs.c.document_id.in_(ids))
    rows = connection.execute(query.order_by(*paragraphs.c["document_id", "position"]))
    lines = {key: list(own) for key, own in groupby(rows, attrgetter("document_id"))}
    # Another command may have masked some meanwhile.
    unmasked = sa.select(documents).where(documents.c.id.in_(ids)).filter_by(masks=None)
    for old in connection.execute(unmasked).all():
        own = lines.get(old.id, [])
        fields = {name: getattr(old, name) for name in ("source", "url", "title", "department")}
        written = tuple(Paragraph(line.text, Kind(line.kind)) for line in own)
        new = prepare(Document(**fields, paragraphs=written))
        for line, text, tokens in zip(own, new.texts, new.tokens, strict=True):
            if text != line.text:
                update = paragraphs.update().filter_by(id=line.id)
                connection.execute(update.values(text=text, tokens=tokens))
        description = {name: new.description[name] for name in _MASKED_FIELDS}
        connection.execute(documents.update().filter_by(id=old.id), description)
