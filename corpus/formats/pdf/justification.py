"""Justified lines whose spaces are stretched so far that they look like the gaps in a table."""

from collections import defaultdict
from itertools import pairwise

from corpus.formats.pdf.geometry import Piece, Rule, by_baseline, is_walled_off, joined

_MAX_WORDS = 30


def join_stretched(pieces: list[Piece], verticals: list[Rule]) -> list[Piece]:
    """Makes one piece of words that evenly fill the measure of the whole lines near them."""
    rows = by_baseline(pieces)
    if len(rows) == len(pieces):
        return pieces
    by_right: defaultdict[int, list[Piece]] = defaultdict(list)
    for piece in pieces:
        if piece.is_wide:
            by_right[round(piece.right)].append(piece)
    result = []
    for row in rows:
        while row:
            right = round(row[-1].right)
            flush = [line for x in (right - 1, right, right + 1) for line in by_right.get(x, [])]
            count = _words_in_line(row[-_MAX_WORDS:], flush[:200]) if len(row) > 1 else 1
            if any(is_walled_off(*pair, verticals) for pair in pairwise(row[-count:])):
                count = 1
            result.append(joined(row[-count:]))
            del row[-count:]
    return result


def _words_in_line(row: list[Piece], flush: list[Piece]) -> int:
    """How many pieces at the end of a row are one line, given lines that end where it does."""
    last = row[-1]
    others = [line for line in flush if line is not last and abs(line.size - last.size) < 0.3]
    if not others:
        return 1
    model = min(others, key=lambda line: abs(line.y - last.y))
    left = min(line.left for line in others if line.left > model.left - 3 * last.size)
    words = [piece for piece in row if piece.left > left - 1]
    if len(words) < 2 or words[0].left > model.left + 3 * last.size:
        return 1
    gaps = [(other.left - one.right) / last.size for one, other in pairwise(words)]
    # Numbers and capitals suggest cells.
    if not any(word.text.lstrip("(")[:1].islower() for word in words):
        is_prose = abs(model.y - last.y) < 1.6 * last.size and max(gaps) < 2 and len(others) > 2
        return len(words) if is_prose else 1
    # TeX stretches the space after a full stop more than the others.
    is_even = max(gaps) - min(gaps) < 0.25 and not any(" " in word.text for word in words[1:])
    is_near = abs(model.y - last.y) < (3 if len(gaps) == 1 else 40) * last.size
    return len(words) if is_near and (is_even or max(gaps) < 1.5) else 1
