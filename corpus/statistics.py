"""The size of the corpus, as in Table 1 of the MeDa-BERT paper."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

import sqlalchemy as sa

from corpus.cleaning import stored_outcome
from corpus.masking import MARKS
from db.tables import Verdict, documents, paragraphs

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
    not_cleaned: int
    masks: dict[str, int] = field(default_factory=dict)
    """How many CPR numbers, e-mail addresses and phone numbers were masked."""
    language: str = ""
    """The language that cleaning keeps."""


def source_statistics(
    connection: sa.Connection, counted: Collection[str] = (Verdict.KEPT, NEW)
) -> list[SourceStatistics]:
    """Largest source first. Paragraphs with a verdict outside `counted` are dropped ones."""
    source, time = documents.c.source, documents.c.retrieved_at
    live = documents.c.retired_at.is_(None)
    sizes = sa.select(
        source, paragraphs.c.verdict, sa.func.count(), sa.func.sum(paragraphs.c.tokens)
    )
    sizes = sizes.join_from(paragraphs, documents).group_by(source, paragraphs.c.verdict)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    tokens: Counter[str] = Counter()
    for name, verdict, count, token_count in connection.execute(sizes):
        counts[name][verdict or NEW] = count
        tokens[name] += token_count if (verdict or NEW) in counted else 0
    licences = connection.execute(
        sa.select(source, documents.c.licence).where(live).distinct()
    ).all()
    masks: defaultdict[str, Counter[str]] = defaultdict(Counter)
    masked = sa.select(source, documents.c.masks, sa.func.count()).where(live)
    for name, found, count in connection.execute(masked.group_by(source, documents.c.masks)):
        masks[name].update({kind: n * count for kind, n in json.loads(found or "{}").items()})
    languages = stored_outcome(connection).get("languages", {})
    spans = sa.select(source, sa.func.min(time), sa.func.max(time), sa.func.count()).where(live)
    statistics = [
        SourceStatistics(
            source=name,
            first_retrieved=first.date(),
            last_retrieved=last.date(),
            licences=sorted(licence for owner, licence in licences if owner == name),
            documents=document_count,
            paragraphs=sum(counts[name][verdict] for verdict in counted),
            tokens=tokens[name],
            dropped={v: n for v, n in sorted(counts[name].items()) if v not in (*counted, NEW)},
            not_cleaned=counts[name][NEW],
            masks=dict(sorted(masks[name].items())),
            language=languages.get(name, ""),
        )
        for name, first, last, document_count in connection.execute(spans.group_by(source))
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
