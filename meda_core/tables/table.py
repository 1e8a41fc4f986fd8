"""A table as its file has it, whatever the format."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from meda_core.errors import UserError


class Place(NamedTuple):
    """Where a row is. A line break in a cell makes the two numbers differ."""

    line: int
    """As an editor shows it. In a workbook it is the row."""
    row: int | None = None
    """As a spreadsheet shows it, for the formats that one opens."""

    def __str__(self) -> str:
        if self.row is None:
            return f"line {self.line}"
        return f"row {self.row}" + (f" (line {self.line})" if self.line != self.row else "")


class Row(NamedTuple):
    place: Place
    names: Sequence[str]
    """The header as it is spelt, or this row's own keys in JSONL."""
    cells: Sequence[Any]
    """One for each name. They are strings, unless the format has types."""
    json: str = ""
    """The row as JSONL had it."""

    def repeats_header(self) -> bool:
        """As where several files were joined."""
        return not self.json and all(
            cell_text(cell).strip().lstrip("\ufeff").lower() == name.strip().lower()
            for cell, name in zip(self.cells, self.names, strict=True)
        )


@dataclass(frozen=True, slots=True)
class Table:
    header: Sequence[str] | None
    """JSONL has none."""
    rows: Callable[[], Iterator[Row]]
    """Reads from the first row under the header, each time that it is called."""
    delimiter: str | None = None
    """Empty for a text file of one column, and None for a format whose cells have types."""
    rows_above: int = 0
    """Titles and empty rows over the header."""


def cell_text(value: object) -> str:
    """A cell as text: dates year first, and JSON's own values as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, date | time | timedelta):
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def single_value(value: object, path: Path, place: Place, name: str) -> str:
    """A cell that must hold one text or nothing. Python writes nothing to JSON as NaN."""
    if isinstance(value, list | dict):
        raise UserError(f"{path}, {place}: '{name}' holds several values. Give it one.")
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
