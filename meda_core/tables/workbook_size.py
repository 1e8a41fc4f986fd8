"""A workbook's reader holds a whole sheet in memory, and a small file can hold a vast one."""

import re
import zipfile
from collections import Counter
from functools import reduce
from pathlib import Path
from typing import IO

from meda_core.errors import require

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 50_000_000
"""From A1 to the last filled row and column. Each takes 32 bytes, filled or not."""
_OLE_MARK = b"\xd0\xcf\x11\xe0"
"""Starts the container that Office uses for encrypted files, and used for all before 2007."""
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?>[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,19})["'])[^<>]*+(?<!/)>"""
)
_STRING_USE = re.compile(rb"""\st=["']s["'][^<>]{0,99}>\s*<(?:\w+:)?v>(\d{1,19})""")
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")


def check_size(path: Path) -> None:
    with path.open("rb") as stream:
        require(
            stream.read(len(_OLE_MARK)) != _OLE_MARK,
            f"{path} is encrypted, or in Excel's old format. Save it as .xlsx without a password.",
        )
    too_large = f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 20:,} MiB. Save it as CSV."
    uses: Counter[int] = Counter()
    lengths: list[int] = []
    with zipfile.ZipFile(path) as archive:
        require(sum(part.file_size for part in archive.infolist()) <= MAX_UNPACKED_BYTES, too_large)
        for part in archive.infolist():
            with archive.open(part) as content:
                if part.filename.lower().endswith("sharedstrings.xml"):
                    lengths = list(map(len, _STRING_END.split(content.read())))
                rows, columns = _scan(content, uses)
            require(
                rows * columns <= MAX_CELLS,
                f"{path} has a sheet of {rows:,} rows by {columns:,} columns, which is over "
                f"{MAX_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV.",
            )
    # The file has each distinct text once, and the reader copies it into every cell that uses it.
    copied = sum(length * uses[number] for number, length in enumerate(lengths))
    require(copied <= MAX_UNPACKED_BYTES, too_large)


def _scan(content: IO[bytes], uses: Counter[int]) -> tuple[int, int]:
    """The last filled row and column, whatever the sheet declares. Counts its `uses` of texts."""
    rows, tail = 0, b""
    letters: set[bytes] = set()
    while block := content.read(2**20):
        if cells := _FILLED_CELL.findall(tail + block):
            columns, numbers = zip(*cells, strict=True)
            letters.update(columns)
            rows = max(rows, *map(int, set(numbers)))
        uses.update(map(int, _STRING_USE.findall(block)))
        tail = block[-1024:]
    return rows, max(map(_column_number, letters), default=0)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("@"), letters.upper(), 0)
