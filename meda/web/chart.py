"""The bars that show what each filter removed from each source."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from corpus.dropped import REASONS
from corpus.statistics import SourceStatistics


class Part(NamedTuple):
    reason: str
    paragraphs: int
    left: float
    width: float
    """In per cent of the longest bar."""


class Bar(NamedTuple):
    source: str
    share: float
    """Of the source's paragraphs."""
    parts: list[Part]


def bars(sources: Sequence[SourceStatistics]) -> list[Bar]:
    sizes = [max(each.paragraphs + sum(each.dropped.values()), 1) for each in sources]
    shares = [sum(each.dropped.values()) / n for each, n in zip(sources, sizes, strict=True)]
    made = []
    for each, size, share in zip(sources, sizes, shares, strict=True):
        reasons = [reason for reason in REASONS if reason in each.dropped]
        counts = [each.dropped[reason] for reason in reasons]
        widths = [100 * count / size / max(shares) for count in counts]
        parts = map(Part, reasons, counts, accumulate(widths, initial=0.0), widths)
        made.append(Bar(each.source, share, list(parts)))
    return made
