"""A sheet's pieces to columns in reading order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from corpus.formats.pdf.geometry import Piece, between, by_baseline, index_at, runs_on
from corpus.formats.pdf.pieces import BULLETS

MARKER = re.compile(
    r"[-–—−*o✓→]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,4})[.)]|\[\d{1,3}\]|\d{1,2}(?:\.\d{1,2})+\.?"
)
"""What may open a list item or a numbered heading, besides a bullet."""

_MAX_EDGES = 12
_MAX_DEPTH = 12


@dataclass(frozen=True, slots=True)
class Column:
    pieces: list[Piece]
    """From the top down."""
    limit: float
    """How far to the right its lines could reach."""


def split_columns(pieces: list[Piece], limit: float, depth: int = 0) -> Iterator[Column]:
    """Cuts along the longest gutter: what is above it, left of it, right of it, and below it."""
    if not pieces:
        return
    pieces = sorted(pieces, key=attrgetter("y"))
    edges = _edges(pieces) if depth < _MAX_DEPTH else []
    ties = _table_rows(pieces) if edges else []
    bands = [(x, *band) for x in edges for band in _bands(pieces, x, ties)]
    for x, start, end in sorted(bands, key=lambda band: (band[1] - band[2], band[0])):
        left = [piece for piece in pieces[start:end] if piece.left < x]
        right = [piece for piece in pieces[start:end] if piece.left >= x]
        if _are_columns(left, right):
            parts = pieces[:start], left, right, pieces[end:]
            for part, reach in zip(parts, (limit, x - right[0].size, limit, limit), strict=True):
                yield from split_columns(part, reach, depth + 1)
            return
    yield Column(pieces, limit)


def _edges(pieces: list[Piece]) -> list[float]:
    """Places just before the starts of lines, where a gutter might be."""
    least = min(piece.left + 5 * piece.size for piece in pieces)
    starts: Counter[int] = Counter()
    for piece in pieces:
        if piece.left > least:
            starts[int(piece.left - 0.25 * piece.size)] += 3 if piece.is_wide else 1
    return [x for x, count in starts.most_common(_MAX_EDGES) if count > 1]


def _table_rows(pieces: list[Piece]) -> list[Piece]:
    """The stretches of a table without rules, whose own gaps may line up with the gutter."""
    rows = [row for row in by_baseline(pieces) if len(row) > 1]
    if len(rows) < 2:
        return []
    prose = [
        piece
        for piece in pieces
        if piece.is_wide
        and any(
            runs_on(piece, lower) and abs(lower.left - piece.left) < 3 * piece.size
            for lower in between(pieces, piece.y + 1, piece.y + 2 * piece.size)[:20]
        )
    ]
    starts = Counter(round(piece.left) for piece in prose)
    margins = [x for x, count in starts.most_common(_MAX_EDGES) if count > 1]
    is_prose = set(map(id, prose))
    stretches = []
    for row in rows:
        tied = [
            (one, other)
            for one, other in pairwise(row)
            if id(one) not in is_prose
            and _are_cells(one, other, margins)
            and (len(row) > 2 or any(one.right < x < other.left + 1 for x in margins))
        ]
        if tied:
            first, last = tied[0][0], tied[-1][1]
            stretches.append(Piece("", first.left, last.right, first.y, first.size))
    return [
        row
        for upper, lower in pairwise(stretches)
        if lower.y - upper.y < 6 * lower.size and abs(lower.left - upper.left) < 8 * lower.size
        for row in (upper, lower)
    ]


def _are_cells(one: Piece, other: Piece, margins: list[int]) -> bool:
    """Whether two neighbours are more than short lines of two columns of prose."""
    if MARKER.fullmatch(one.text) or other.text[0] in BULLETS:
        return False
    is_quantity = other.text[0].isdigit() and not other.is_wide and not MARKER.match(other.text)
    return is_quantity or not any(-1 < other.left - x < 3 * other.size for x in margins)


def _bands(pieces: list[Piece], x: float, ties: list[Piece]) -> Iterator[tuple[int, int]]:
    """The ranges of the pieces that have text on both sides of `x`, and none across it."""
    barriers = [p for p in (*pieces, *ties) if p.left < x < p.right + 0.2 * p.size]
    barriers += _spanning_headings(pieces, x)
    start = 0
    for barrier in [*sorted(barriers, key=attrgetter("y")), None]:
        end = index_at(pieces, barrier.y - 0.5 * barrier.size) if barrier else len(pieces)
        if end - start > 2 and (band := _trimmed(pieces, start, end, x)):
            yield band
        if barrier:
            start = max(start, index_at(pieces, barrier.y + 0.5 * barrier.size))


def _spanning_headings(pieces: list[Piece], x: float) -> Iterator[Piece]:
    """Headings too short to cross the gutter, below which both columns start afresh."""
    for above, piece, below in zip(pieces, pieces[1:], pieces[2:], strict=False):
        if piece.y - above.y < 1.6 * below.size or not below.size < below.y - piece.y:
            continue
        if piece.left < x and (piece.size > 1.1 * below.size or piece.bold > below.bold):
            first_row = between(pieces, below.y, below.y + 2)
            sides = {other.left < x for other in first_row}
            earlier = between(pieces, piece.y - 6 * below.size, piece.y)
            if len(sides) == 2 and any(other.left >= x for other in earlier):
                yield piece


def _trimmed(pieces: list[Piece], start: int, end: int, x: float) -> tuple[int, int] | None:
    """Leaves out a title above the right column, and a heading of what follows below the left."""
    lefts = [index for index in range(start, end) if pieces[index].left < x]
    rights = [index for index in range(start, end) if pieces[index].left >= x]
    if not lefts or not rights:
        return None

    def after_gaps(first: int, end: int, em: float) -> list[int]:
        steps = ((index, pieces[index - 1], pieces[index]) for index in range(first, end))
        return [index for index, upper, lower in steps if lower.y - upper.y > em * upper.size]

    if lefts[0] - start <= 3 and not pieces[start].text[0].islower():
        start = max(after_gaps(start + 1, lefts[0] + 1, 1.7), default=start)
    least = 1.7 if end < len(pieces) else 3
    end = min(after_gaps(max(rights[-1] + 1, end - 3), end, least), default=end)
    return start, end


def _are_columns(left_side: list[Piece], right_side: list[Piece]) -> bool:
    """Whether two sides of a gap are read one after the other, and not row by row as a table."""
    left = [row[-1] for row in by_baseline(p for p in left_side if not MARKER.fullmatch(p.text))]
    right = [row[0] for row in by_baseline(p for p in right_side if not MARKER.fullmatch(p.text))]
    if len(left) < 2 or not right:
        return False
    if all(sum(p.text[0] in BULLETS for p in side) * 2 > len(side) for side in (left, right)):
        return True
    narrow, wide = sorted(max(piece.width for piece in side) for side in (left, right))
    fewer, more = sorted(sum(map(runs_on, side, side[1:])) for side in (left, right))
    all_wide = all(
        sum(p.width > 11 * p.size for p in s) > max(2, len(s) / 2) for s in (left, right)
    )
    if narrow > 0.8 * wide and (fewer or all_wide):
        return True
    if _shares_baselines(left, right) < 0.3 and more > 1 and min(len(left), len(right)) > 3:
        return not _start_together(left, right)
    return (more > 3 or fewer > 1) and not _start_together(left, right)


def _shares_baselines(left: list[Piece], right: list[Piece]) -> float:
    shared = len(left) + len(right) - len(by_baseline(left + right))
    return shared / min(len(left), len(right))


def _start_together(left: list[Piece], right: list[Piece]) -> bool:
    """Whether the blocks of the sparser side begin where the other side begins a sentence."""
    sparse, dense = sorted((left, right), key=len)
    starts = [
        lower
        for upper, lower in pairwise(sparse)
        if lower.y - upper.y > 1.7 * lower.size or not (upper.is_wide or lower.text[0].islower())
    ]
    fresh = [lower for upper, lower in pairwise(dense) if not runs_on(upper, lower)]
    together = sum(bool(between(fresh, piece.y - 2, piece.y + 2)) for piece in starts)
    return bool(starts) and together >= 0.75 * len(starts)
