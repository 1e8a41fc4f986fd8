"""DisTEMIST's layout: a table with a mention to a row, beside a folder of texts."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.records import TABLE_SUFFIXES, open_table, suffix_of
from meda_core.tables.header import MissingColumns, find_column, names_all
from meda_core.tables.table import Place, Row, Table, cell_text
from meda_core.text_files import read_lines
from training.ner.formats.entries import Claim, Entry, name_of, parse_confidence, parse_offset
from training.ner.formats.offsets import Finding, Tally
from training.ner.formats.parts import split_of
from training.ner.formats.plain import TEXT_FOLDER, by_name, children, files_under, read_exactly
from training.ner.mentions import Document

HEADER = ("filename", "mark", "label", "off0", "off1", "span")
BREAK = re.compile(r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
"""A tab, or what some reader takes for the end of a line."""
_NEEDED = (
    ("filename", "file", "document", "doc_id"),
    ("label", "type"),
    ("off0", "start", "start_span"),
    ("off1", "end", "end_span"),
)
_OPTIONAL = (("span", "text"), "confidence")
_NAMES_TRIED = 20


def is_table(path: Path) -> bool:
    try:
        return suffix_of(path) in TABLE_SUFFIXES and bool(open_table(path, _NEEDED).header)
    except MissingColumns:
        return False


def read(path: Path, tally: Tally) -> Iterator[Entry]:
    """A text that the table does not name has no mentions, unless several parts share the texts."""
    claims, files = read_claims(path), dict[str, Path]()
    if folder := _text_folder(path, claims):
        found = children(folder) if folder == path.parent else files_under(folder)
        files = by_name(file for file in found if file.suffix.lower() == ".txt" and file != path)
        for name in [name for name in claims if name not in files]:
            if (stem := name.removesuffix(".txt")) in files:
                claims[stem] = claims.get(stem, []) + claims.pop(name)
        if _is_shared(folder, path):
            tally[Finding.SHARED_TEXTS] += 1
            files = {name: file for name, file in files.items() if name in claims}
    for name in sorted(files.keys() | claims.keys()):
        if file := files.get(name):
            yield Entry(str(file), name, read_exactly(file), claims.get(name, ()))
        else:
            yield Entry(claims[name][0].origin, name, None, claims[name])


def read_claims(path: Path) -> dict[str, list[Claim]]:
    table = open_table(path, _NEEDED, keep_spaces=True)
    columns = [find_column(path, table.header or (), column) for column in (*_NEEDED, *_OPTIONAL)]
    lines = list(read_lines(path)) if table.delimiter == "\t" else []
    claims = defaultdict(list)
    for row in _rows(path, table):
        if not "".join(map(cell_text, row.cells)).strip() or row.repeats_header():
            continue
        origin = f"{path}, line {row.place.line}"
        name, label, start, end, span, confidence = (
            "" if column is None else cell_text(row.cells[column]) for column in columns
        )
        require(name.strip(), f"{origin}: the mention has no filename. Fill it in on every row.")
        off0, off1 = parse_offset(start, origin), parse_offset(end, origin)
        # Without quoting, marks around a whole span are part of it. Its length tells.
        marked = '"' + span.replace('"', '""') + '"'
        if lines and len(marked) == off1 - off0 and marked in lines[row.place.line - 1]:
            span = marked
        claims[name_of(name)].append(
            Claim(
                origin, ((off0, off1),), label.strip(), span, parse_confidence(confidence, origin)
            )
        )
    return dict(claims)


def rows_of(document: Document) -> Iterator[Sequence[str | int]]:
    require(
        not BREAK.search(document.name),
        f"The name {document.name!r} has a tab or a line break. Rename the text, or write JSONL.",
    )
    for number, mention in enumerate(document.mentions, 1):
        label, span = BREAK.sub(" ", mention.label), BREAK.sub(" ", mention.span)
        yield document.name, f"T{number}", label, mention.off0, mention.off1, span


def _rows(path: Path, table: Table) -> list[Row]:
    """The official files have no quoting, and a span may open a quotation that never closes."""
    try:
        return list(table.rows())
    except UserError:
        if table.delimiter != "\t":
            raise
    names, rows = list[str](), []
    for number, line in enumerate(read_lines(path), 1):
        cells = line.rstrip("\r\n").split("\t")
        if names:
            require(
                not "".join(cells[len(names) :]).strip(),
                f"{path}, line {number}: more cells than the header has. Remove the extra tab.",
            )
            rows.append(Row(Place(number), names, (cells + [""] * len(names))[: len(names)]))
        elif names_all([cell.strip('"') for cell in cells], _NEEDED):
            names = cells
    return rows


def _text_folder(table: Path, names: Collection[str]) -> Path | None:
    """A folder beside the table that has its texts. The official release has it one level up."""
    here = table.parent
    above = table.resolve().parent.parent / TEXT_FOLDER
    beside = [here, *filter(Path.is_dir, children(here))]
    beside.sort(key=lambda path: (path.name != TEXT_FOLDER, split_of(path) != split_of(table)))
    files = [f"{name.removesuffix('.txt')}.txt" for name in islice(names, _NAMES_TRIED)]
    for folder in (*beside, above):
        # Unlike `Path.is_file`, it passes over a folder that is closed to this user.
        if any(os.path.isfile(folder / file) for file in files):  # noqa: PTH113
            return folder
    return here / TEXT_FOLDER if here / TEXT_FOLDER in beside else None


def _is_shared(texts: Path, table: Path) -> bool:
    if split_of(texts):
        return False
    around = children(texts if texts == table.parent else texts.parent)
    parts = (path for path in around if path.is_dir() or suffix_of(path) in TABLE_SUFFIXES)
    return len(set(map(split_of, parts)) - {None}) > 1
