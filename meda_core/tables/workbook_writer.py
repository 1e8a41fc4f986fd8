"""Writing an Excel workbook a row at a time, in which no cell is a formula or a link."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import xlsxwriter

from meda_core.errors import UserError
from meda_core.tables.table import Row, cell_text

# Excel's limits, past which the library cuts without a word.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 2**20, 2**14, 2**15 - 1
_EXACT_BELOW = 10**15
"""Excel keeps 15 digits, so a longer number, such as an id, is written as text."""
_TIME_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def check_fits(source: Path, row: Row, number: int) -> None:
    """For the row that is `number` under the header."""
    if number >= MAX_ROWS:
        raise _too_large(f"{source} has over {MAX_ROWS - 1:,} rows")
    texts = (cell_text(cell) for cell in row.cells if isinstance(cell, str | list | dict))
    if any(len(_valid(text).encode("utf_16_le")) > 2 * MAX_CELL_LENGTH for text in texts):
        raise _too_large(f"{source}, {row.place}: a cell has over {MAX_CELL_LENGTH:,} characters")


def write_workbook(
    stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]], scratch: Path
) -> None:
    """Rows wait in a folder inside `scratch`, so that none lies in the system's shared one."""
    if len(header) > MAX_COLUMNS:
        raise _too_large(f"The table has over {MAX_COLUMNS:,} columns")
    with (
        TemporaryDirectory(dir=scratch, prefix=".", suffix=".partial") as folder,
        xlsxwriter.Workbook(
            stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        ) as workbook,
    ):
        sheet = workbook.add_worksheet()
        formats = {k: workbook.add_format({"num_format": f}) for k, f in _TIME_FORMATS.items()}
        # At the default width, Excel shows a date as ####.
        sheet.set_column(0, len(header) - 1, 19)
        for row, cells in enumerate(chain([header], rows)):
            for column, cell in enumerate(cells):
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, int | float) and abs(cell) < _EXACT_BELOW:
                    sheet.write_number(row, column, cell)
                elif type(cell) in formats:
                    sheet.write_datetime(row, column, cell, formats[type(cell)])
                elif text := cell_text(cell):
                    sheet.write_string(row, column, _valid(text))


def _valid(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _too_large(what: str) -> UserError:
    return UserError(f"{what}, which Excel cannot hold. Write a .csv or .jsonl file.")
