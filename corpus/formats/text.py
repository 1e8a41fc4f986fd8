"""Plain text: a paragraph a line, or prose that was wrapped to a width."""

import re
from collections.abc import Sequence
from itertools import pairwise

from corpus.document import Kind, to_paragraphs
from corpus.formats.extracted import Extracted
from corpus.formats.pdf.hyphens import Hyphenation
from meda_core.decoding import decode
from meda_core.errors import require

WIDTHS = range(30, 161)
"""In characters. Longer lines are paragraphs, and shorter ones lists."""
FULL = 0.75
"""The share of the width at which a line is full. In a proportional font the count varies."""
SAMPLE_CHARACTERS = 1_000_000
MAX_LINES = 10_000_000

_SENTENCE_END = re.compile(r"""[.!?:…]["'”’»«)\]]*$""")
_FULL_STOP = re.compile(r"[.!?]\W?(?:$|\s+[A-ZÆØÅ])")
_ITEM = re.compile(r"\s*(?:[-–*•·▪◦]\s|\d+(?:\.\d+)*[.)]\s+[A-ZÆØÅ]|(?:\d\d?|[a-z])\)\s)")
_ROW = re.compile(r"\S(?:\t| {4}| \|)|^\W+$")


def read_plain_text(data: bytes) -> Extracted:
    text = text_of(data)
    require(max(map(text.count, "\n\r")) <= MAX_LINES, f"has over {MAX_LINES:,} lines. Split it.")
    if width := _wrap_width(text[:SAMPLE_CHARACTERS].splitlines()):
        text = _unwrap(text, width)
    return Extracted(paragraphs=to_paragraphs([(text, Kind.TEXT)]))


def text_of(data: bytes) -> str:
    text = decode(data, "")
    require("\0" not in text.rstrip("\0"), "is not plain text. Save it as UTF-8.")
    return text


def _wrap_width(lines: Sequence[str]) -> int | None:
    """The width at which sentences break off and go on in the next line, if there is one."""
    pairs = [pair for pair in pairwise(map(str.rstrip, lines)) if all(pair)]
    broken = [(line, after) for line, after in pairs if _breaks_off(line, after)]
    if not broken or len(broken) < len(pairs) / 5:
        return None
    width = sorted(len(line) for line, _ in broken)[len(broken) * 9 // 10]
    full = sum(_reach(line, after) > FULL * width for line, after in broken)
    overlong = sum(len(line) > width / FULL for line in lines)
    # Terms in lower case also seem to break off, but at any length, and seldom end a sentence.
    ends = sum(bool(_FULL_STOP.search(after)) for _, after in pairs) >= len(broken) / 10
    is_wrapped = full >= 0.7 * len(broken) and overlong <= len(broken) / 5 and ends
    # One line that breaks off is always as long as itself, so it must be long by any measure.
    return width if is_wrapped and width in WIDTHS and (len(broken) > 2 or width >= 60) else None


def _breaks_off(line: str, after: str) -> bool:
    return after.lstrip()[0].islower() and not _SENTENCE_END.search(line) and _is_prose(line, after)


def _is_prose(line: str, after: str) -> bool:
    is_range = line[-1].isdigit() and re.match(r"\s*[-–] \d", after)
    return not (_ROW.search(line) or _ROW.search(after) or (_ITEM.match(after) and not is_range))


def _reach(line: str, after: str) -> int:
    """How long the line would be with the next word on it."""
    return len(line) + 1 + len(after.split(maxsplit=1)[0])


def _unwrap(text: str, width: int) -> str:
    passages: list[list[str]] = []
    for before, line in pairwise(["", *map(str.rstrip, text.splitlines())]):
        if before and line and _goes_on(before, line, width):
            passages[-1].append(line.lstrip())
        elif line:
            passages.append([line.lstrip()])
    return "\n".join(map(Hyphenation(passages).join, passages))


def _goes_on(line: str, after: str, width: int) -> bool:
    if line.endswith("\xad"):
        return True
    if len(line) > width / FULL or not _is_prose(line, after):
        return False
    if after.lstrip()[0].islower():
        return _reach(line, after) > FULL * width
    if not _SENTENCE_END.search(line):
        return _reach(line, after) > 0.9 * width
    starts_indented = _indent(after) > _indent(line) and not _ITEM.match(line)
    return _reach(line, after) > width and not starts_indented


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
