"""A page's glyphs and drawings to sheets: upright text in pieces, with the rules around it."""

import unicodedata

import numpy as np

from corpus.formats.pdf.bulk import Flags, Floats
from corpus.formats.pdf.drawings import Box, Drawings, rules
from corpus.formats.pdf.geometry import NARROW_GAP_EM, WIDE_GAP_EM, WORD_GAP_EM, Piece, Rule, Sheet
from corpus.formats.pdf.glyphs import Glyphs
from corpus.formats.pdf.pieces import assemble

_MAX_SLANT = 0.1
"""In quarter turns. A scan is askew by less, and a watermark by more."""
_ACCENTS = dict(
    zip(
        map(ord, "`´ˆ˜¯˘˙¨˚˝ˇ¸˛"),
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_UNDERLINED = {ord("<"): ord("≤"), ord(">"): ord("≥"), ord("+"): ord("±")}


def to_sheets(page: int, area: Box, glyphs: Glyphs, drawings: Drawings) -> list[Sheet]:
    """A sheet for each direction of writing, the main one first."""
    box, turns = glyphs.box, np.round(glyphs.angle)
    is_seen = (box[:, 2:] >= area[:2]).all(axis=1) & (box[:, :2] <= area[2:]).all(axis=1)
    direction = np.where(is_seen & (abs(glyphs.angle - turns) < _MAX_SLANT), turns % 4, 4)
    counts = np.bincount(direction.astype(int), minlength=4)[:4].tolist()
    return [
        _sheet(page, turn, area, glyphs[direction == turn], drawings)
        for turn in sorted(range(4), key=lambda turn: -counts[turn])
        if counts[turn]
    ]


def _sheet(page: int, turns: int, area: Box, glyphs: Glyphs, drawings: Drawings) -> Sheet:
    cos, sin = (1, 0, -1, 0)[turns], (0, 1, 0, -1)[turns]
    turn = np.array([[cos, sin], [sin, -cos]], float)
    corners = np.reshape(area, (2, 2)) @ turn
    corner = corners.min(axis=0)

    def upright(boxes: Floats | list[Box]) -> Floats:
        table = np.reshape(boxes, (-1, 4))
        one, other = table[:, :2] @ turn - corner, table[:, 2:] @ turn - corner
        return np.hstack([np.minimum(one, other), np.maximum(one, other)])

    glyphs.box, glyphs.origin = upright(glyphs.box), glyphs.origin @ turn - corner
    lines = upright(drawings.lines)
    horizontals, verticals = rules(lines), rules(lines[:, [1, 0, 3, 2]])
    glyphs = _with_accents(_without_doubles(glyphs))
    _read_underlined_signs(glyphs, horizontals)
    width, height = (corners.max(axis=0) - corner).tolist()
    sheet = Sheet(
        page=page,
        quarter_turns=turns,
        width=width,
        height=height,
        pieces=_runs(glyphs, verticals),
        horizontals=horizontals,
        verticals=verticals,
    )
    assemble(sheet, upright(drawings.dots).tolist())
    return sheet


def _without_doubles(glyphs: Glyphs) -> Glyphs:
    """Bold is faked, and a shadow made, by drawing the text again a little to the side."""
    x, y = glyphs.box[:, 0], glyphs.origin[:, 1]
    levels = np.unique(y)
    level = np.cumsum(np.diff(levels, prepend=0) > 1)[np.searchsorted(levels, y)]
    order = np.argsort((level * 2.0**21 + glyphs.code) * 2**14 + x)
    one, other = order[:-1], order[1:]
    reach = np.minimum(0.12 * glyphs.size[one], 0.5 * (glyphs.box[one, 2] - x[one]))
    is_double = (
        (glyphs.code[one] == glyphs.code[other])
        & (abs(x[one] - x[other]) < reach)
        & (abs(y[one] - y[other]) < 0.12 * glyphs.size[one])
        # The two letters of the ligature ff share one box.
        & (glyphs.run[one] != glyphs.run[other])
    )
    doubled = np.maximum(one, other)[is_double]
    keep = np.ones(len(x), bool)
    keep[doubled] = False
    twins = np.flatnonzero((np.diff(x) == 0) & (np.diff(glyphs.run) == 0))
    keep[twins] = keep[twins + 1] = keep[twins] & keep[twins + 1]
    return glyphs[keep]


def _with_accents(glyphs: Glyphs) -> Glyphs:
    """TeX draws å as a ring, and then an a beneath it."""
    code, keep = glyphs.code, np.ones(len(glyphs.code), bool)
    for accent in np.flatnonzero(np.isin(code, list(_ACCENTS))).tolist():
        middle = glyphs.box[accent, ::2].mean()
        for letter in (accent + 1, accent - 1):
            if 0 <= letter < len(code) and glyphs.box[letter, 0] < middle < glyphs.box[letter, 2]:
                base = chr(code[letter]).replace("ı", "i")
                whole = unicodedata.normalize("NFC", base + _ACCENTS[code[accent]])
                if len(whole) == 1:
                    code[letter], keep[accent] = ord(whole), False
                    for flags in (glyphs.after_space, glyphs.after_guess):
                        flags[letter] = flags[min(accent, letter)]
                    break
    return glyphs[keep]


def _read_underlined_signs(glyphs: Glyphs, horizontals: list[Rule]) -> None:
    """Many authors type ≥ as an underlined >."""
    short = np.array([rule for rule in horizontals if rule.end - rule.start < 20])
    if not len(short):
        return
    for index in np.flatnonzero(np.isin(glyphs.code, list(_UNDERLINED))).tolist():
        size, (left, _, right, _) = glyphs.size[index], glyphs.box[index]
        place = (glyphs.origin[index, 1] + 0.1 * size, left, right)
        if (abs(short - place) < (0.2 * size, 0.35 * size, 0.35 * size)).all(axis=1).any():
            glyphs.code[index] = _UNDERLINED[glyphs.code[index]]


def _runs(glyphs: Glyphs, verticals: list[Rule]) -> list[Piece]:
    """Neighbouring glyphs in one style. The text begins with a space if one was drawn there."""
    left, right, y, size = glyphs.box[:, 0], glyphs.box[:, 2], glyphs.origin[:, 1], glyphs.size
    gap = (left - np.roll(right, 1)) / size
    is_written = glyphs.after_space & ~glyphs.after_guess
    # TeX writes no spaces. In other files, a gap without one is not between the words of a line.
    may_be_space = is_written if is_written.sum() > glyphs.after_guess.sum() else glyphs.after_space
    is_new_run = _changes(glyphs.run)
    starts = (
        (gap > np.where(may_be_space, WIDE_GAP_EM, NARROW_GAP_EM))
        # An exponent that is drawn later may stand in the gap.
        | (is_new_run & (gap > np.where(is_written, 0.5, WORD_GAP_EM)))
        | (left < np.roll(left, 1) - 0.3 * size)
        | (abs(y - np.roll(y, 1)) > 0.05 * size)
        | _changes(size)
        | _changes(glyphs.bold)
        | _changes(glyphs.italic)
    )
    starts[0] = True
    if verticals:
        spaced = np.flatnonzero(~starts & (gap > 0.05))
        before, after, level = right[spaced - 1], left[spaced], y[spaced]
        for at, top, bottom in verticals:
            starts[spaced[(before < at) & (at < after) & (top < level) & (level < bottom)]] = True
    # PDFium guesses at spaces in spaced-out words too. The box of an f or an italic hides a gap.
    overhangs = glyphs.italic | np.roll(glyphs.italic | (glyphs.code == ord("f")), 1)
    is_guessed = glyphs.after_guess & (gap > np.where(overhangs, 0, WORD_GAP_EM))
    is_spaced = np.where(starts, may_be_space, is_written | is_guessed)
    ends = np.cumsum(1 + is_spaced)
    codes = np.full(ends[-1], ord(" "), "<u4")
    codes[ends - 1] = glyphs.code
    text = codes.tobytes().decode("utf-32-le", "surrogatepass")
    firsts = np.flatnonzero(starts)
    offsets = (ends - 1 - is_spaced)[firsts].tolist()
    return list(
        map(
            Piece,
            (text[start:end] for start, end in zip(offsets, [*offsets[1:], None], strict=True)),
            left[firsts].tolist(),
            np.maximum.reduceat(right, firsts).tolist(),
            *(values[firsts].tolist() for values in (y, size, glyphs.bold, glyphs.italic)),
        )
    )


def _changes(values: np.ndarray) -> Flags:
    return np.concatenate([[True], values[1:] != values[:-1]])
