"""The verdict on every paragraph, as a function of the corpus and the settings alone."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from corpus.dedup.arrays import Flags, Indices, distinct
from corpus.dedup.minhash import FINGERPRINT
from corpus.dedup.survivors import UNKNOWN, choose_survivors
from corpus.document import Kind
from corpus.filters import language
from corpus.filters.boilerplate import find_boilerplate
from corpus.profiles import KINDS, Corpus, load_corpus
from corpus.settings.cleaning import CleanSettings
from corpus.totals import recounting
from db.bulk import among, look_up
from db.database import Database
from db.tables import DUPLICATES, Verdict, paragraphs
from meda_core.progress import progress

ROWS_PER_STATEMENT = 50_000
VERDICTS = [None, *Verdict]
CODES = {verdict: code for code, verdict in enumerate(VERDICTS)}
_NO_SURVIVOR = 0


@dataclass(frozen=True, slots=True)
class Verdicts:
    codes: NDArray[np.int8]
    """Indices in `VERDICTS`."""
    survivor_ids: Indices


@dataclass(frozen=True, slots=True)
class Judgement:
    ids: Indices
    old: Verdicts
    new: Verdicts
    contestants: int
    """How many paragraphs took part in dedup."""
    languages: dict[str, str]
    """The language that was kept, by source."""

    def tally(self) -> tuple[Counter[Verdict], int]:
        """The verdicts on new paragraphs, and how many older ones have another now."""
        is_new = self.old.codes == CODES[None]
        counts = np.bincount(self.new.codes[is_new], minlength=len(VERDICTS)).tolist()
        revised = np.count_nonzero(~is_new & (self.old.codes != self.new.codes))
        return +Counter({verdict: counts[CODES[verdict]] for verdict in Verdict}), int(revised)


def judge(connection: sa.Connection, settings: CleanSettings, contestants: int | None) -> Judgement:
    """`contestants` is that of the latest judgement, if it was under the same settings.

    While all of those still take part, only what new ones can affect is compared again.
    """
    corpus = load_corpus(connection)
    rows, ids = corpus.profiles, corpus.profiles["id"].copy()
    old = _stored(connection, ids)

    def fetch_texts(indices: Indices) -> list[str]:
        return _texts(connection, ids[indices])

    is_boilerplate = find_boilerplate(corpus, fetch_texts)
    is_foreign, languages = _find_foreign(corpus, ~(rows["is_debris"] | is_boilerplate), settings)
    new = Verdicts(np.full(len(ids), CODES[Verdict.KEPT], np.int8), np.zeros_like(ids))
    new.codes[is_foreign] = CODES[Verdict.WRONG_LANGUAGE]
    new.codes[is_boilerplate] = CODES[Verdict.BOILERPLATE]
    new.codes[rows["is_debris"]] = CODES[Verdict.DEBRIS]

    is_long = (rows["words"] >= settings.min_words) & (rows["kind"] != KINDS[Kind.HEADING])
    ranked = _by_rank(corpus, np.flatnonzero(is_long & (new.codes == CODES[Verdict.KEPT])))
    known = _known_survivors(old, ids, ranked)
    if np.count_nonzero(known != UNKNOWN) != contestants:
        known[:] = UNKNOWN
    # NumPy copies plain bytes many times faster than records.
    prints = rows["fingerprint"].view(f"V{FINGERPRINT.itemsize}")[ranked].view(FINGERPRINT)
    words = rows["words"][ranked].astype(np.int64)
    del corpus, rows  # The largest arrays, before dedup makes its own.
    with progress("Comparing paragraphs", len(ranked)) as meter:
        survivors = choose_survivors(
            prints,
            words,
            known,
            lambda indices: fetch_texts(ranked[indices]),
            settings.similarity,
            meter.advance,
        )
    repeats = np.flatnonzero(survivors != np.arange(len(ranked)))
    is_exact = prints["digest"][repeats] == prints["digest"][survivors[repeats]]
    new.codes[ranked[repeats]] = np.where(is_exact, *(CODES[verdict] for verdict in DUPLICATES))
    new.survivor_ids[ranked[repeats]] = ids[ranked[survivors[repeats]]]
    return Judgement(ids, old, new, len(ranked), languages)


def write_verdicts(database: Database, judgement: Judgement) -> None:
    """Write those that differ. A paragraph that was retired meanwhile is left as it is."""
    ids, old, new = judgement.ids, judgement.old, judgement.new
    changed = np.flatnonzero((old.codes != new.codes) | (old.survivor_ids != new.survivor_ids))
    is_dropped = ~np.isin(old.codes, (CODES[None], CODES[Verdict.KEPT]))
    is_dropped |= new.codes != CODES[Verdict.KEPT]
    with progress("Writing verdicts", len(changed)) as meter:
        for start in range(0, len(changed), ROWS_PER_STATEMENT):
            part = changed[start : start + ROWS_PER_STATEMENT]
            moved = ids[part[is_dropped[part]]].tolist()
            with (
                database.write() as connection,
                recounting(connection, among(connection, paragraphs.c.id, moved)),
            ):
                for code in distinct(new.codes[part]).tolist():
                    own = part[new.codes[part] == code]
                    _write(connection, VERDICTS[code], ids[own], new.survivor_ids[own])
            meter.advance(len(part))


def _write(
    connection: sa.Connection, verdict: Verdict | None, ids: Indices, survivor_ids: Indices
) -> None:
    update = paragraphs.update().where(paragraphs.c.verdict.is_distinct_from(Verdict.RETIRED))
    survivor: sa.ColumnElement[int] | None = None
    if verdict in DUPLICATES:
        chosen, survivor = look_up(connection, paragraphs.c.id, ids.tolist(), survivor_ids.tolist())
    else:
        chosen = among(connection, paragraphs.c.id, ids.tolist())
    ruling = sa.func.nullif(paragraphs.c.ruling, Verdict.KEPT)  # A stand-in is no longer needed.
    update = update.values(verdict=verdict, survivor_id=survivor, ruling=ruling)
    connection.execute(update.where(chosen))


def _find_foreign(
    corpus: Corpus, is_text: Flags, settings: CleanSettings
) -> tuple[Flags, dict[str, str]]:
    codes = corpus.profiles["language"]
    rows = np.flatnonzero(is_text & (codes != b""))
    sources = corpus.documents["source"][corpus.owners[rows]].astype(np.int64)
    keys = sources << 32 | codes[rows].astype("S4").view("<u4")
    groups = distinct(keys)
    group_of = np.searchsorted(groups, keys)
    names = [corpus.source_names[source] for source in (groups >> 32).tolist()]
    found = groups.astype("<u4").view("S4").astype(str).tolist()
    words: dict[str, dict[str, int]] = {name: {} for name in sorted(corpus.source_names)}
    totals = np.bincount(group_of, corpus.profiles["words"][rows]).tolist()
    for name, code, total in zip(names, found, totals, strict=True):
        words[name][code] = total
    wanted = {name: language.wanted_language(settings.language, own) for name, own in words.items()}
    is_foreign = np.zeros(len(codes), bool)
    unwanted = [
        language.is_foreign(code, wanted[name]) for name, code in zip(names, found, strict=True)
    ]
    is_foreign[rows] = np.array(unwanted, bool)[group_of]
    return is_foreign & (corpus.profiles["words"] >= language.MIN_WORDS), wanted


def _by_rank(corpus: Corpus, rows: Indices) -> Indices:
    """Longer text ranks first, then the document's content hash, so arrival plays no part.

    Ranking by document also keeps one of two like documents whole, instead of half of each.
    """
    by_content = np.lexsort((corpus.documents["id"], corpus.documents["content"]))
    keys = np.argsort(by_content)[corpus.owners[rows]]
    keys -= corpus.profiles["words"][rows].astype(np.int64) << 32
    return rows[np.argsort(keys, kind="stable")]


def _stored(connection: sa.Connection, ids: Indices) -> Verdicts:
    """Most paragraphs are kept, so only the others are read."""
    stored = Verdicts(np.full(len(ids), CODES[Verdict.KEPT], np.int8), np.zeros_like(ids))
    verdict = paragraphs.c.verdict
    code = sa.case({name.value: CODES[name] for name in Verdict}, value=verdict)
    query = sa.select(
        paragraphs.c.id, code, sa.func.coalesce(paragraphs.c.survivor_id, _NO_SURVIVOR)
    )
    # New ones come as one text, because after an import they are most of the corpus.
    new = sa.func.aggregate_strings(sa.cast(paragraphs.c.id, sa.Text), " ")
    listed = connection.scalar(sa.select(new).where(verdict.is_(None))) or ""
    places, is_there = _find(ids, np.fromstring(listed, np.int64, sep=" "))
    stored.codes[places[is_there]] = CODES[None]
    query = query.where(verdict != Verdict.KEPT)
    for rows in connection.execute(query.execution_options(yield_per=5_000)).partitions():
        keys, codes, survivors = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 3).T
        places, is_there = _find(ids, keys)
        stored.codes[places[is_there]] = codes[is_there]
        stored.survivor_ids[places[is_there]] = survivors[is_there]
    return stored


def _known_survivors(old: Verdicts, ids: Indices, ranked: Indices) -> Indices:
    """The stored survivors of the ranked paragraphs, as ranks."""
    ranks = np.full(len(ids), UNKNOWN)
    ranks[ranked] = np.arange(len(ranked))
    known = np.where(old.codes == CODES[Verdict.KEPT], ranks, UNKNOWN)
    repeats = np.flatnonzero(old.survivor_ids != _NO_SURVIVOR)
    places, is_there = _find(ids, old.survivor_ids[repeats])
    known[repeats[is_there]] = ranks[places[is_there]]
    return known[ranked]


def _find(ids: Indices, wanted: Indices) -> tuple[Indices, Flags]:
    places = np.searchsorted(ids, wanted)
    return places, np.searchsorted(ids, wanted, side="right") > places


def _texts(connection: sa.Connection, ids: Indices) -> list[str]:
    order = np.argsort(ids)
    texts = np.empty(len(ids), object)
    for start in range(0, len(ids), ROWS_PER_STATEMENT):
        part = order[start : start + ROWS_PER_STATEMENT]
        query = sa.select(paragraphs.c.text).order_by(paragraphs.c.id)
        query = query.where(among(connection, paragraphs.c.id, ids[part].tolist()))
        texts[part] = np.fromiter(connection.scalars(query).all(), object)
    return list(texts)
