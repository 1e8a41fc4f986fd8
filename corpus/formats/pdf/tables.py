"""A table's pieces to rows of cells."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from corpus.formats.pdf.columns import split_columns
from corpus.formats.pdf.geometry import (
    Piece,
    Rule,
    Sheet,
    between,
    by_baseline,
    index_at,
    joined,
    runs_on,
)
from corpus.html.tables import MAX_REPEATED_CHARACTERS

Cell = list[Piece]
"""Its lines, from the top down."""
Row = list[Cell]

OVERLAP_EM = 0.8
"""Lines this close stand beside each other, as in cells that are centred in their row."""


@dataclass(slots=True)
class Table(Piece):
    """Takes its place among the pieces of a sheet."""

    rows: list[Row] = field(default_factory=list)


class _Strip(NamedTuple):
    top: Rule
    bottom: Rule
    pieces: list[Piece]
    has_walls: bool
    has_cells: bool
    is_row: bool


def with_ruled_tables(sheet: Sheet) -> list[Piece]:
    """The sheet's pieces, with a `Table` for those between a stack of equally long rules."""
    pieces = sorted(sheet.pieces, key=attrgetter("y"))
    stacks: list[list[Rule]] = []
    for rule in sheet.horizontals:
        if rule.end - rule.start > 60:
            same = (
                s
                for s in stacks[-50:]
                if abs(s[0].start - rule.start) + abs(s[0].end - rule.end) < 6
            )
            if (stack := next(same, None)) is None:
                stacks.append(stack := [])
            stack.append(rule)
    for stack in sorted(stacks, key=lambda stack: stack[0].start - stack[0].end):
        for top, bottom, inside in list(_ruled_areas(stack, pieces, sheet.verticals)):
            taken = set(map(id, inside))
            rows = _ruled_rows(inside, top, bottom, sheet)
            table = Table("|", top.start, top.end, inside[0].y, inside[0].size, rows=rows)
            pieces = [piece for piece in pieces if id(piece) not in taken]
            pieces.insert(index_at(pieces, table.y), table)
    return pieces


def unruled_rows(pieces: list[Piece]) -> list[Row]:
    starts = _column_starts(pieces)
    return [_row(group, starts) for group in _split_rows(pieces, starts)]


def _ruled_areas(
    stack: list[Rule], pieces: list[Piece], verticals: list[Rule]
) -> Iterator[tuple[Rule, Rule, list[Piece]]]:
    """Runs of the strips between the rules that hold cells, and not prose."""
    strips = [_strip(top, bottom, pieces, verticals) for top, bottom in pairwise(stack)]
    for (is_row, _), group in groupby(strips, key=lambda strip: (strip.is_row, strip.has_walls)):
        run = list(group)
        if is_row and len(run) > 1 and sum(strip.has_cells for strip in run) * 2 >= len(run):
            yield run[0].top, run[-1].bottom, [piece for strip in run for piece in strip.pieces]


def _strip(top: Rule, bottom: Rule, pieces: list[Piece], verticals: list[Rule]) -> _Strip:
    beside = between(pieces, top.at, bottom.at)
    inside = [piece for piece in beside if piece.right > top.start and piece.left < top.end]
    height = bottom.at - top.at
    walls = [r.at for r in _walls(verticals, top, bottom) if r.end - r.start > height - 4]
    is_divided = any(top.start + 5 < x < top.end - 5 for x in walls)
    has_cells = bool(inside) and (is_divided or _has_cells(inside))
    is_title = len(inside) == 1 and (bool(walls) or height < 2.5 * inside[0].size)
    is_row = (has_cells or is_title) and all(
        top.start - 3 < piece.left and piece.right < top.end + 3 and not isinstance(piece, Table)
        for piece in inside
    )
    # Columns of prose stand between rules too: those of a frame, or of two tables.
    if is_row and len(inside) > (40 if is_divided else 5):
        is_row = len(list(split_columns(inside, top.end))) == 1
    return _Strip(top, bottom, inside, bool(walls), has_cells, is_row)


def _walls(verticals: list[Rule], top: Rule, bottom: Rule) -> list[Rule]:
    return [
        rule
        for rule in verticals
        if top.start - 3 < rule.at < top.end + 3
        and rule.start < bottom.at - 4
        and rule.end > top.at + 4
    ]


def _has_cells(pieces: list[Piece]) -> bool:
    """Whether a gap runs down between the pieces, but for a few that span it."""
    starts = _column_starts(pieces)
    spanning = sum(_column(p.left, starts) != _column(p.right - 1, starts) for p in pieces)
    return len(starts) > 1 and spanning * 4 <= len(by_baseline(pieces))


def _ruled_rows(pieces: list[Piece], top: Rule, bottom: Rule, sheet: Sheet) -> list[Row]:
    rules = [
        rule
        for rule in sheet.horizontals
        if top.at <= rule.at <= bottom.at and rule.start < top.end and rule.end > top.start
    ]
    levels = sorted({rule.at for rule in rules})
    walls = [
        r.at for r in _walls(sheet.verticals, top, bottom) if top.start + 5 < r.at < top.end - 5
    ]
    starts = [top.start, *walls] if walls else _column_starts(pieces)
    strips: defaultdict[int, list[Piece]] = defaultdict(list)
    spans: defaultdict[tuple[int, int, int], list[Piece]] = defaultdict(list)
    for piece in pieces:
        middle, index = (piece.left + piece.right) / 2, bisect_left(rules, (piece.y - 1,))
        over = next((r for r in reversed(rules[:index]) if r.start < middle < r.end), top)
        under = next((r for r in rules[index:] if r.start < middle < r.end), bottom)
        first, end = bisect_left(levels, over.at), bisect_left(levels, under.at)
        if walls and end - first > 1:
            spans[first, end, _column(piece.left, starts)].append(piece)
        else:
            strips[bisect_left(levels, piece.y - 1) - 1].append(piece)
    # A cell that spans rows is repeated in each as its label.
    for (first, end, _), cell in spans.items():
        is_label = sum(len(piece.text) for piece in cell) <= MAX_REPEATED_CHARACTERS
        for strip in [s for s in range(first, end) if is_label and s in strips] or [first]:
            strips[strip] += cell
    rows = []
    for _, strip_pieces in sorted(strips.items()):
        # With rules only round the head and the body, the body is many rows.
        is_body = len(strip_pieces) * 2 > len(pieces) and not spans and len(strips) <= 3
        groups = _split_rows(strip_pieces, starts) if is_body else [strip_pieces]
        rows += [_row(group, starts) for group in groups]
    return rows


def _column_starts(pieces: list[Piece]) -> list[float]:
    """Narrow pieces mark out the columns, and wider ones widen them unless they span two."""
    lefts: list[float] = []
    rights: list[float] = []
    for piece in sorted(pieces, key=attrgetter("width")):
        first, end = bisect_right(rights, piece.left), bisect_left(lefts, piece.right)
        if end <= first:
            lefts.insert(first, piece.left)
            rights.insert(first, piece.right)
        elif end - first == 1:
            lefts[first], rights[first] = (
                min(lefts[first], piece.left),
                max(rights[first], piece.right),
            )
    levels: defaultdict[int, set[int]] = defaultdict(set)
    for level, row in enumerate(by_baseline(pieces)):
        for piece in row:
            levels[bisect_right(rights, piece.left)].add(level)
    # Neighbours that share no line are one column, such as a centred head over short numbers.
    starts, used = [lefts[0]], levels[0]
    for index in range(1, len(lefts)):
        if used & levels[index]:
            starts.append(rights[index - 1])
            used = set()
        used |= levels[index]
    return starts


def _column(x: float, starts: list[float]) -> int:
    return max(bisect_right(starts, x + 0.5) - 1, 0)


def _split_rows(pieces: list[Piece], starts: list[float]) -> list[list[Piece]]:
    """Tells a new row from the further lines of wrapped cells, by spacing and by wording."""
    bands = by_baseline(pieces, OVERLAP_EM)
    steps = [min(p.y for p in lower) - max(p.y for p in upper) for upper, lower in pairwise(bands)]
    tight = max(min([*steps, 1.4 * pieces[0].size]), pieces[0].size)
    is_padded = sum(step > 1.2 * tight for step in steps) * 4 > len(steps)
    rows = [bands[0]]
    for band, step in zip(bands[1:], steps, strict=True):
        above = {_column(p.left, starts): p for p in sorted(rows[-1][-40:], key=attrgetter("y"))}
        cells = {_column(piece.left, starts): piece for piece in band}
        wrapped = [_is_wrapped(above[c], piece) for c, piece in cells.items() if c in above]
        is_part = len(cells) < len(above)
        if len(cells) == 1:
            goes_on = 0 not in cells or all(wrapped) or is_padded
        else:
            goes_on = any(wrapped) and (all(wrapped) or is_padded or (is_part and wrapped[0]))
        if goes_on and step < (1.7 * band[0].size if all(wrapped) else 1.2 * tight):
            rows[-1] += band
        else:
            rows.append(band)
    return rows


def _is_wrapped(upper: Piece, lower: Piece) -> bool:
    if upper.text[-1] in ",-\xad/" and len(upper.text) > 1:
        return True
    is_lower = lower.text[0].islower() or lower.text[0] == "("
    return runs_on(upper, lower) or (is_lower and not upper.text[0].islower())


def _row(pieces: list[Piece], starts: list[float]) -> Row:
    cells: defaultdict[int, list[Piece]] = defaultdict(list)
    for piece in pieces:
        cells[_column(piece.left, starts)].append(piece)
    return [
        [_line(line) for line in by_baseline(cells.get(column, []))]
        for column in range(max(cells) + 1)
    ]


def _line(pieces: list[Piece]) -> Piece:
    text = pieces[0].text
    for piece in pieces[1:]:
        text += ("; " if text[-1].isdigit() and piece.text[0].isdigit() else " ") + piece.text
    return joined(pieces, text)
