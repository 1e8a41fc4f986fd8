"""The record that every spider and file reader yields."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from meda_core.normal_form import normalise


class Kind(StrEnum):
    TEXT = "text"
    HEADING = "heading"
    LIST_ITEM = "list_item"
    TABLE_ROW = "table_row"


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    """Not empty, and as `normalise` leaves it."""
    kind: Kind = Kind.TEXT


def utc_now() -> datetime:
    """The time as the database holds it: UTC, in whole seconds, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


@dataclass(frozen=True, kw_only=True, slots=True)
class Document:
    source: str
    url: str
    """The page's address or, for a file without one, its name."""
    paragraphs: tuple[Paragraph, ...]
    file: str = ""
    """The file that it was imported from. Empty for a crawled page."""
    title: str = ""
    department: str = ""
    licence: str = ""
    """Empty when none is stated, which counts as restricted."""
    retrieved_at: datetime = field(default_factory=utc_now)

    @property
    def id(self) -> int:
        return document_id(self.source, self.url, self.file)

    def content_hash(self) -> str:
        lines = "\n".join(f"{paragraph.kind} {paragraph.text}" for paragraph in self.paragraphs)
        return hashlib.sha256(lines.encode()).hexdigest()


def document_id(source: str, url: str, file: str = "") -> int:
    """63 bits that depend on where a document came from, and not on when it arrived."""
    digest = hashlib.sha256(f"{source}\0{url}\0{file}".encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


def to_paragraphs(blocks: Iterable[tuple[str, Kind]]) -> tuple[Paragraph, ...]:
    """A paragraph for each line of each block that holds any text."""
    return tuple(
        Paragraph(text, kind)
        for block, kind in blocks
        # A soft hyphen at a line end marks a word that goes on.
        for line in re.sub("\xad\r?\n", "", block).splitlines()
        if (text := normalise(line))
    )
