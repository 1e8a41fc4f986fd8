"""The size of the corpus, as in Table 1 of the MeDa-BERT paper."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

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
    rows = [list(TABLE_HEADER), *table_rows(statistics)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(f"{c:{side}{w}}" for c, side, w in zip(row, "<<>>>>", widths, strict=True))
        for row in rows
    )
