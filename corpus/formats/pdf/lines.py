"""A sheet to its lines of prose and its table rows, in reading order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from corpus.formats.pdf.columns import MARKER, Column, split_columns
from corpus.formats.pdf.geometry import Piece, Sheet, by_baseline, joined, runs_on
from corpus.formats.pdf.tables import OVERLAP_EM, Row, Table, unruled_rows, with_ruled_tables

_LEADER = re.compile(r"(?: ?[.·…]){5,} ?")


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """The margins of one column on one page."""

    page: int
    left: float
    right: float
    is_justified: bool


@dataclass(frozen=True, slots=True)
class Line:
    piece: Piece
    frame: Frame
    has_marker: bool
    """Whether it opens with a list's number or dash that is set apart from the text."""


def read_lines(sheet: Sheet) -> Iterator[Line | Row]:
    pieces = with_ruled_tables(sheet)
    margin = min((piece.left for piece in pieces), default=0)
    for column in split_columns(pieces, sheet.width - margin):
        frame = _frame(column, sheet.page)
        for is_table, group in groupby(column.pieces, key=lambda piece: isinstance(piece, Table)):
            if is_table:
                yield from (row for each in group if isinstance(each, Table) for row in each.rows)
            else:
                yield from _read(list(group), frame)


def _frame(column: Column, page: int) -> Frame:
    lines = [joined(row) for row in by_baseline(column.pieces)]
    prose = [line for line in lines if not isinstance(line, Table)] or lines
    left, right = min(line.left for line in prose), max(line.right for line in prose)
    ends = [upper.right for upper, lower in pairwise(lines) if runs_on(upper, lower)]
    if not ends:
        # The longest line of a list does not show where the margin is.
        is_short = right - left < 0.75 * (column.limit - left)
        return Frame(page, left, column.limit if is_short else right, False)
    usual = Counter(map(round, ends)).most_common(1)[0][0]
    is_justified = sum(abs(end - usual) < 2 for end in ends) >= max(3, 0.7 * len(ends))
    return Frame(page, left, usual if is_justified else right, is_justified)


def _read(pieces: list[Piece], frame: Frame) -> Iterator[Line | Row]:
    bands = by_baseline(pieces, OVERLAP_EM)
    marked = [_join_marker(band) for band in bands]
    is_tabular = [_is_tabular(bands, index, frame) for index in range(len(bands))]
    _extend_tables(bands, is_tabular)
    for is_table, group in groupby(range(len(bands)), key=is_tabular.__getitem__):
        if is_table:
            yield from unruled_rows([piece for index in group for piece in bands[index]])
            continue
        for index in group:
            for line in map(joined, by_baseline(bands[index])):
                parts = _LEADER.split(line.text)
                if len(parts) == 2 and all(parts):
                    yield [[joined([line], part)] for part in parts]
                else:
                    yield Line(line, frame, marked[index])


def _join_marker(band: list[Piece]) -> bool:
    """Makes one piece of a list's or a heading's number and its text. Tells if it did."""
    if len(band) < 2 or band[1].left - band[0].right > 5 * band[1].size:
        return False
    first, second = band[:2]
    is_section = first.text.isdigit() and second.text[0].isupper() and len(band) == 2
    is_marker = MARKER.fullmatch(first.text) or (is_section and len(first.text) < 3)
    is_quantity = first.text[-1].isdigit() and not second.text[0].isalpha()
    if not is_marker or is_quantity or (len(band) > 2 and not any(map(str.isalpha, second.text))):
        return False
    band[:2] = [joined(band[:2])]
    return True


def _is_tabular(bands: list[list[Piece]], index: int, frame: Frame) -> bool:
    """Whether a line's gaps part cells, and are not just stretched spaces."""
    band = bands[index]
    if len(band) < 2:
        return False
    size, neighbours = band[0].size, bands[max(index - 1, 0) : index] + bands[index + 1 : index + 2]
    gaps = [other.left - one.right for one, other in pairwise(band)]
    if max(gaps) < 0:
        return False
    has_numbers = any(a.text[-1].isdigit() and b.text[0].isdigit() for a, b in pairwise(band))
    is_aligned = any(
        len(other) > 1 and all(_is_under(piece, other[1:]) for piece in band[1:])
        for other in neighbours
    )
    is_flush = any(
        abs(band[-1].right - x) < 2 for x in [frame.right, *(n[-1].right for n in neighbours)]
    )
    is_even = max(gaps) - min(gaps) < 0.3 * size and not any(" " in p.text for p in band[1:])
    if is_flush and not is_aligned and (max(gaps) < 1.5 * size or is_even):
        is_amid_prose = any(len(other) == 1 for other in neighbours) or frame.is_justified
        return has_numbers and not is_amid_prose
    return is_aligned or has_numbers or max(gaps) > 1.5 * size


def _is_under(piece: Piece, others: list[Piece]) -> bool:
    """Whether it shares its left edge, or else its middle or right edge and a digit, with one."""
    return any(
        abs(piece.left - other.left) < 0.5
        or abs(piece.left + piece.right - other.left - other.right) < 1
        or (abs(piece.right - other.right) < 0.5 and piece.text[-1].isdigit())
        for other in others[:50]
    )


def _extend_tables(bands: list[list[Piece]], is_tabular: list[bool]) -> None:
    """Adds the lines that hold only the rest of a wrapped cell, below a row and then above it."""
    for order in (range(len(bands)), range(len(bands) - 1, -1, -1)):
        second_column = 0.0
        for near, index in pairwise(order):
            if not is_tabular[near]:
                continue
            if len(bands[near]) > 1:
                second_column = bands[near][1].left
            line = joined(bands[index])
            is_close = min(abs(line.y - piece.y) for piece in bands[near]) < 1.6 * line.size
            is_in_first = line.right < second_column and not line.text[0].isupper()
            if is_close and (
                line.left > second_column - line.size or (is_in_first and near < index)
            ):
                is_tabular[index] = True
