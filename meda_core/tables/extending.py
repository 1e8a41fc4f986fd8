"""Writing a user's table out again with columns added, and all else as it was."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from meda_core.errors import require
from meda_core.files import atomic_file
from meda_core.records import JSONL_SUFFIXES, TABLE_SUFFIXES
from meda_core.tables.header import distinct, name_key
from meda_core.tables.table import Row, Table, cell_text
from meda_core.text_files import saved_as, suffix_of

_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"\s*([+-]?[\d.,]+([eE][+-]?\d+)?\s*%?|[+\-/\s]+)\s*")
"""A number, or bare signs such as the result `+/-`."""
_NUMBER = re.compile(r"0|-?[1-9]\d*|-?(0|[1-9]\d*)[.,]\d*[1-9]", re.ASCII)
"""One that a spreadsheet shows as it is written, unlike `007` or `1.000`."""
_EXCEL_DIGITS = 15

Extended = Iterable[tuple[Row, Sequence[Any]]]


class Extender:
    """Writes `table`, which was read from `source`, to `out` or else to stdout."""

    def __init__(self, source: Path, table: Table, out: Path | None, *, overwrite: bool) -> None:
        self._source, self._table, self._out = source, table, out
        if out:
            _check_target(source, out, overwrite)
        self._suffix = out.suffix.lower() if out else _printed_format(table, source)
        encoding = "utf_8" if table.delimiter is None else saved_as(source)
        # Without a semicolon to tell, the encoding shows that a file came from Excel.
        self._from_excel = table.delimiter == ";" or (
            table.delimiter in ("\t", "") and encoding != "utf_8"
        )
        self._marked = self._from_excel or encoding != "utf_8"
        self.row_count = 0
        self.header = list(table.header or ())

    def survey(self) -> Iterator[Row]:
        """To be read through before `write`, so that a fault in the last row costs no work."""
        keys: dict[str, None] = {}
        for row in self._table.rows():
            self.row_count += 1
            if row.json:
                keys.update(dict.fromkeys(row.names))
            if self._suffix == ".xlsx":
                from meda_core.tables.workbook_writer import check_fits

                check_fits(self._source, row, self.row_count)
            yield row
        self.header += keys

    def free_name(self, *wishes: str) -> str:
        """The first that no column has, else the last with a number."""
        taken = set(map(name_key, self.header))
        numbered = (f"{wishes[-1]}_{number}" for number in range(2, len(taken) + 3))
        return next(name for name in (*wishes, *numbered) if name not in taken)

    def write(self, added: Sequence[str], rows: Extended) -> None:
        """Each row comes with its cells for the columns `added`. None is an empty one."""
        header = [*self.header, *added]
        with output_stream(self._out) as stream:
            if self._suffix in JSONL_SUFFIXES:
                self._write_jsonl(stream, added, rows)
            elif self._out and self._suffix == ".xlsx":
                from meda_core.tables.workbook_writer import write_workbook

                typed = ([*self._typed_cells(row), *more] for row, more in rows)
                write_workbook(stream, header, typed, scratch=self._out.parent)
            else:
                lines = ([*self._cells(row), *more] for row, more in rows)
                self._write_delimited(stream, header, lines)

    def _cells(self, row: Row) -> Sequence[Any]:
        if not row.json:
            return row.cells
        return list(map(dict(zip(row.names, row.cells, strict=True)).get, self.header))

    def _typed_cells(self, row: Row) -> Sequence[Any]:
        """A text file has no types, so what is plainly a number becomes one."""
        if self._table.delimiter is None:
            return self._cells(row)
        other_mark = "." if self._from_excel else ","
        return [
            float(cell.replace(",", "."))
            if len(cell) <= _EXCEL_DIGITS and other_mark not in cell and _NUMBER.fullmatch(cell)
            else cell
            for cell in row.cells
        ]

    def _write_jsonl(self, stream: BinaryIO, added: Sequence[str], rows: Extended) -> None:
        keys = distinct(self.header)
        for row, more in rows:
            # A line is extended as text: parsing it would respell numbers and drop repeated keys.
            own = row.json or _json(keys, row.cells)
            start = f"{own[:-1].rstrip()}, " if row.cells else "{"
            stream.write(as_utf8(f"{start}{_json(added, more)[1:]}\n"))

    def _write_delimited(
        self, stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> None:
        comma = ";" if self._from_excel else "|" if self._table.delimiter == "|" else ","
        ending = "\r\n" if self._marked else "\n"
        writer = csv.writer(
            _Lines(stream, ending), delimiter="\t" if self._suffix == ".tsv" else comma
        )
        # Excel takes UTF-8 for Windows-1252 unless it starts with the mark.
        stream.write(as_utf8("\ufeff" * self._marked))
        writer.writerow(map(self._spelt, header))
        writer.writerows(map(self._spelt, cells) for cells in rows)

    def _spelt(self, cell: object) -> str:
        text = cell_text(cell)
        if isinstance(cell, float):
            return text.replace(".", ",") if self._from_excel else text
        return f"'{text}" if looks_like_formula(text) else text


class _Lines:
    """Sets the line ending afterwards: `csv` quotes only the line breaks that its own has."""

    def __init__(self, stream: BinaryIO, ending: str) -> None:
        self._stream, self._ending = stream, ending

    def write(self, line: str) -> None:
        self._stream.write(as_utf8(line.removesuffix("\r\n") + self._ending))


def looks_like_formula(text: str) -> bool:
    """To a spreadsheet that opens a text file."""
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def _check_target(source: Path, out: Path, overwrite: bool) -> None:
    require(
        out.suffix.lower() in TABLE_SUFFIXES and not out.is_dir(),
        f"{out} cannot be written. Name a file that ends in .csv, .tsv, .jsonl or .xlsx.",
    )
    if out.exists():
        require(not out.samefile(source), f"{out} is the file that is read. Name another.")
        require(overwrite, f"{out} exists. Name another file, or add --overwrite.")


def _printed_format(table: Table, source: Path) -> str:
    if table.header is None:
        return ".jsonl"
    tabs = table.delimiter == "\t" or (not table.delimiter and suffix_of(source) == ".tsv")
    return ".tsv" if tabs else ".csv"


@contextmanager
def output_stream(out: Path | None) -> Iterator[BinaryIO]:
    """To `out`, whole or not at all, or else to stdout."""
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(out) as stream:
            yield stream
    else:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def _json(names: Sequence[str], cells: Sequence[Any]) -> str:
    return json.dumps(dict(zip(names, cells, strict=True)), ensure_ascii=False, default=str)


def as_utf8(text: str) -> bytes:
    """JSON can hold half of a surrogate pair, which stays in JSON's spelling."""
    return text.encode(errors="backslashreplace")
