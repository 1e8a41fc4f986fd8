"""Reading users' tables, in any format, as records with named fields."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from meda_core.errors import require
from meda_core.tables.delimited import open_delimited
from meda_core.tables.header import Column, distinct, find_column, name_key, no_header, spellings
from meda_core.tables.jsonl import JSONL_SUFFIXES as JSONL_SUFFIXES
from meda_core.tables.jsonl import jsonl_rows
from meda_core.tables.table import Place, Row, Table, cell_text
from meda_core.text_files import MAX_BYTES as MAX_BYTES
from meda_core.text_files import read_text as read_text
from meda_core.text_files import suffix_of as suffix_of

TABLE_SUFFIXES = (".csv", ".tsv", *JSONL_SUFFIXES, ".xlsx")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    """As an editor shows it. In a workbook it is the row."""
    fields: dict[str, Any]
    """Names are in lower case. Only JSONL has values other than strings."""
    row: int | None = None

    @property
    def place(self) -> Place:
        """Prints as the number that the user's editor or spreadsheet shows."""
        return Place(self.line, self.row)

    def text(self, name: str) -> str:
        """A field as text. A field that is absent, or holds a list or an object, is empty."""
        value = self.fields.get(name)
        return str(value).strip() if isinstance(value, str | int | float) else ""


def read_jsonl(path: Path, report: Callable[[str], None]) -> Iterator[Record]:
    """The objects of a file of any size. Each line that is not one is passed to `report`."""
    return _records(path, jsonl_rows(path, report), ())


def read_table(path: Path, columns: Sequence[Column]) -> Iterator[Record]:
    """The rows of a CSV, TSV, JSONL or xlsx file, without empty ones and repeats of the header.

    The header is the first row that names all `columns`; without any, the first that is no title.
    A column given with stand-ins is found under its first name. Errors never quote the file.
    """
    return _records(path, open_table(path, columns).rows(), columns)


def open_table(path: Path, columns: Sequence[Column], *, keep_spaces: bool = False) -> Table:
    """The file with its columns and cells as they are."""
    suffix = suffix_of(path)
    require(suffix not in _OTHER_SPREADSHEETS, f"{path} cannot be read. Save it as .xlsx or .csv.")
    if suffix in JSONL_SUFFIXES:
        return Table(None, partial(jsonl_rows, path, lambda problem: require(False, problem)))
    if suffix == ".xlsx":
        from meda_core.tables.workbook import open_workbook

        table = open_workbook(path, columns)
    else:
        table = open_delimited(path, columns, keep_spaces=keep_spaces)
    if table is None:
        raise no_header(path, columns)
    return table


def _records(path: Path, rows: Iterable[Row], columns: Sequence[Column]) -> Iterator[Record]:
    names: Sequence[str] | None = None
    for row in rows:
        if row.names != names:
            names, keys = row.names, _keys(path, row.names, columns)
        cells = row.cells if row.json else list(map(cell_text, row.cells))
        if row.json or ("".join(cells).strip() and not row.repeats_header()):
            yield Record(row.place.line, dict(zip(keys, cells, strict=True)), row.place.row)


def _keys(path: Path, names: Sequence[str], columns: Sequence[Column]) -> list[str]:
    keys = list(map(name_key, names))
    for column in columns:
        if (position := find_column(path, names, column)) is not None:
            keys[position] = spellings(column)[0]
    return distinct(keys)
