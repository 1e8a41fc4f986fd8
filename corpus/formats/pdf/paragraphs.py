"""Lines in reading order to paragraphs, each with its kind."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from corpus.document import Kind
from corpus.formats.pdf.columns import MARKER
from corpus.formats.pdf.geometry import Piece, ends_sentence, runs_on
from corpus.formats.pdf.hyphens import Hyphenation
from corpus.formats.pdf.lines import Line
from corpus.formats.pdf.pieces import BULLETS
from corpus.formats.pdf.tables import Cell, Row
from corpus.html.tables import SEPARATOR

_MAX_HEADING_CHARACTERS = 200
_OPENING = re.compile(rf"(?:{MARKER.pattern}) ")
_BULLET = re.compile(rf"[{BULLETS}] ?|[-–—−*] (?!\d)")
_FIRST_WORD = re.compile(r"(?:[\d<>≤≥(][\d.,]* )*[^ -]*-?")
"""A number is often bound to its unit, and moves to the next line with it."""
_SPLIT_WORD = re.compile(r"\w[-‐–\xad]")
_SECTION = re.compile(r"\d+\.\d")
_ORDINAL = re.compile(r"\d+\.(?:\d| [a-zæøå])")
"""As in 3. trimester and 2.5 mg, which open no list item."""
_CAPTION = re.compile(r"(?:tabel|table|tabla|figur[ae]?|fig\.|boks|box) ?\d", re.I)
_ABBREVIATION = re.compile(r"\b(?:ca|pkt|fx|f\.eks|bl\.a|jf|dvs|evt|nr|pr|maks|fig|e\.g|i\.e)\.$")


@dataclass(slots=True)
class _Draft:
    lines: list[Line]
    is_item: bool


def read_paragraphs(items: list[Line | Row], body_size: float) -> Iterator[tuple[str, Kind]]:
    blocks = _gather(items)
    passages = [
        [piece.text for piece in passage]
        for block in blocks
        for passage in (
            [[line.piece for line in block.lines]] if isinstance(block, _Draft) else block
        )
    ]
    hyphenation = Hyphenation(passages)
    for block in blocks:
        if isinstance(block, _Draft):
            text = hyphenation.join([line.piece.text for line in block.lines])
            yield _classified(text, block, body_size)
        else:
            cells = (_cell_text(cell, hyphenation) for cell in block)
            yield SEPARATOR.join(cells), Kind.TABLE_ROW


def _gather(items: list[Line | Row]) -> list[_Draft | Row]:
    leadings = _leadings([item.piece for item in items if isinstance(item, Line)])
    blocks: list[_Draft | Row] = []
    current: _Draft | None = None
    # By font size: a paragraph that a footnote, a caption or a table broke into.
    unfinished: dict[int, _Draft] = {}
    for item in items:
        if isinstance(item, Line) and current and _continues(current, item, leadings):
            current.lines.append(item)
            continue
        if current and _is_cut_off(current.lines[-1]):
            unfinished.setdefault(round(current.lines[-1].piece.size), current)
        if not isinstance(item, Line):
            blocks.append(item)
            current = None
            continue
        size = round(item.piece.size)
        earlier = unfinished.get(size)
        if earlier and earlier is not current and _resumes(earlier.lines[-1], item):
            current = unfinished.pop(size)
            current.lines.append(item)
            continue
        if earlier and not _CAPTION.match(item.piece.text):
            del unfinished[size]
        blocks.append(current := _Draft([item], _opens_item(item)))
    return blocks


def _leadings(pieces: list[Piece]) -> dict[float, float]:
    """For each font size, the usual distance between the lines of a paragraph."""
    steps: defaultdict[float, Counter[float]] = defaultdict(Counter)
    for upper, lower in pairwise(pieces):
        if runs_on(upper, lower):
            steps[upper.size][round(lower.y - upper.y, 1)] += 1
    return {size: counts.most_common(1)[0][0] for size, counts in steps.items()}


def _opens_item(line: Line) -> bool:
    text = line.piece.text
    return line.has_marker or text[0] in BULLETS or _OPENING.match(text) is not None


def _is_cut_off(line: Line) -> bool:
    piece, frame = line.piece, line.frame
    is_long = piece.right - frame.left > 0.7 * (frame.right - frame.left)
    return is_long and piece.is_wide and not ends_sentence(piece.text)


def _resumes(last: Line, line: Line) -> bool:
    is_near = line.frame.page - last.frame.page <= 2
    return is_near and line.piece.text[0].islower() and not _opens_item(line)


def _continues(draft: _Draft, line: Line, leadings: dict[float, float]) -> bool:
    last = draft.lines[-1]
    upper, lower, size = last.piece, line.piece, last.piece.size
    if abs(lower.size - size) > 0.1 * size or lower.text[0] in BULLETS:
        return False
    is_finished = ends_sentence(upper.text) and not _ABBREVIATION.search(upper.text[-8:])
    is_full, is_lower = _is_full(last, lower, is_finished), lower.text[0].islower()
    is_mid_sentence = not is_finished and (is_full or _is_cut_off(last))
    is_first = len(draft.lines) == 1

    is_below = last.frame.page == line.frame.page and lower.y > upper.y and lower.left < upper.right
    shift = 0 if is_below else line.frame.left - last.frame.left
    indent = (lower.left - upper.left - shift) / size
    if is_below and lower.y - upper.y > _leading(draft, leadings) + 0.22 * size:
        # The spacing may be double, or a picture may stand in the middle of the sentence.
        is_plausible = is_first or lower.y - upper.y > 5 * size
        return is_plausible and is_mid_sentence and is_lower and not _opens_item(line)
    if _CAPTION.match(lower.text) and not (is_mid_sentence and is_below):
        return False
    if _opens_item(line):
        is_next_item = draft.is_item and indent < (0.5 if is_first else -0.5)
        if line.has_marker or is_next_item or is_finished or not is_full:
            return False

    if _SPLIT_WORD.search(upper.text[-2:]) and (is_lower or upper.is_wide):
        return True
    if upper.bold > lower.bold and not (is_full and (is_lower or not is_first)):
        return False
    if is_lower and is_mid_sentence:
        return True
    if lower.bold > upper.bold and not (is_mid_sentence and is_below):
        return False
    if not is_finished:
        is_title = is_below and size > 13 and _is_centred(upper, lower)
        may_be_whole = lower.text[0].isupper() and (is_first or draft.is_item)
        is_wrapped = is_full or (is_mid_sentence and not may_be_whole)
        return is_title or (is_wrapped and (is_first or abs(indent) < 0.5))
    if not is_full or not (is_below or last.frame.is_justified or is_lower):
        return False
    return (draft.is_item or indent < 0.5) if is_first else abs(indent) < 0.5


def _is_full(line: Line, following: Piece, is_finished: bool) -> bool:
    """Whether the line ended because the next word had no room on it."""
    room, size = line.frame.right - line.piece.right, line.piece.size
    if line.frame.is_justified and is_finished:
        return room < size / 2
    word = _FIRST_WORD.match(following.text)
    width = following.width * (word.end() + 1 if word else 1) / len(following.text)
    # The word's width is a guess from its length, and capitals are wide.
    return room < (1.15 if is_finished else 1.4) * width + size / 2


def _leading(draft: _Draft, leadings: dict[float, float]) -> float:
    last = draft.lines[-1].piece
    own = last.y - draft.lines[-2].piece.y if len(draft.lines) > 1 else 0
    return own if 0.5 < own / last.size < 2.5 else leadings.get(last.size, 1.35 * last.size)


def _is_centred(upper: Piece, lower: Piece) -> bool:
    return (
        abs(upper.left + upper.right - lower.left - lower.right) < 4 < abs(upper.left - lower.left)
    )


def _classified(text: str, draft: _Draft, body_size: float) -> tuple[str, Kind]:
    first = draft.lines[0]
    if bullet := _BULLET.match(text):
        return text[bullet.end() :], Kind.LIST_ITEM
    if first.has_marker and text[0] in "-–—−*o" and text[1] == " ":
        return text[2:], Kind.LIST_ITEM
    pieces = [line.piece for line in draft.lines]
    if len(text) <= _MAX_HEADING_CHARACTERS:
        is_styled = all(p.bold for p in pieces) or (len(pieces) == 1 and first.piece.marked)
        is_styled &= first.piece.size > 0.9 * body_size and "://" not in text
        if (is_styled or first.piece.size > 1.15 * body_size) and text[-1] not in ".,;":
            return text, Kind.HEADING
        if first.has_marker and _SECTION.match(text) and not ends_sentence(text):
            return text, Kind.HEADING
    is_item = first.has_marker or (draft.is_item and not _ORDINAL.match(text))
    return text, Kind.LIST_ITEM if is_item else Kind.TEXT


def _cell_text(cell: Cell, hyphenation: Hyphenation) -> str:
    """A cell's lines, with a semicolon between list items, and between numbers."""
    parts: list[list[str]] = []
    for piece in cell:
        text = piece.text.lstrip(BULLETS + " ") or piece.text
        meets_number = parts and parts[-1][-1][-1].isdigit() and text[0].isdigit()
        if not parts or meets_number or text != piece.text:
            parts.append([])
        parts[-1].append(text)
    return "; ".join(map(hyphenation.join, parts))
