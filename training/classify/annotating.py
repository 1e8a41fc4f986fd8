"""A user's file again, with each row's predicted label and its probability."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from meda_core.batching import batches
from meda_core.errors import UserError, require
from meda_core.normal_form import normalise
from meda_core.progress import progress
from meda_core.records import open_table, suffix_of
from meda_core.tables.delimited import open_delimited
from meda_core.tables.extending import Extended, Extender
from meda_core.tables.header import (
    SEARCH_ROWS,
    Column,
    MissingColumns,
    find_column,
    names_all,
    no_header,
)
from meda_core.tables.table import Place, Row, Table, single_value
from meda_core.text_files import read_lines
from training.classify.data_settings import column

logger = logging.getLogger(__name__)

BATCH_TEXTS = 4096
_TEXT_CHARACTERS = 2000
"""A longer text counts as several, which keeps a batch under about 8 million characters."""

Predict = Callable[[list[str]], list[tuple[str, float]]]


def annotate(
    source: Path, out: Path | None, predict: Predict, *, text_column: str | None, overwrite: bool
) -> int:
    """Write `source` to `out`, or to stdout, and return the number of texts that got a label.

    `predict` gets normalised texts that are not empty, once the whole file has proved readable.
    """
    require(source.is_file(), f"{source} is not a file. Name a table, or a .txt file of texts.")
    text = column(text_column or "text")
    try:
        table = _open(source, text, named=text_column is not None)
        extender = Extender(source, table, out, overwrite=overwrite)
        for _ in _with_cells(source, extender.survey(), text):
            pass
        if not names_all(extender.header, [text]):
            raise no_header(source, [text])
    except MissingColumns as error:
        raise UserError(f"{error} Another name goes in --text-column.") from None
    added = [extender.free_name(name, f"predicted_{name}") for name in ("label", "probability")]
    if added != ["label", "probability"]:
        logger.info("The file's own columns are kept. The results are in %s and %s.", *added)
    labelled = 0

    def predicted(advance: Callable[[int], None]) -> Extended:
        nonlocal labelled
        pairs = ((row, normalise(cell)) for row, cell in _with_cells(source, table.rows(), text))
        for batch in batches(pairs, BATCH_TEXTS, lambda pair: 1 + len(pair[1]) // _TEXT_CHARACTERS):
            texts = [content for _, content in batch if content]
            results = dict(zip(texts, predict(texts) if texts else [], strict=True))
            for row, content in batch:
                label, probability = results.get(content, (None, None))
                yield row, (label, probability and round(float(probability), 6))
            labelled += len(texts)
            advance(len(batch))

    with progress("Predicting", extender.row_count) as meter:
        extender.write(added, predicted(meter.advance))
    return labelled


def _open(source: Path, text: Column, *, named: bool) -> Table:
    """A .txt file has a text a line, unless it has a header, as Excel's "Unicode text" does."""
    if named or suffix_of(source) != ".txt":
        return open_table(source, [text], keep_spaces=True)
    table = open_delimited(source, [text], keep_spaces=True)
    if table and (table.delimiter == "\t" or not table.rows_above):
        return table
    lines = [line.strip() for line in islice(read_lines(source), SEARCH_ROWS) if line.strip()]
    if 2 * sum("\t" in line for line in lines) > len(lines):
        raise no_header(source, [text])
    return Table(["text"], partial(_lines, source), delimiter="")


def _lines(source: Path) -> Iterator[Row]:
    for number, line in enumerate(read_lines(source), 1):
        yield Row(Place(number), ["text"], [line.rstrip("\r\n")])


def _with_cells(source: Path, rows: Iterable[Row], text: Column) -> Iterator[tuple[Row, str]]:
    """Each row, and its cell in the column `text`."""
    names, position = None, None
    for row in rows:
        if row.names != names:
            names, position = row.names, find_column(source, row.names, text)
        cell = None if position is None or row.repeats_header() else row.cells[position]
        yield row, single_value(cell, source, row.place, text[0])
