"""Excel workbooks. The reader holds a whole sheet in memory, so the size is checked first."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from meda_core.errors import UserError, require
from meda_core.tables.header import SEARCH_ROWS, Column, find_header
from meda_core.tables.table import Place, Row, Table, cell_text

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 50_000_000
"""From A1 to the last filled row and column. Each takes 32 bytes, filled or not."""
_OLE_MARK = b"\xd0\xcf\x11\xe0"
"""Starts the container that Office uses for encrypted files, and used for all before 2007."""
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")


def open_workbook(path: Path, columns: Sequence[Column]) -> Table | None:
    """The one visible sheet that has `columns`, if there is any."""
    found = {}
    try:
        _check_size(path)
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            for number, about in enumerate(workbook.sheets_metadata):
                if (about.typ, about.visible) == (
                    SheetTypeEnum.WorkSheet,
                    SheetVisibleEnum.Visible,
                ):
                    sheet = workbook.get_sheet_by_index(number, load_merged_cells=False)
                    if table := _table(sheet, columns):
                        found[number + 1] = table
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UserError(f"{path} is not a whole Excel workbook. Save it again as .xlsx.") from None
    # A sheet may be named after a patient.
    require(
        len(found) < 2,
        f"{path} has such a table in sheets {' and '.join(map(str, found))}. "
        "Hide all but one, or save it as a file of its own.",
    )
    return next(iter(found.values()), None)


def _table(sheet: CalamineSheet, columns: Sequence[Column]) -> Table | None:
    top = [list(map(cell_text, cells)) for cells in islice(_cells(sheet), SEARCH_ROWS)]
    above = find_header(top, columns)
    if above is None:
        return None
    return Table(top[above], partial(_rows, sheet, top[above], above), rows_above=above)


def _rows(sheet: CalamineSheet, names: Sequence[str], above: int) -> Iterator[Row]:
    for number, cells in islice(enumerate(_cells(sheet), 1), above + 1, None):
        yield Row(Place(number, number), names, cells)


def _cells(sheet: CalamineSheet) -> Iterator[list[Any]]:
    if sheet.start is not None:
        for cells in sheet.iter_rows(preserve_errors=True, empty_as_none=True):
            yield list(map(_value, cells))


def _value(cell: object) -> object:
    """Excel has only floats, so a whole one is given as the integer that it shows."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


def _check_size(path: Path) -> None:
    with path.open("rb") as stream:
        require(
            stream.read(len(_OLE_MARK)) != _OLE_MARK,
            f"{path} is encrypted, or in Excel's old format. Save it as .xlsx without a password.",
        )
    with zipfile.ZipFile(path) as archive:
        require(
            sum(part.file_size for part in archive.infolist()) <= MAX_UNPACKED_BYTES,
            f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 20:,} MiB. Save it as CSV.",
        )
        for part in archive.infolist():
            with archive.open(part) as content:
                rows, columns = _extent(content)
            require(
                rows * columns <= MAX_CELLS,
                f"{path} has a sheet of {rows:,} rows by {columns:,} columns, which is over "
                f"{MAX_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV.",
            )


def _extent(content: IO[bytes]) -> tuple[int, int]:
    """The last filled row and column. The extent that a sheet declares need not be true."""
    rows, tail = 0, b""
    letters: set[bytes] = set()
    while block := content.read(2**20):
        if cells := _FILLED_CELL.findall(tail + block):
            columns, numbers = zip(*cells, strict=True)
            letters.update(columns)
            rows = max(rows, *(int(number[:20]) for number in set(numbers)))
        tail = block[-1024:]
    return rows, max(map(_column_number, letters), default=0)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - 64, letters[:10].upper(), 0)
