"""Checking stated offsets against the quoted text, and making them true for the text at hand."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from meda_core.errors import UserError
from training.ner.formats.entries import Claim, Pieces
from training.ner.mentions import Mention

BOM = "\ufeff"
_MARK = re.compile(rf"[^\s{BOM}]")
_SHOWN = 80


class Finding(Enum):
    """What reading counts, to tell the user."""

    RECOUNTED = auto()
    DISCONTINUOUS = auto()
    REPEATED = auto()
    UNANNOTATED = auto()
    SHARED_TEXTS = auto()


Tally = Counter[Finding]


@dataclass(frozen=True, slots=True)
class _Counting:
    """How a file's offsets differ from those of the text."""

    shift: int = 0
    breaks: Sequence[int] = ()
    """The line breaks that the file counts as longer or shorter, by its own offsets."""
    step: int = 0

    def pieces(self, claim: Claim) -> Pieces:
        return tuple((self._true(off0), self._true(off1)) for off0, off1 in claim.pieces)

    def _true(self, offset: int) -> int:
        offset = max(offset + self.shift, 0)
        return offset + self.step * bisect_left(self.breaks, offset)

    def fits(self, text: str, claim: Claim) -> bool:
        pieces = self.pieces(claim)
        return all(off0 < off1 <= len(text) for off0, off1 in pieces) and (
            not claim.quoted or _words(_found(text, pieces)) == _words(claim.quoted)
        )


def checked(text: str, claims: Sequence[Claim], tally: Tally) -> list[Mention]:
    """One way of counting must fit every claim."""
    counting, misfits = _best_counting(text, claims)
    if misfits:
        raise _mismatch(text, misfits[0], counting.pieces(misfits[0]))
    tally[Finding.RECOUNTED] += counting != _Counting()
    mentions = []
    for claim in claims:
        pieces = sorted(counting.pieces(claim))
        gaps = (text[left[1] : right[0]] for left, right in pairwise(pieces))
        tally[Finding.DISCONTINUOUS] += any(gap.strip() for gap in gaps)
        mentions.append(_mention(claim, pieces, text))
    return mentions


def unchecked(text: str | None, claims: Sequence[Claim]) -> list[Mention]:
    """Another system's spans may be tidied or wrong, so the counting that fits most is taken."""
    counting = _best_counting(text, claims)[0] if text else _Counting()
    return [_mention(claim, counting.pieces(claim), None) for claim in claims]


def moved(mentions: Sequence[Mention], source: str, target: str) -> list[Mention] | None:
    """To a text that differs only in spacing or a byte order mark. None if it differs in more."""
    if source == target:
        return list(mentions)
    if unspaced(source) != unspaced(target):
        return None
    old, new = ([match.start() for match in _MARK.finditer(text)] for text in (source, target))
    found = []
    for mention in mentions:
        if places := new[bisect_left(old, mention.off0) : bisect_left(old, mention.off1)]:
            off0, off1 = places[0], places[-1] + 1
            found.append(replace(mention, off0=off0, off1=off1, span=target[off0:off1]))
    return found


def unspaced(text: str) -> str:
    return "".join(text.replace(BOM, "").split())


def _mention(claim: Claim, pieces: Sequence[tuple[int, int]], text: str | None) -> Mention:
    off0, off1 = min(start for start, _ in pieces), max(end for _, end in pieces)
    span = claim.quoted if text is None else text[off0:off1]
    return Mention(off0, off1, claim.label, span, claim.confidence)


def _best_counting(text: str, claims: Sequence[Claim]) -> tuple[_Counting, list[Claim]]:
    """With the claims that it does not fit. Only quoted text can show another counting."""
    tried = []
    for counting in _countings(text):
        tried.append((counting, [claim for claim in claims if not counting.fits(text, claim)]))
        if not any(claim.quoted for claim in tried[-1][1]):
            return tried[-1]
    return min(tried, key=lambda each: len(each[1]))


def _countings(text: str) -> Iterator[_Counting]:
    """As the text is, and as it was before a byte order mark or CRs were added or removed."""
    shifts = (0, 1 if text.startswith(BOM) else -1)
    yield from map(_Counting, shifts)
    for line_break, step in (("\r\n", 1), ("(?<!\r)\n", -1)):
        matches = enumerate(re.finditer(line_break, text))
        if breaks := [match.start() - step * earlier for earlier, match in matches]:
            yield from (_Counting(shift, breaks, step) for shift in shifts)


def _found(text: str, pieces: Pieces) -> str:
    return " ".join(text[off0:off1] for off0, off1 in pieces)


def _words(span: str) -> list[str]:
    """Formats with a mention to a line show a line break as a space."""
    return unicodedata.normalize("NFC", span.replace(BOM, "")).split()


def _mismatch(text: str, claim: Claim, pieces: Pieces) -> UserError:
    place = ";".join(f"{off0}-{off1}" for off0, off1 in claim.pieces)
    quoted = f" quotes {claim.quoted[:_SHOWN]!r} and" if claim.quoted else ""
    found = f"the text has {_found(text, pieces)[:_SHOWN]!r} there"
    if any(off1 > len(text) for _, off1 in pieces):
        found = f"the text has only {len(text):,} characters"
    return UserError(
        f"{claim.origin}: the mention{quoted} is at {place}, but {found}. "
        "Correct the offsets, which count characters from 0, or restore the text."
    )
