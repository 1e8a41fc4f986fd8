"""Giving each new paragraph a verdict."""

import dataclasses
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from corpus.dedup import minhash
from corpus.dedup.survivors import Indices, choose_survivors
from corpus.document import Kind
from corpus.settings.cleaning import CleanSettings
from db.database import Database
from db.tables import Verdict, documents, paragraphs, recipes
from meda_core.batching import batches
from meda_core.parallel import ordered_map
from meda_core.progress import progress

BATCH_CHARACTERS = 4_000_000
BATCH_PARAGRAPHS = 10_000
STORED_RECIPE = sa.select(recipes.c.recipe).where(recipes.c.stage == "clean")
_NEW = -1
_is_new = paragraphs.c.verdict.is_(None)
_is_live = paragraphs.c.verdict.is_distinct_from(Verdict.RETIRED)


@dataclass(slots=True)
class CleanSummary:
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    """Of the paragraphs that had none."""

    def __str__(self) -> str:
        if not self.verdicts:
            return "Nothing new to clean."
        return (
            f"Cleaned {self.verdicts.total():,} paragraphs: {self.verdicts[Verdict.KEPT]:,} kept, "
            f"{self.verdicts[Verdict.DUPLICATE]:,} duplicates, "
            f"{self.verdicts[Verdict.NEAR_DUPLICATE]:,} near-duplicates."
        )


@dataclass(frozen=True, slots=True)
class _Candidates:
    """Every paragraph that can be a duplicate or a survivor, best rank first."""

    ids: Indices
    survivor_ids: Indices
    """Its own id for a survivor, and `_NEW` where there is no verdict."""
    fingerprints: NDArray[np.void]


def clean(database: Database, settings: CleanSettings, workers: int | None = None) -> CleanSummary:
    """A run that was interrupted is finished by the next one."""
    summary = CleanSummary()
    with database.lock("clean"):
        with database.write() as connection:
            _adopt(connection, settings)
            _release_orphans(connection)
        _fingerprint_new(database, settings, workers, summary)
        _deduplicate(database, settings, summary)
    return summary


def stored_settings(database: Database) -> CleanSettings:
    """Those of the latest cleaning, or else the defaults."""
    with database.read() as connection:
        stored = connection.scalar(STORED_RECIPE)
    return CleanSettings(**json.loads(stored)["settings"]) if stored else CleanSettings()


def _adopt(connection: sa.Connection, settings: CleanSettings) -> None:
    """Record the rules, and withdraw the verdicts that were given under others."""
    stored = connection.scalar(STORED_RECIPE)
    recipe = json.dumps({"fingerprints": minhash.VERSION, "settings": dataclasses.asdict(settings)})
    if stored is None:
        connection.execute(recipes.insert().values(stage="clean", recipe=recipe))
    elif stored != recipe:
        connection.execute(recipes.update().where(recipes.c.stage == "clean").values(recipe=recipe))
        reset = paragraphs.update().values(verdict=None, survivor_id=None, fingerprint=None)
        connection.execute(reset.where(_is_live))


def _release_orphans(connection: sa.Connection) -> None:
    """A duplicate whose survivor was replaced or retired is new again."""
    survivor = paragraphs.alias()
    still_kept = sa.exists().where(
        survivor.c.id == paragraphs.c.survivor_id, survivor.c.verdict == Verdict.KEPT
    )
    orphans = paragraphs.update().where(paragraphs.c.survivor_id.is_not(None), ~still_kept)
    connection.execute(orphans.values(verdict=None, survivor_id=None))


def _fingerprint_new(
    database: Database, settings: CleanSettings, workers: int | None, summary: CleanSummary
) -> None:
    unhashed = _is_new & paragraphs.c.fingerprint.is_(None)
    query = sa.select(paragraphs.c.id, paragraphs.c.kind, paragraphs.c.text).where(unhashed)
    with database.read() as connection:
        total = connection.scalar(sa.select(sa.func.count()).where(unhashed))
        rows = map(tuple, connection.execute(query.execution_options(yield_per=1_000)))
        work = batches(rows, BATCH_CHARACTERS, lambda row: len(row[2]) + 100)
        with progress("Hashing paragraphs", total) as meter:
            for changes in ordered_map(partial(_fingerprint, settings.min_words), work, workers):
                _update(database, changes)
                summary.verdicts.update(Verdict.KEPT for row in changes if row["verdict"])
                meter.advance(len(changes))


def _fingerprint(min_words: int, rows: Sequence[tuple[int, str, str]]) -> list[dict[str, object]]:
    """Headings and short paragraphs are kept at once. The rest get a fingerprint."""
    prints = minhash.fingerprints([text for _, _, text in rows])
    return [
        {"key": key, "verdict": Verdict.KEPT.value, "fingerprint": None}
        if kind == Kind.HEADING or words < min_words
        else {"key": key, "verdict": None, "fingerprint": fingerprint}
        for (key, kind, _), words, fingerprint in zip(
            rows, prints["words"].tolist(), prints.view(f"V{prints.itemsize}").tolist(), strict=True
        )
    ]


def _deduplicate(database: Database, settings: CleanSettings, summary: CleanSummary) -> None:
    with database.read() as connection:
        waiting = sa.exists().where(_is_new, paragraphs.c.fingerprint.is_not(None))
        if not connection.scalar(sa.select(waiting)):
            return
        candidates = _candidates(connection)
        ids, is_new = candidates.ids, candidates.survivor_ids == _NEW

        def fetch_texts(indices: Indices) -> list[str]:
            wanted = ids[indices].tolist()
            query = sa.select(paragraphs.c.id, paragraphs.c.text).where(paragraphs.c.id.in_(wanted))
            texts = {key: text for key, text in connection.execute(query)}  # noqa: C416
            return [texts[key] for key in wanted]

        judged, survivors = choose_survivors(
            candidates.fingerprints, is_new, fetch_texts, settings.similarity
        )
    changed = np.flatnonzero(candidates.survivor_ids[judged] != ids[survivors])
    # New paragraphs come last: while one is left, a rerun judges its whole group again.
    changed = changed[np.lexsort((ids[judged[changed]], is_new[judged[changed]]))]
    digests = candidates.fingerprints["digest"]
    choices = (Verdict.NEAR_DUPLICATE, Verdict.DUPLICATE, Verdict.KEPT)
    with progress("Writing verdicts", len(changed)) as meter:
        for start in range(0, len(changed), BATCH_PARAGRAPHS):
            part = changed[start : start + BATCH_PARAGRAPHS]
            own, other = judged[part], survivors[part]
            closeness = (digests[own] == digests[other]).astype(int) + (own == other)
            verdicts = [choices[level] for level in closeness.tolist()]
            rows = zip(ids[own].tolist(), verdicts, ids[other].tolist(), strict=True)
            _update(
                database,
                [
                    {"key": key, "verdict": verdict.value, "survivor_id": None if by == key else by}
                    for key, verdict, by in rows
                ],
            )
            summary.verdicts.update(v for v, new in zip(verdicts, is_new[own], strict=True) if new)
            meter.advance(len(part))


def _candidates(connection: sa.Connection) -> _Candidates:
    """Longer text ranks first, then the document's content hash, so arrival plays no part.

    Ranking by document also keeps one of two like documents whole, instead of half of each.
    """
    by_content = sa.select(documents.c.id, documents.c.content_hash)
    ranked = sorted(connection.execute(by_content), key=lambda row: (row.content_hash, row.id))
    document_rank = {row.id: rank for rank, row in enumerate(ranked)}
    survivor_id = sa.case(
        (_is_new, _NEW), else_=sa.func.coalesce(paragraphs.c.survivor_id, paragraphs.c.id)
    )
    columns = paragraphs.c["id", "document_id", "position", "fingerprint"]
    query = sa.select(*columns, survivor_id).where(paragraphs.c.fingerprint.is_not(None))
    parts, blob = [], bytearray()
    for rows in connection.execute(query.execution_options(yield_per=50_000)).partitions():
        keys, owners, positions, prints, survivor_ids = zip(*rows, strict=True)
        ranks = [document_rank[owner] for owner in owners]
        parts.append(np.array([keys, survivor_ids, ranks, positions], np.int64))
        blob += b"".join(prints)
    ids, survivors, rank, position = np.concatenate(parts, axis=1)
    fingerprints = np.frombuffer(blob, minhash.FINGERPRINT)
    order = np.lexsort((position, rank, -fingerprints["words"].astype(np.int64)))
    return _Candidates(ids[order], survivors[order], fingerprints[order])


def _update(database: Database, changes: list[dict[str, object]]) -> None:
    """A paragraph that was replaced or retired meanwhile is left as it is."""
    statement = paragraphs.update().where(paragraphs.c.id == sa.bindparam("key"), _is_live)
    with database.write() as connection:
        connection.execute(statement, changes)
