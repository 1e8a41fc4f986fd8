"""Reading users' text, JSONL and CSV files, gzipped or not."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meda_core.decoding import decode
from meda_core.errors import UserError, require

MAX_BYTES = 256 * 2**20
"""The limit, after decompression, on a text file, a table and one line of JSONL."""
BLOCK_BYTES = 32 * 2**20
HEADER_SEARCH_LINES = 20
JSONL_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *JSONL_SUFFIXES)


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    fields: dict[str, Any]
    """Names are in lower case."""

    def text(self, name: str) -> str:
        """A field as text. A field that is absent, or holds a list or an object, is empty."""
        value = self.fields.get(name)
        return str(value).strip() if isinstance(value, str | int | float) else ""


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format: in lower case, and before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_text(path: Path) -> str:
    with _open(path) as stream:
        data = _read(path, lambda: stream.read(MAX_BYTES + 1))
    require(len(data) <= MAX_BYTES, f"{path} is over {MAX_BYTES >> 20} MiB. Split it.")
    return decode(data, path)


def read_jsonl(path: Path, report: Callable[[str], None]) -> Iterator[Record]:
    """The objects of a file of any size. Each line that is not one is passed to `report`."""
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line.lstrip("\ufeff"), strict=False)
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict):
            yield Record(number, {name.strip().lower(): value for name, value in fields.items()})
        else:
            report(f'{path}, line {number}: not a JSON object. Write one {{"text": …}} a line.')


def read_table(path: Path, columns: Sequence[str]) -> Iterator[Record]:
    """The rows of a CSV, TSV or JSONL file. Errors point to lines and never quote them."""
    if suffix_of(path) in JSONL_SUFFIXES:
        return read_jsonl(path, lambda problem: require(False, problem))
    return _read_delimited(path, columns)


def _read_delimited(path: Path, columns: Sequence[str]) -> Iterator[Record]:
    lines = io.StringIO(read_text(path), newline="").readlines()
    csv.field_size_limit(MAX_BYTES)
    header_line, delimiter, header = _find_header(path, lines, columns)
    rows = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = header_line + rows.line_num + 1
        try:
            cells = next(rows, None)
        except csv.Error as error:
            raise UserError(
                f"{path}, line {line}: a quotation mark is out of place. "
                "Put the whole cell in quotation marks and double those inside it."
            ) from error
        if cells is None:
            return
        require(
            not "".join(cells[len(header) :]).strip(),
            f"{path}, line {line}: more cells than the header has. "
            f"Put quotation marks around a cell that holds {delimiter!r}.",
        )
        # Tab-separated files are often written without quoting, so a mark may be just text.
        require(
            delimiter != "\t" or not any("\t" in cell and "\n" in cell for cell in cells),
            f"{path}, line {line}: a quotation mark opens a cell that takes in the next rows. "
            "Close it, or remove it.",
        )
        if "".join(cells).strip() and _names(cells) != header:
            yield Record(line, dict(zip(header, cells, strict=False)))


def _find_header(
    path: Path, lines: Sequence[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The first line that names all `columns` is the header, and it shows the separator."""
    for number, line in enumerate(lines[:HEADER_SEARCH_LINES], 1):
        for delimiter in ",;\t|":
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if set(columns) <= set(names):
                for column in columns:
                    require(names.count(column) == 1, f"{path} has two columns named '{column}'.")
                return number, delimiter, names
    raise UserError(f"{path} has no header with the columns {' and '.join(columns)}. Name them so.")


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _lines(path: Path) -> Iterator[str]:
    with _open(path) as stream:
        while block := _read(path, lambda: stream.read(BLOCK_BYTES) + stream.readline(MAX_BYTES)):
            require(
                len(block) < BLOCK_BYTES + MAX_BYTES,
                f"{path} has a line of over {MAX_BYTES >> 20} MiB. Split it.",
            )
            yield from io.StringIO(decode(block, path), newline=None)


def _open(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _read(path: Path, read: Callable[[], bytes]) -> bytes:
    try:
        return read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a whole gzip file. Copy or compress it again.") from error
