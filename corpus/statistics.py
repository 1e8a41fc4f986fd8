"""The size of the corpus, as in Table 1 of the MeDa-BERT paper."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import sqlalchemy as sa

from corpus.cleaning import IS_WAITING, stored_outcome
from corpus.masking import MARKS
from db.review_tables import exclusions
from db.tables import Verdict, documents, paragraphs, totals

NEW = "new"
"""Stands for "no verdict yet" in the counts."""

TABLE_HEADER = ("Source", "Date retrieved", "Documents", "Paragraphs", "Dropped", "Tokens")


@dataclass(frozen=True, kw_only=True, slots=True)
class SourceStatistics:
    source: str
    first_retrieved: date
    last_retrieved: date
    licences: list[str]
    documents: int
    paragraphs: int
    """Not counting dropped ones."""
    tokens: int
    """Not counting those of dropped paragraphs."""
    dropped: dict[str, int]
    """Paragraphs by reason."""
    not_cleaned: int = 0
    masks: dict[str, int] = field(default_factory=dict)
    """How many CPR numbers, e-mail addresses and phone numbers were masked."""
    language: str = ""
    """The language that cleaning keeps."""


def source_statistics(connection: sa.Connection) -> list[SourceStatistics]:
    """Largest source first."""
    query = sa.select(documents.c.source, sa.func.count()).join_from(paragraphs, documents)
    query = query.where(IS_WAITING).group_by(documents.c.source)
    waiting = Counter(dict(connection.execute(query).all()))
    return [replace(row, not_cleaned=waiting[row.source]) for row in source_sizes(connection)]


def source_sizes(connection: sa.Connection) -> list[SourceStatistics]:
    """The same without `not_cleaned`, which alone takes a count of paragraphs."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    tokens: Counter[str] = Counter()
    for name, verdict, count, token_count in connection.execute(sa.select(totals)):
        counts[name][verdict] = count
        tokens[name] += token_count if verdict == Verdict.KEPT else 0
    time, groups = documents.c.retrieved_at, documents.c["source", "licence", "masks"]
    live = sa.select(*groups, sa.func.count(), sa.func.min(time), sa.func.max(time))
    live = live.where(documents.c.retired_at.is_(None)).group_by(*groups)
    excluded = live.where(documents.c.id.in_(sa.select(exclusions.c.document_id)))
    licences: defaultdict[str, Counter[str]] = defaultdict(Counter)
    masks: defaultdict[str, Counter[str]] = defaultdict(Counter)
    dates: defaultdict[str, list[date]] = defaultdict(list)
    for sign, query in ((1, live), (-1, excluded)):
        for name, licence, found, count, *span in connection.execute(query):
            licences[name][licence] += sign * count
            masks[name].update({k: sign * count * n for k, n in json.loads(found or "{}").items()})
            dates[name] += [moment.date() for moment in span]
    languages = stored_outcome(connection).get("languages", {})
    statistics = [
        SourceStatistics(
            source=name,
            first_retrieved=min(dates[name]),
            last_retrieved=max(dates[name]),
            licences=sorted(+licences[name]),
            documents=licences[name].total(),
            paragraphs=counts[name].pop(Verdict.KEPT, 0),
            tokens=tokens[name],
            dropped=dict(sorted((+counts[name]).items())),
            masks=dict(sorted((+masks[name]).items())),
            language=languages.get(name, ""),
        )
        for name in dates
    ]
    return sorted(statistics, key=lambda row: (-row.tokens, row.source))


def table_rows(statistics: Sequence[SourceStatistics]) -> list[list[str]]:
    """The cells under `TABLE_HEADER`: a row a source, then the total."""
    sizes = [(s.documents, s.paragraphs, sum(s.dropped.values()), s.tokens) for s in statistics]
    names = [
        (s.source, " to ".join(dict.fromkeys(map(str, (s.first_retrieved, s.last_retrieved)))))
        for s in statistics
    ]
    total = [sum(row[column] for row in sizes) for column in range(4)]
    return [
        [*name, *(f"{number:,}" for number in size)]
        for name, size in zip([*names, ("Total", "")], [*sizes, total], strict=True)
    ]


def as_text(statistics: Sequence[SourceStatistics]) -> str:
    """Table 1 in aligned columns."""
    return _aligned([TABLE_HEADER, *table_rows(statistics)])


def reasons_as_text(statistics: Sequence[SourceStatistics]) -> str:
    """For each source, its language, the paragraphs dropped for each reason and the masks."""
    reasons = sorted({reason for row in statistics for reason in row.dropped})
    kinds = sorted({kind for row in statistics for kind in row.masks})
    header = ["Source", "Language", *reasons, *(MARKS[kind] for kind in kinds)]
    rows = [
        [
            row.source,
            row.language or "-",
            *(f"{row.dropped.get(reason, 0):,}" for reason in reasons),
            *(f"{row.masks.get(kind, 0):,}" for kind in kinds),
        ]
        for row in statistics
    ]
    return _aligned([header, *rows]) if reasons or kinds else ""


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    """Two columns of names, and then numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<<".ljust(len(widths), ">")
    return "\n".join(
        "  ".join(f"{c:{side}{w}}" for c, side, w in zip(row, sides, widths, strict=True))
        for row in rows
    )
