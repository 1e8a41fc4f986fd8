"""A table's cells to a block a row."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from corpus.document import Kind
from meda_core.normal_form import normalise

Block = tuple[str, Kind]
"""Text with single spaces, and a line feed for each `<br>`."""

SEPARATOR = " | "
MAX_SPANNED_COLUMNS = 50
"""Spans are followed this far to the right, which bounds the work for each row."""
MAX_REPEATED_CHARACTERS = 200
"""A cell that spans rows is repeated in each as its label, unless it is longer than this."""
_MAX_GROWTH = 10
"""Repeated cells may add this many times the table's own text."""
_PAGE_CELL_CHARACTERS = 1_000
"""A cell with this much text, in several paragraphs, is a column of a page."""

_NUMBER = re.compile(r"\s*\+?0*(\d{1,6})")
_BREAK_BETWEEN_DIGITS = re.compile(r"(?<=\d)\n+(?=\d)")


@dataclass(frozen=True, slots=True)
class Cell:
    blocks: list[Block]
    is_header: bool
    columns: int
    rows: int
    """0 reaches to the end of the row group."""


@dataclass(slots=True)
class Table:
    """Collects the cells of a `<table>` as they are read."""

    is_presentation: bool = False
    groups: list[list[list[Cell]]] = field(default_factory=lambda: [[[]]])

    def start_group(self) -> None:
        self.groups.append([])

    def start_row(self) -> None:
        self.groups[-1].append([])

    def add_cell(self, node: LexborNode, is_header: bool, blocks: list[Block]) -> None:
        columns, rows = _span(node, "colspan") or 1, _span(node, "rowspan")
        self.groups[-1][-1].append(Cell(blocks, is_header, columns, rows))

    def blocks(self) -> list[Block]:
        """A block a row or, where the table only lays out a page, the blocks of its cells."""
        cells = [cell for group in self.groups for row in group for cell in row]
        if not self.is_presentation and not _lays_out_page(cells):
            rows = [row for group in self.groups for row in _place(group)]
            # Spacer columns, and those that exist only inside a span, hold no text.
            columns = sorted({column for row in rows for column in row})
            if len(columns) > 1:
                order = {column: index for index, column in enumerate(columns)}
                return [(_join(row, order), Kind.TABLE_ROW) for row in rows]
        return [block for cell in cells for block in cell.blocks]


def _span(node: LexborNode, attribute: str) -> int:
    number = _NUMBER.match(node.attrs.sget(attribute))
    return int(number[1]) if number else 1


def _lays_out_page(cells: list[Cell]) -> bool:
    if any(cell.is_header for cell in cells):
        return False
    filled = [cell for cell in cells if cell.blocks]
    if len(filled) < 2:
        return True
    largest = max(filled, key=_length)
    if _length(largest) * 2 < sum(map(_length, filled)):
        return False
    kinds = [kind for _, kind in largest.blocks]
    lines = sum(text.count("\n") + 1 for text, kind in largest.blocks if kind is Kind.TEXT)
    is_long = lines > 1 and _length(largest) >= _PAGE_CELL_CHARACTERS
    return is_long or (Kind.HEADING in kinds and len(kinds) > 1)


def _length(cell: Cell) -> int:
    return sum(len(text) for text, _ in cell.blocks)


def _place(group: list[list[Cell]]) -> list[dict[int, str]]:
    """The texts of each row that has any of its own, by column."""
    allowance = _MAX_GROWTH * sum(_length(cell) + 10 for row in group for cell in row)
    spans: dict[int, tuple[int, str]] = {}  # By column: the first row not covered, and the text.
    placed = []
    for number, row in enumerate(group):
        spans = {column: span for column, span in spans.items() if span[0] > number}
        inherited = {column: text for column, (_, text) in spans.items() if text}
        texts, column = {}, 0
        for cell in row:
            while column in spans:
                column += 1
            if text := _one_line(cell.blocks):
                texts[column] = text
            end = max(column + 1, min(column + cell.columns, MAX_SPANNED_COLUMNS))
            if cell.rows != 1 and column < MAX_SPANNED_COLUMNS:
                until = number + (cell.rows or len(group))
                spans.update(dict.fromkeys(range(column, end), (until, "")))
                spans[column] = (until, text if len(text) <= MAX_REPEATED_CHARACTERS else "")
            column = end
        if texts:
            allowance -= sum(map(len, inherited.values()))
            placed.append(inherited | texts if allowance >= 0 else texts)
    return placed


def _join(row: dict[int, str], order: dict[int, int]) -> str:
    texts, previous = [], -1
    for column in sorted(row):
        texts += [""] * min(order[column] - previous - 1, MAX_SPANNED_COLUMNS) + [row[column]]
        previous = order[column]
    return SEPARATOR.join(texts)


def _one_line(blocks: list[Block]) -> str:
    """Paragraphs, list items and inner rows with semicolons between, and inner cells commas."""
    parts: list[str] = []
    for text, kind in blocks:
        if kind is Kind.TABLE_ROW:
            text = text.replace(SEPARATOR, ", ")
        if parts:
            parts.append(" " if parts[-1].endswith(tuple(".,:;!?")) else "; ")
        # With only a space between them, 5 and 100 would read as 5 100.
        parts.append(normalise(_BREAK_BETWEEN_DIGITS.sub("; ", text).replace("\xad\n", "")))
    return "".join(parts)
