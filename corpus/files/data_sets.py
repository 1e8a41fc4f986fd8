"""Ready-made data sets: a document for each record."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from corpus.files.listing import File
from corpus.files.pieces import Entry, Problem
from corpus.files.records import read_records
from corpus.files.tally import Tally
from meda_core.errors import UserError
from meda_core.normal_form import normalise
from meda_core.records import Record
from meda_core.tables.header import name_key, no_header

TEXT_COLUMNS = ("text", "tekst")
_OPTION = "If the text has another name, give it with --text-column."


def read_data_set(
    file: File, share: float, text_column: str, folder: Path, addresses: Tally
) -> Iterator[Entry | Problem]:
    """`addresses` counts those of all the records that end up under one file's name."""
    columns = (name_key(text_column),) if text_column else TEXT_COLUMNS
    bad_lines: list[str] = []

    def problem(message: str) -> Problem:
        return Problem(label=file.label, message=message.replace(str(file.path), file.label))

    def problems() -> Iterator[Problem]:
        yield from map(problem, bad_lines)
        bad_lines.clear()

    try:
        records = read_records(file.path, columns, folder, bad_lines.append)
        for number, (record, part) in enumerate(records, 1):
            try:
                entry = _entry(file, record, number, columns, share * part, addresses)
            except UserError as error:
                bad_lines.append(f"{file.path}, {record.place}: {error}")
            else:
                yield entry
            if bad_lines:
                yield from problems()
    except UserError as error:
        lacks_column = str(error) == str(no_header(file.path, [columns]))
        bad_lines.append(f"{error} {_OPTION}" if lacks_column else str(error))
    yield from problems()


def _entry(
    file: File, record: Record, number: int, columns: tuple[str, ...], share: float, seen: Tally
) -> Entry:
    text = next((record.fields[name] for name in columns if name in record.fields), False)
    if not isinstance(text, str | None):
        raise UserError(f"no field named '{columns[0]}' holds text. {_OPTION}")
    retrieved_at = _retrieval_time(record.text("retrieved_at"))
    key = normalise(record.text("id")) or number
    url = normalise(record.text("url")) or f"{file.name}#{key}"
    count = seen.add(url)
    return Entry(
        label=f"{file.label}#{key}",
        share=share,
        size=len(text or ""),
        # Records that share an address are parts of one page, not versions of it.
        url=url if count == 1 else f"{url} ({count})",
        text=text or "",
        title=record.text("title"),
        department=record.text("department"),
        licence=record.text("licence") or record.text("license"),
        retrieved_at=retrieved_at,
    )


def _retrieval_time(text: str) -> datetime | None:
    """Year first in any spelling, or day first as Danish writes it: 31.01.2027, 31-01-2027."""
    if not text:
        return None
    if date := re.match(r"(\d{4})[-./](\d\d?)[-./](\d\d?)(.*)", text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{date[4]}"
    elif date := re.match(r"(\d\d?)[-.](\d\d?)[-.](\d{4})(.*)", text):
        text = f"{date[3]}-{date[2]:0>2}-{date[1]:0>2}{date[4]}"
    try:
        time = datetime.fromisoformat(text)
        return (time.astimezone(UTC) if time.tzinfo else time).replace(tzinfo=None, microsecond=0)
    except (ValueError, OverflowError):
        raise UserError("'retrieved_at' is not a clear date. Write it as 2027-01-31.") from None
