"""Reading Excel workbooks."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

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
from meda_core.tables.workbook_size import check_size


def open_workbook(path: Path, columns: Sequence[Column]) -> Table | None:
    """The one visible sheet that has `columns`, if there is any."""
    found = {}
    try:
        check_size(path)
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
