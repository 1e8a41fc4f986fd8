"""Joining lines, where a hyphen at the end of one may or may not belong to the word."""

import re
from collections import Counter
from itertools import pairwise

_PUNCTUATION = ".,;:!?()[]\"'“”‘’»«*"
_HEAD = re.compile(r"(?:^|(?<=\W))(\w+)[-‐]$")
_TAIL = re.compile(r"\w+")
_CONJUNCTION = re.compile(r"(?:og|eller|samt|and|or|und|oder|och|hhv\.|henholdsvis)[ /]")
_COMPOUND = re.compile(
    r"(?:non|ikke|hiv|aids|covid)-|mave-tarm|tarm-kanal|hjerte-(?:kar|lunge)|øre-næse|næse-hals|blod-hjerne"
    r"|follow-up"
)
"""Written with a hyphen in any medical text, whatever the rest of the document shows."""


class Hyphenation:
    """Learns from a document how it spells its words, and whether it splits words at all."""

    def __init__(self, passages: list[list[str]]) -> None:
        tokens: Counter[str] = Counter()
        for lines in passages:
            tokens.update(" ".join(lines).lower().split())
        self._words: Counter[str] = Counter()
        for token, count in tokens.items():
            for word in token.split("/"):
                parts = word.strip(_PUNCTUATION).split("-")
                for spelling in (*parts, *map("-".join, pairwise(parts))):
                    self._words[spelling] += count
        line_ends = [_halves(*pair) for lines in passages for pair in pairwise(lines)]
        breaks = [(h, t) for h, t in filter(None, line_ends) if h[1:].islower() and t.islower()]
        votes = [self._preference(*halves) for halves in breaks]
        joined, hyphened = sum(vote > 0 for vote in votes), sum(vote < 0 for vote in votes)
        is_rare = len(line_ends) > 200 and len(breaks) < 0.01 * len(line_ends)
        # Browsers split words with U+2010, and so tell their hyphens from the author's.
        ends = Counter(line[-1] for lines in passages for line in lines[:-1])
        self._splitters = "‐" if ends["‐"] > max(4, ends["-"]) else "-‐"
        self._splits_words = joined > hyphened or not (is_rare or hyphened > joined + 2)

    def join(self, lines: list[str]) -> str:
        return "".join(map(self._ended, lines, lines[1:])) + lines[-1] if lines else ""

    def _ended(self, line: str, following: str) -> str:
        """The line, ending as it should before the next."""
        if line[-1] == "\xad":
            if line[-2:-1].isalpha() and following[0].islower():
                return line[:-1]
            line = line[:-1] + "-"
        if line.endswith((" og -", " eller -")):  # As in "blodtryksmåling og -kontrol".
            return line
        if line[-1] not in "-‐‑–/" or line[-2:-1] in " ":
            return line + " "
        halves = _halves(line, following) if line[-1] in self._splitters else None
        preference = self._preference(*halves) if halves else 0
        if _CONJUNCTION.match(following + " ") and preference <= 0:
            return line + " "
        is_split = halves and (preference > 0 or (preference == 0 and self._looks_split(*halves)))
        return line[:-1] if is_split else line

    def _preference(self, head: str, tail: str) -> int:
        """How much more often the document has the word without the hyphen than with it."""
        if head[-1].isdigit() or tail[0].isdigit():
            return -1
        return self._words[(head + tail).lower()] - self._words[f"{head}-{tail}".lower()]

    def _looks_split(self, head: str, tail: str) -> bool:
        if not self._splits_words or len(head) < 2 or _COMPOUND.match(f"{head}-{tail}".lower()):
            return False
        if head.isupper() and tail.isupper():
            return len(head) > 4
        return head.isalpha() and head[1:].islower() and tail[0].islower()


def _halves(line: str, following: str) -> tuple[str, str] | None:
    if line[-1] not in "-‐":
        return None
    head, tail = _HEAD.search(line[-80:]), _TAIL.match(following)
    return (head[1], tail[0]) if head and tail else None
