"""What stands on a page. Lengths are points, from the top left as the text is read."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

WORD_GAP_EM = 0.15
NARROW_GAP_EM = 0.4
"""The widest gap inside a line where nothing shows that it is a space."""
WIDE_GAP_EM = 0.7
"""More than a typewriter's space, and less than the narrowest gap between columns."""

_SENTENCE_END = re.compile(r"[.!?:][\"'”’»«)\]]*(?: ?\[[\d, –-]+\]|[⁰¹²³⁴-⁹*]+)?$")


@dataclass(slots=True)
class Piece:
    """Text on one baseline: a run in one font, a line of a column or a cell, or a whole line."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    marked: bool = False
    """In italics or underlined."""

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def is_wide(self) -> bool:
        """Whether it has the length of a line of prose, in however narrow a column."""
        return self.right - self.left > 8 * self.size and " " in self.text


class Rule(NamedTuple):
    """A drawn line. A horizontal one is `at` some y, and runs from `start` to `end` in x."""

    at: float
    start: float
    end: float


@dataclass(kw_only=True, slots=True)
class Sheet:
    """The text of a page that runs in one direction, turned upright."""

    page: int
    """Counted from 1."""
    quarter_turns: int
    width: float
    height: float
    pieces: list[Piece]
    horizontals: list[Rule]
    """From the top down."""
    verticals: list[Rule]


def by_baseline(pieces: Iterable[Piece], within_em: float = 0.3) -> list[list[Piece]]:
    """Rows from the top down, each from left to right."""
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=attrgetter("y")):
        if rows and piece.y - (last := rows[-1][-1]).y < within_em * min(piece.size, last.size):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    for row in rows:
        row.sort(key=attrgetter("left"))
    return rows


def joined(row: list[Piece], text: str | None = None) -> Piece:
    """Pieces that stand side by side as one, in the style of most of their text."""
    if len(row) == 1 and text is None:
        return row[0]
    main = max(row, key=lambda piece: len(piece.text) * piece.size**3)
    worded = [piece for piece in row if any(map(str.isalpha, piece.text))] or row
    return Piece(
        " ".join(piece.text for piece in row) if text is None else text,
        row[0].left,
        max(piece.right for piece in row),
        main.y,
        main.size,
        all(piece.bold for piece in worded),
        all(piece.marked for piece in worded),
    )


def is_walled_off(one: Piece, other: Piece, verticals: list[Rule]) -> bool:
    """Whether a rule stands between two pieces of a row."""
    first, end = (bisect_left(verticals, (x,)) for x in (one.right - 0.5, other.left + 0.5))
    top = other.y - 0.6 * other.size
    return any(rule.start < top and other.y < rule.end for rule in verticals[first:end])


def between(pieces: list[Piece], top: float, bottom: float) -> list[Piece]:
    """Those with their baseline in a range, of pieces that are sorted from the top down."""
    return pieces[index_at(pieces, top) : index_at(pieces, bottom)]


def index_at(pieces: list[Piece], y: float) -> int:
    return bisect_left(pieces, y, key=attrgetter("y"))


def usual_size(pieces: Iterable[Piece]) -> float:
    """The font size that most of the text has."""
    sizes: Counter[float] = Counter()
    for piece in pieces:
        sizes[piece.size] += len(piece.text)
    return max(sizes, key=sizes.__getitem__, default=10.0)


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-24:]) is not None


def runs_on(upper: Piece, lower: Piece) -> bool:
    """Whether the wording shows that a sentence goes on from one line to the one below it."""
    return (
        lower.text[0].islower()
        and 0 < lower.y - upper.y < 2.5 * upper.size
        and upper.is_wide
        and not ends_sentence(upper.text)
    )
