"""A table's pieces to rows of cells."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter

from corpus.formats.pdf.geometry import Piece, Rule, Sheet, by_baseline, joined, runs_on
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
            pieces.insert(bisect_left(pieces, table.y, key=attrgetter("y")), table)
    return pieces


def unruled_rows(pieces: list[Piece]) -> list[Row]:
    starts = _column_starts(pieces)
    return [_row(group, starts) for group in _split_rows(pieces, starts)]


def _ruled_areas(
    stack: list[Rule], pieces: list[Piece], verticals: list[Rule]
) -> Iterator[tuple[Rule, Rule, list[Piece]]]:
    """Runs of strips between the rules that hold cells, and not prose."""
    strips = []
    for top, bottom in pairwise(stack):
        start, end = (bisect_left(pieces, r.at, key=attrgetter("y")) for r in (top, bottom))
        inside = [p for p in pieces[start:end] if p.right > top.start and p.left < top.end]
        walls = [
            r.at for r in _walls(verticals, top, bottom) if r.end - r.start > bottom.at - top.at - 4
        ]
        is_walled = any(top.start + 5 < x < top.end - 5 for x in walls)
        has_cells = bool(inside) and (is_walled or _has_cells(inside))
        is_title = len(inside) == 1 and (bool(walls) or bottom.at - top.at < 2.5 * inside[0].size)
        fits = all(
            top.start - 3 < p.left and p.right < top.end + 3 and not isinstance(p, Table)
            for p in inside
        )
        is_page = (
            len(inside) > 30
            and not (is_walled and len(walls) > 2 < len(stack))
            and _is_prose(inside)
        )
        strips.append(
            (fits and not is_page and (has_cells or is_title), has_cells, top, bottom, inside)
        )
    for is_table, group in groupby(strips, key=lambda strip: strip[0]):
        run = list(group)
        if is_table and len(run) > 1 and sum(strip[1] for strip in run) * 2 >= len(run):
            yield run[0][2], run[-1][3], [piece for strip in run for piece in strip[4]]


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


def _is_prose(pieces: list[Piece]) -> bool:
    return sum(p.is_wide and p.text[0].islower() for p in pieces) > 0.3 * len(pieces)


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
    # A column begins where the one before it ends, so that a centred head finds it.
    return [lefts[0], *rights[:-1]]


def _column(x: float, starts: list[float]) -> int:
    return max(bisect_right(starts, x + 0.5) - 1, 0)


def _split_rows(pieces: list[Piece], starts: list[float]) -> list[list[Piece]]:
    """Tells a new row from the further lines of wrapped cells, by spacing and by wording."""
    bands = by_baseline(pieces, OVERLAP_EM)
    steps = [min(p.y for p in lower) - max(p.y for p in upper) for upper, lower in pairwise(bands)]
    tight = min([*steps, 1.4 * pieces[0].size])
    is_padded = sum(step > 1.2 * tight for step in steps) * 4 > len(steps)
    rows = [bands[0]]
    for band, step in zip(bands[1:], steps, strict=True):
        above = {_column(p.left, starts): p for p in sorted(rows[-1][-40:], key=attrgetter("y"))}
        cells = {_column(piece.left, starts): piece for piece in band}
        wrapped = [c in above and _is_wrapped(above[c], piece) for c, piece in cells.items()]
        is_part = len(cells) < len(above) or len(cells) == 1
        if len(cells) == 1:
            goes_on = 0 not in cells or all(wrapped) or is_padded
        else:
            goes_on = all(wrapped) or (any(wrapped) and (is_padded or (is_part and wrapped[0])))
        if step < 1.2 * tight and goes_on:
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
