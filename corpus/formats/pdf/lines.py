"""A sheet to its lines of prose and its table rows, in reading order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from corpus.formats.pdf.columns import MARKER, Column, split_columns
from corpus.formats.pdf.geometry import Piece, Sheet, by_baseline, ends_sentence, joined, runs_on
from corpus.formats.pdf.tables import OVERLAP_EM, Row, Table, unruled_rows, with_ruled_tables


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
        longest = max(prose, key=lambda line: line.right)
        is_wrapped = longest.width > 22 * longest.size and not ends_sentence(longest.text)
        is_short = not is_wrapped and right - left < 0.75 * (column.limit - left)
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
            for row in by_baseline(bands[index]):
                yield Line(joined(row), frame, marked[index])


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
    """Whether a line's gaps part cells, and are not just wide spaces."""
    band, neighbours = bands[index], bands[max(index - 1, 0) : index] + bands[index + 1 : index + 2]
    pairs = [(one, other) for one, other in pairwise(band) if other.left > one.right - 1]
    if not pairs:
        return False
    if any(one.text[-1].isdigit() and other.text[0].isdigit() for one, other in pairs):
        return True
    if any(all(_is_under(piece, other[1:]) for piece in band[1:]) for other in neighbours):
        return True
    is_flush = frame.is_justified and abs(band[-1].right - frame.right) < 2
    is_stretched = is_flush and band[0].text[0].islower()
    return not is_stretched and any(b.left - a.right > 1.5 * b.size for a, b in pairs)


def _is_under(piece: Piece, others: list[Piece]) -> bool:
    """Whether it shares its left edge, or else its middle or right edge and a digit, with one."""
    return any(
        abs(piece.left - other.left) < 0.5
        or abs(piece.left + piece.right - other.left - other.right) < 1
        or (abs(piece.right - other.right) < 0.5 and piece.text[-1].isdigit())
        for other in others[:50]
    )


def _extend_tables(bands: list[list[Piece]], is_tabular: list[bool]) -> None:
    """Adds the lines that hold only a part of a wrapped cell, below a row and above it."""
    for start in [index for index, is_row in enumerate(is_tabular) if is_row]:
        second_column = bands[start][1].left
        for step in (1, -1):
            found: list[int] = []
            for index in range(start + step, len(bands) if step > 0 else -1, step):
                line = joined(bands[index])
                distance = min(abs(line.y - piece.y) for piece in bands[index - step])
                is_later = line.left > second_column - line.size
                is_first = step > 0 and line.right < second_column and not line.text[0].isupper()
                if is_tabular[index] or distance > 1.6 * line.size:
                    break
                if not (is_later or is_first):
                    if step < 0 and line.right > second_column:
                        found.clear()  # They are the rest of this line's paragraph.
                    break
                found.append(index)
            for index in found:
                is_tabular[index] = True
