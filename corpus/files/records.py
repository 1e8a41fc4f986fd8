"""The records of a data set in any format, each with its share of the file."""

import gzip
import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from corpus.formats.extraction import seconds_for
from corpus.formats.zips import BROKEN
from meda_core.batching import batches
from meda_core.errors import UserError, require
from meda_core.normal_form import normalise
from meda_core.records import JSONL_SUFFIXES, Record, read_jsonl, read_table, suffix_of
from meda_core.tables.header import distinct, find_column, name_key
from meda_core.tables.table import cell_text
from meda_core.workers import Worker, WorkerLost

OTHER_COLUMNS = ("id", "url", "title", "department", "licence", "license", "retrieved_at")
ROWS_PER_BATCH = 128
SAMPLE_BYTES = 2**23


def read_records(
    path: Path, text_columns: tuple[str, ...], folder: Path, report: Callable[[str], None]
) -> Iterator[tuple[Record, float]]:
    """Each line of JSONL that is no record is passed to `report`."""
    suffix = suffix_of(path)
    if suffix in (".parquet", ".xlsx"):
        yield from _read_apart(path, text_columns, folder / uuid4().hex)
        return
    lines, before = _count_lines(path), 0
    is_jsonl = suffix in JSONL_SUFFIXES
    for record in read_jsonl(path, report) if is_jsonl else read_table(path, [text_columns]):
        yield record, (record.line - before) / lines
        before = record.line


def _open(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _count_lines(path: Path) -> int:
    """An estimate from its start, for showing progress. A broken file is left to its reader."""
    with path.open("rb") as raw, suppress(gzip.BadGzipFile, EOFError, zlib.error):
        stream = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
        lines = stream.read(SAMPLE_BYTES).count(b"\n") + 1
        return lines * path.stat().st_size // (raw.tell() or 1) or 1
    return 1


def _read_apart(path: Path, columns: tuple[str, ...], copy: Path) -> Iterator[tuple[Record, float]]:
    """Native libraries read these formats, and may crash, so a worker copies the records out."""
    try:
        with Worker() as worker:
            worker.start(fork=True)
            limit = seconds_for(path.stat().st_size)
            left = total = worker.call(partial(_copy_records, path, columns), copy, limit)
        with copy.open("rb") as stream:
            while left:
                batch = pickle.load(stream)
                left -= len(batch)
                yield from ((record, 1 / total) for record in batch)
    except WorkerLost as lost:
        raise UserError(f"{path} crashed or hung its reader. Save it as JSONL or CSV.") from lost
    finally:
        copy.unlink(missing_ok=True)


def _copy_records(path: Path, columns: tuple[str, ...], copy: Path) -> int:
    is_parquet = suffix_of(path) == ".parquet"
    records = _read_parquet(path, columns) if is_parquet else read_table(path, [columns])
    count = 0
    with copy.open("wb") as stream:
        for batch in batches(records, ROWS_PER_BATCH):
            pickle.dump(batch, stream)
            count += len(batch)
    return count


def _read_parquet(path: Path, columns: tuple[str, ...]) -> Iterator[Record]:
    """Only the columns in use are read. A data set's embeddings can be far larger than its text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with (
            _open(path) as stream,
            pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as table,
        ):
            names = table.schema_arrow.names
            if (text := find_column(path, names, columns)) is None:
                raise UserError(
                    f"{path} has no column '{columns[0]}'. "
                    f"Choose one with --text-column: {normalise(', '.join(names))}."
                )
            keys = {
                name: key
                for name, key in zip(names, distinct(list(map(name_key, names))), strict=True)
                if key in OTHER_COLUMNS
            }
            read = table.iter_batches(ROWS_PER_BATCH, columns=[*{*keys, names[text]}])
            for number, row in enumerate((row for batch in read for row in batch.to_pylist()), 1):
                fields = {key: cell_text(row[name]) for name, key in keys.items()}
                value = row[names[text]]
                require(
                    isinstance(value, str | None),
                    f"{path}: the column '{columns[0]}' does not hold strings. Convert it.",
                )
                yield Record(number, fields | {columns[0]: value}, number)
    except OverflowError as error:
        raise UserError(f"{path} has a date outside the years 1 to 9999. Correct it.") from error
    except (pa.ArrowException, OSError, EOFError, ValueError, TypeError, zlib.error) as error:
        raise UserError(f"{path} {BROKEN}") from error
