"""Reading each new paragraph once, into the few numbers by which it is judged from then on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from corpus.dedup.arrays import Indices, is_first, slices
from corpus.dedup.minhash import FINGERPRINT, fingerprints
from corpus.dedup.words import read_batches
from corpus.document import Kind
from corpus.filters.debris import is_debris
from corpus.filters.language import CODE, languages
from corpus.review import IS_EXCLUDED
from db.bulk import among, insert_rows, read_columns
from db.database import Database
from db.tables import documents, paragraphs, profiles
from meda_core.parallel import ordered_map
from meda_core.progress import progress

BATCH_TOKENS = 500_000
KINDS = {kind.value: code for code, kind in enumerate(Kind)}
PROFILE = np.dtype(
    [
        ("id", "<i8"),
        ("words", "<u4"),
        ("kind", "u1"),
        ("is_debris", "?"),
        ("language", CODE),
        ("fingerprint", FINGERPRINT),
    ]
)
_DOCUMENT = np.dtype(
    [("id", "i8"), ("content", "u8"), ("source", "u4"), ("is_page", "?"), ("paragraphs", "i8")]
)
_Columns = tuple[Sequence[int], Sequence[int], Sequence[str], Sequence[str]]
"""Of some paragraphs: the document, id, kind and text."""


@dataclass(frozen=True, slots=True)
class Corpus:
    profiles: NDArray[np.void]
    """Of the paragraphs that are not retired or excluded, by id, so a document's lie together."""
    documents: NDArray[np.void]
    """In the same order. `content` is a hash, and `source` indexes `source_names`."""
    owners: Indices
    """Each paragraph's index in `documents`."""
    source_names: list[str]


def profile_new(database: Database, unread: sa.Select[int], workers: int | None) -> None:
    """Profile the documents whose ids `unread` selects."""
    first, owner = sa.func.min(paragraphs.c.id), paragraphs.c.document_id
    sizes = sa.select(owner, sa.func.count(), sa.func.sum(paragraphs.c.tokens))
    sizes = sizes.where(owner.in_(unread)).group_by(owner).order_by(first)
    with database.read() as connection:
        rows = connection.execute(sizes.execution_options(yield_per=10_000))
        ids, counts, tokens = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 3).T
    parts = slices(tokens + 10 * counts, BATCH_TOKENS)
    work = (columns for part in parts if (columns := _read(database, ids[part].tolist())))
    with progress("Reading paragraphs", int(counts.sum())) as meter:
        for made in ordered_map(_profile, work, workers, fork=True):
            _write(database, made)
            meter.advance(sum(len(data) for *_, data in made) // PROFILE.itemsize)


def load_corpus(connection: sa.Connection) -> Corpus:
    columns = documents.c.id, documents.c.content_hash, documents.c.source
    query = sa.select(*columns, documents.c.url.like("http%://%"), profiles.c.paragraphs)
    query = query.join_from(profiles, documents).where(~IS_EXCLUDED).order_by(profiles.c.id)
    query = query.execution_options(yield_per=1_000)
    sources: dict[str, int] = {}
    blob = bytearray()

    def described() -> Iterator[tuple[int, int, int, bool, int]]:
        for key, content, source, is_page, data in connection.execute(query):
            blob.extend(data)
            code = sources.setdefault(source, len(sources))
            yield key, int(content[:16], 16), code, is_page, len(data) // PROFILE.itemsize

    owners = np.fromiter(described(), _DOCUMENT)
    places = np.repeat(np.arange(len(owners)), owners["paragraphs"])
    return Corpus(np.frombuffer(blob, PROFILE), owners, places, list(sources))


def _read(database: Database, ids: list[int]) -> _Columns | None:
    query = sa.select(*paragraphs.c["document_id", "id", "kind", "text"])
    with database.read() as connection:
        query = query.where(among(connection, paragraphs.c.document_id, ids))
        query = query.order_by(*paragraphs.c["document_id", "position"])
        owners, keys, kinds, texts = read_columns(connection, query)
    return (owners, keys, kinds, texts) if keys else None


def _profile(columns: _Columns) -> list[tuple[int, int, bytes]]:
    """Rows for the table `profiles`."""
    owners, ids, kinds, texts = columns
    made, done = np.empty(len(ids), PROFILE), 0
    made["id"], made["kind"] = ids, [KINDS[kind] for kind in kinds]
    made["is_debris"] = list(map(is_debris, texts, map(Kind.TABLE_ROW.__eq__, kinds)))
    for words in read_batches(texts):
        part = slice(done, done := done + len(words.counts))
        made["words"][part], made["fingerprint"][part] = words.lengths(), fingerprints(words)
        made["language"][part] = languages(texts[part], words)
    firsts = np.flatnonzero(is_first(np.array(owners))).tolist()
    pieces = zip(firsts, np.split(made, firsts[1:]), strict=True)
    return sorted((ids[first], owners[first], piece.tobytes()) for first, piece in pieces)


def _write(database: Database, made: list[tuple[int, int, bytes]]) -> None:
    """A document that was replaced, retired or removed meanwhile is left out."""
    with database.write() as connection:
        query = sa.select(paragraphs.c.id).join_from(paragraphs, documents)
        query = query.where(among(connection, paragraphs.c.id, [key for key, *_ in made]))
        live = set(connection.scalars(query.where(documents.c.retired_at.is_(None))))
        rows = (row for row in made if row[0] in live)
        insert_rows(connection, profiles, ("id", "document_id", "paragraphs"), rows)
