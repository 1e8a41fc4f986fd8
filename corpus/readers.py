"""File readers. Each yields the documents of one file."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from corpus.document import Document, Kind, to_paragraphs, utc_now
from meda_core.errors import require
from meda_core.normal_form import normalise
from meda_core.records import JSONL_SUFFIXES, Record, read_jsonl, read_text


@dataclass(frozen=True, slots=True)
class Origin:
    """A file and what the user said of it."""

    path: Path
    name: str
    """What the database knows the file as."""
    source: str
    licence: str
    report: Callable[[str], None]
    """Told of each record that has to be skipped."""


def read_plain_text(origin: Origin) -> Iterator[Document]:
    """One document, with a paragraph for each line."""
    text = read_text(origin.path)
    require("\0" not in text.rstrip("\0"), f"{origin.path} is not plain text. Save it as UTF-8.")
    if paragraphs := to_paragraphs([(text, Kind.TEXT)]):
        yield Document(
            source=origin.source,
            url=origin.name,
            file=origin.name,
            title=normalise(Path(origin.name.removesuffix(".gz")).stem),
            licence=origin.licence,
            paragraphs=paragraphs,
        )


def read_data_set(origin: Origin) -> Iterator[Document]:
    """A document for each record with a `text`."""
    now = utc_now()
    seen: Counter[str] = Counter()
    for number, record in enumerate(read_jsonl(origin.path, origin.report), 1):
        where = f"{origin.path}, line {record.line}"
        if not isinstance(record.fields.get("text"), str):
            origin.report(f"{where}: no field named 'text' holds text.")
            continue
        try:
            retrieved_at = _retrieval_time(record) or now
        except (ValueError, OverflowError):
            origin.report(f"{where}: 'retrieved_at' is not a clear date. Write it as 2027-01-31.")
            continue
        key = normalise(record.text("id")) or number
        url = normalise(record.text("url")) or f"{origin.name}#{key}"
        seen[url] += 1
        if paragraphs := to_paragraphs([(record.fields["text"], Kind.TEXT)]):
            yield Document(
                source=origin.source,
                # Records that share an address are parts of one page, not versions of it.
                url=url if seen[url] == 1 else f"{url} ({seen[url]})",
                file=origin.name,
                title=normalise(record.text("title")),
                department=normalise(record.text("department")),
                licence=normalise(record.text("licence") or record.text("license"))
                or origin.licence,
                retrieved_at=retrieved_at,
                paragraphs=paragraphs,
            )


def _retrieval_time(record: Record) -> datetime | None:
    """Year first in any spelling, or day first as Danish writes it: 31.01.2027, 31-01-2027."""
    text = record.text("retrieved_at")
    if not text:
        return None
    if date := re.match(r"(\d{4})[-./](\d\d?)[-./](\d\d?)(.*)", text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{date[4]}"
    elif date := re.match(r"(\d\d?)[-.](\d\d?)[-.](\d{4})(.*)", text):
        text = f"{date[3]}-{date[2]:0>2}-{date[1]:0>2}{date[4]}"
    time = datetime.fromisoformat(text)
    return (time.astimezone(UTC) if time.tzinfo else time).replace(tzinfo=None, microsecond=0)


READERS: dict[str, Callable[[Origin], Iterator[Document]]] = {
    ".txt": read_plain_text,
    **dict.fromkeys(JSONL_SUFFIXES, read_data_set),
}
