"""CSV and TSV of any size. The header shows the separator, whatever the file's name says."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.tables.header import SEARCH_ROWS, Column, find_header, usual_width
from meda_core.tables.table import Place, Row, Table
from meda_core.text_files import MAX_BYTES, read_lines

DELIMITERS = "\t;,|"
SEARCH_CHARACTERS = 2**22
_NO_DELIMITER = "\udfff"
"""For a file of one column, whose commas are text. No decoded file holds a lone surrogate."""
_SEP_LINE = re.compile(r'"?sep=(.)"?[\s,;]*', re.IGNORECASE)
"""Tells Excel the separator. Excel does not show it as a row."""


@dataclass(frozen=True, slots=True)
class _Header:
    place: Place
    delimiter: str
    skip_spaces: bool


def open_delimited(
    path: Path, columns: Sequence[Column], *, keep_spaces: bool = False
) -> Table | None:
    """None if no header is found.

    With `keep_spaces`, a space after a separator is part of the cell, unless the header has it too.
    """
    csv.field_size_limit(MAX_BYTES)
    lines = list(_top_lines(path))
    hidden = int(bool(lines and _SEP_LINE.fullmatch(lines[0])))
    if not (found := _find(lines[hidden:], columns)):
        return None
    above, delimiter = found
    start = hidden + above
    cells = _first_row(lines[start:], delimiter)
    if len(cells) == 1:
        delimiter = _NO_DELIMITER
    row = sum(1 for _ in csv.reader(lines[hidden:start], delimiter=delimiter)) + 1
    spaced = len(cells) > 1 and lines[start].count(f"{delimiter} ") >= len(cells) - 1
    header = _Header(Place(start + 1, row), delimiter, spaced or not keep_spaces)
    _, names = next(_split(path, header))
    return Table(names, partial(_rows, path, header), delimiter.strip(_NO_DELIMITER), row - 1)


def _top_lines(path: Path) -> Iterator[str]:
    """Those among which the header is looked for."""
    size = 0
    for line in islice(read_lines(path), SEARCH_ROWS):
        yield line
        if (size := size + len(line)) > SEARCH_CHARACTERS:
            return


def _find(lines: list[str], columns: Sequence[Column]) -> tuple[int, str] | None:
    """The number of lines above the header, and its separator."""
    # Each line is tried as a row's start, so a stray quotation mark in a title hides nothing.
    readings = {
        delimiter: [_first_row(lines[start:], delimiter) for start in range(len(lines))]
        for delimiter in DELIMITERS
    }
    if not columns:
        best = max(readings, key=lambda delimiter: usual_width(readings[delimiter])[1])
        readings = {best: readings[best]}
    starts = [(find_header(rows, columns), delimiter) for delimiter, rows in readings.items()]
    found = [(start, delimiter) for start, delimiter in starts if start is not None]
    return min(found, key=lambda each: each[0], default=None)


def _first_row(lines: Sequence[str], delimiter: str) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return []


def _rows(path: Path, header: _Header) -> Iterator[Row]:
    rows = _split(path, header)
    _, names = next(rows)
    width = len(names)
    for place, cells in rows:
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise UserError(
                    f"{path}, line {place.line}: more cells than the header has. Name the column, "
                    f"or put quotation marks around a cell that holds {header.delimiter!r}."
                )
            if not cells and width > 1:
                continue
            cells = cells[:width] + [""] * (width - len(cells))
        yield Row(place, names, cells)


def _split(path: Path, header: _Header) -> Iterator[tuple[Place, list[str]]]:
    """The cells of the header, and of each row after it."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for text in islice(read_lines(path), header.place.line - 1, None):
            taken.append(text)
            yield text

    delimiter = header.delimiter
    # Tab-separated files are often written without quoting, so a mark may be just text.
    maybe_unquoted = delimiter in ("\t", _NO_DELIMITER)
    rows = csv.reader(
        lines(), delimiter=delimiter, skipinitialspace=header.skip_spaces, strict=True
    )
    line, row = header.place.line, header.place.row or 0
    while True:
        try:
            cells = next(rows, None)
        except csv.Error as error:
            require(
                "field limit" not in str(error),
                f"{path}, line {line}: a cell is over {MAX_BYTES >> 20} MiB. "
                "Close its quotation mark, or split it.",
            )
            if len(taken) > 1 or not maybe_unquoted:
                raise UserError(
                    f"{path}, line {line}: a quotation mark is out of place. "
                    "Put the whole cell in quotation marks and double those inside it."
                ) from None
            cells = taken[0].rstrip("\r\n").split(delimiter)
        if cells is None:
            return
        if len(taken) > 1 and delimiter == "\t" and _could_be_rows(taken, cells):
            raise UserError(
                f"{path}, line {line}: a quotation mark opens a cell that takes in the next rows. "
                "Close it, or remove it."
            )
        yield Place(line, row), cells
        line, row = line + len(taken), row + 1
        taken.clear()


def _could_be_rows(lines: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether one quoted row on these `lines` may as well be several unquoted ones."""
    swallowed = any("\t" in cell and "\n" in cell for cell in cells)
    return swallowed and all("\t" in line for line in lines if line.strip())
