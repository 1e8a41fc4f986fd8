"""Test sets for word vectors, as people save them. The columns tell the kind."""

import csv
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.normal_form import normalise
from meda_core.tables.header import find_column, name_key
from meda_core.text_files import read_text, suffix_of
from training.embed.settings import Kind

logger = logging.getLogger(__name__)

_SHAPES = {
    Kind.SIMILARITY: (2, 1),
    Kind.ABBREVIATION: (2, 0),
    Kind.ANALOGY: (4, 0),
    Kind.OUTLIER: (4, 0),
}
"""Columns of words, and of numbers."""
_NUMBER = re.compile(r"[-+−]?(\d{1,30}([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?")
_HEADING = re.compile(
    r"(word|ord|term)[ _]?[1-4ab]|abbr(ev(iation)?s?)?|acronym|forkortelser?|short"
    r"|(short|kort)[ _]?form"
)
"""Only its names can tell a header from a row of words."""
_NAME = re.compile(r"(?!(nan?|n/a|inf(inity)?)$)[^\W\d]|#$", re.IGNORECASE)
"""What heads a column of numbers, unlike a missing number."""
_MAX_LINE = 10_000

_Rows = dict[int, list[str]]
"""By line."""


@dataclass(frozen=True, slots=True)
class Questions:
    name: str
    kind: Kind
    items: list[tuple[str, ...]]
    ratings: list[float]
    """How alike people find each pair. Only for similarity."""


def read_questions(
    path: Path, kind: Kind | None = None, columns: Sequence[str] = ()
) -> list[Questions]:
    """The sets in a file or a folder. A file that can be meant in two ways gives a set for each."""
    require(path.exists(), f"There is no {path}. Name a test file, or a folder of them.")
    if not path.is_dir():
        return list(_sets(path, kind, columns))
    found: list[Questions] = []
    for file in sorted(path.rglob("[!.~]*")):
        if file.is_file() and suffix_of(file) in (".txt", ".tsv", ".csv", ".xlsx"):
            try:
                found += list(_sets(file, kind, columns))
            except UserError as error:
                logger.warning("Skipped: %s", error)
    require(found, f"{path} has no test file that can be read. They end in .txt, .tsv or .csv.")
    return found


def _sets(path: Path, kind: Kind | None, columns: Sequence[str]) -> Iterator[Questions]:
    require(suffix_of(path) not in (".xlsx", ".xls"), f"{path} is a workbook. Save it as CSV.")
    lines = read_text(path).splitlines()
    header, rows = _table(path, lines)
    chosen = [_position(path, header, name) for name in columns] or _data_columns(rows)
    numeric = [n for n in chosen if _mostly(rows, n, _NUMBER.fullmatch)]
    wordy = [n for n in chosen if n not in numeric]
    groups = _pairs(header, wordy) if numeric and len(wordy) > 2 else []
    for group in groups or [wordy]:
        shape = (len(group), len(numeric))
        kinds = [each for each in ([kind] if kind else _SHAPES) if _SHAPES[each] == shape]
        require(
            kinds,
            f"{path} has {len(wordy)} columns of words and {len(numeric)} of numbers. Similarity "
            "needs 2 and 1, abbreviations 2 and 0, and analogies and outliers 4 and 0. "
            "Choose the columns with --column, once for each.",
        )
        # Analogies come in word2vec's format, without a header, or else they say what they are.
        if not header or "analog" in path.name.lower() or any(line[:1] == ":" for line in lines):
            kinds = kinds[:1]
        name = f"{path} ({', '.join(header[n] for n in group)})" if groups else str(path)
        terms = [_column(path, rows, n).values() for n in group]
        if kinds == [Kind.ABBREVIATION]:
            terms.sort(key=lambda column: sum(map(len, column)))
        items = list(zip(*terms, strict=True))
        ratings = _ratings(path, _column(path, rows, numeric[0])) if numeric else []
        yield from (Questions(name, each, items, ratings) for each in kinds)


def _table(path: Path, lines: Sequence[str]) -> tuple[list[str], _Rows]:
    """The header, if there is one, and the rows under it."""
    require(all(len(line) < _MAX_LINE for line in lines), f"{path} does not have an item a line.")
    for delimiter in "\t;|, ":
        rows = _split(lines, delimiter)
        # It takes two, because `a b 0,5` also falls apart at its decimal comma.
        if sum(_mostly(rows, n, _is_word) for n in _data_columns(rows)) >= 2:
            break
    else:
        raise UserError(f"{path} has no two columns of words. Give a file with an item a line.")
    needed = _data_columns(rows)
    whole = (line for line, cells in rows.items() if all(_cell(cells, n) for n in needed))
    top = next(whole, min(rows))
    first, below = rows[top], {line: cells for line, cells in rows.items() if line > top}
    has_header = (
        any(_HEADING.fullmatch(cell.lower()) for cell in first)
        or "".join(first).lower() == "abcd"
        or any(_NAME.match(first[n]) and _mostly(below, n, _NUMBER.fullmatch) for n in needed)
    )
    if has_header or top > min(rows):
        logger.info("%s: the items are taken to begin after line %d.", path, top - (not has_header))
    rows = {
        n: cells for n, cells in rows.items() if n >= top and not (has_header and cells == first)
    }
    require(rows, f"{path} has a header but no items.")
    for line, cells in rows.items():
        require(
            not any(cells[len(first) if has_header else needed[-1] + 1 :]),
            f"{path}, line {line}: more cells than the other lines have. "
            "Remove them, or separate the columns with tabs.",
        )
    return first if has_header else [], rows


def _split(lines: Sequence[str], delimiter: str) -> _Rows:
    """Without empty rows, comments and the names of sections. A lone # is short for fracture."""
    rows = {}
    for number, line in enumerate(lines, 1):
        line = normalise(line) if delimiter == " " else line
        [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        cells = list(map(normalise, cells))
        if any(cells) and (
            cells[0][:1] not in (":", "#") or (cells[0] == "#" and delimiter != " ")
        ):
            rows[number] = cells
    return rows


def _data_columns(rows: _Rows) -> list[int]:
    """Without remarks, which are mostly empty, and a first column that numbers the rows."""
    filled = Counter(n for cells in rows.values() for n, cell in enumerate(cells) if cell)
    columns = sorted(n for n, count in filled.items() if 2 * count > len(rows))
    if columns and _mostly(rows, columns[0], str.isdecimal):
        first = (_cell(cells, columns[0]) for cells in rows.values())
        numbers = [float(cell) for cell in first if cell.isdecimal()]
        if numbers == sorted(set(numbers)):
            return columns[1:]
    return columns


def _pairs(header: Sequence[str], columns: Sequence[int]) -> list[list[int]]:
    """Columns named as a pair. A translated set has two: `Word 1, da1, Word 2, da2`."""
    groups = defaultdict(list)
    for n in columns:
        if (name := _cell(header, n)).endswith(("1", "2")):
            groups[name[:-1].lower()].append(n)
    return [group for group in groups.values() if len(group) == 2]


def _position(path: Path, header: Sequence[str], name: str) -> int:
    position = find_column(path, header, name_key(name))
    if position is None and name.isdecimal() and int(name):
        position = int(name) - 1
    if position is None:
        raise UserError(f"{path} has no column '{name}'. Give its name, or its number from 1.")
    return position


def _column(path: Path, rows: _Rows, n: int) -> dict[int, str]:
    for line, cells in rows.items():
        require(_cell(cells, n), f"{path}, line {line}: column {n + 1} is empty. Fill it in.")
    return {line: cells[n] for line, cells in rows.items()}


def _ratings(path: Path, cells: dict[int, str]) -> list[float]:
    mark = max(".,", key="".join(cells.values()).count)
    for line, cell in cells.items():
        require(
            _NUMBER.fullmatch(cell) and not set(cell) & set(".,") - {mark},
            f"{path}, line {line}: the rating is not a number like the others. "
            f"Write it as 1234{mark}5.",
        )
    return [float(cell.replace(",", ".").replace("−", "-")) for cell in cells.values()]


def _mostly(rows: _Rows, n: int, test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(_cell(cells, n))) for cells in rows.values()) > len(rows)


def _cell(cells: Sequence[str], n: int) -> str:
    return cells[n] if n < len(cells) else ""


def _is_word(cell: str) -> bool:
    return bool(cell) and not _NUMBER.fullmatch(cell)
