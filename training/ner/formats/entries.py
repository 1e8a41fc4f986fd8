"""Documents as their files state them, before any offset is checked."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from meda_core.errors import UserError, require

MAX_CHARACTERS = 10_000_000
"""Of one text, which is tagged whole in memory."""
_OFFSET = re.compile(r"(\d{1,15})([.,]00?)?", re.ASCII)
"""pandas writes `164.0`. More zeros may be a thousand."""

Pieces = tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Claim:
    """A mention by its file's own way of counting."""

    origin: str
    """The file and line."""
    pieces: Pieces
    """Only brat can give several."""
    label: str
    quoted: str = ""
    """Empty where the file quotes nothing."""
    confidence: float = 1.0

    def __post_init__(self) -> None:
        require(self.label, f"{self.origin}: the mention has no label. Give it one.")
        for off0, off1 in self.pieces:
            require(
                off0 < off1,
                f"{self.origin}: the mention starts at {off0} and ends at {off1}. "
                "Its end is the offset after its last character.",
            )


@dataclass(frozen=True, slots=True)
class Entry:
    origin: str
    name: str
    text: str | None
    """None where only the annotations are at hand."""
    claims: Sequence[Claim] = ()

    def __post_init__(self) -> None:
        if len(self.text or "") > MAX_CHARACTERS:
            raise too_long(self.origin)


def too_long(origin: object) -> UserError:
    return UserError(f"{origin}: a text has over {MAX_CHARACTERS:,} characters. Split it.")


def name_of(value: str) -> str:
    """macOS spells the accents in a file's name in another way than a table does."""
    return unicodedata.normalize("NFC", value.strip())


def named_once(entries: Iterable[Entry]) -> Iterator[Entry]:
    origins: dict[str, str] = {}
    for entry in entries:
        if entry.name in origins:
            raise same_name(entry.name, origins[entry.name], entry.origin)
        origins[entry.name] = entry.origin
        yield entry


def same_name(name: str, first: object, second: object) -> UserError:
    return UserError(f"Two texts have the name {name!r}: {first} and {second}. Rename one.")


def parse_offset(value: object, origin: str) -> int:
    if not (match := _OFFSET.fullmatch(str(value).strip())):
        raise UserError(
            f"{origin}: {str(value)[:40]!r} is not an offset. Write a whole number in plain digits."
        )
    return int(match[1])


def parse_confidence(value: object, origin: str) -> float:
    try:
        number = 1.0 if value in (None, "") else float(str(value).replace(",", "."))
    except ValueError:
        number = math.nan
    require(math.isfinite(number), f"{origin}: the confidence is not a number. Correct it.")
    return number
