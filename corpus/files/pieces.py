"""What the driver finds in a file, and hands to a worker."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True, kw_only=True, slots=True)
class _Piece:
    label: str
    """What messages call it."""
    share: float = 0
    """How much of the user's file it stands for, from 0 to 1."""
    size: int = 0
    """About how many bytes there are to read."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Whole(_Piece):
    """A file that is one document."""

    url: str
    path: Path
    is_copy: bool
    """Whether `path` was unpacked from an archive, and is to be deleted once it has been read."""
    problem: str = ""
    """Why it could not be unpacked or opened."""
    content: bytes | None = None
    """For a worker on another machine, which cannot open `path`."""

    def discard(self) -> None:
        if self.is_copy:
            self.path.unlink(missing_ok=True)


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry(_Piece):
    """A record of a data set, with its fields as they are written."""

    url: str
    text: str
    title: str
    department: str
    licence: str
    retrieved_at: datetime | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Problem(_Piece):
    """Stands for an unknown number of documents that could not be reached."""

    message: str


Piece = Whole | Entry | Problem
