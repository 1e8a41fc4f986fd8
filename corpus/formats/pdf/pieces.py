"""Runs in one font to pieces: text that reads on without a wide gap, whatever was drawn first."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from corpus.formats.pdf.fonts import BULLET
from corpus.formats.pdf.geometry import (
    NARROW_GAP_EM,
    WIDE_GAP_EM,
    WORD_GAP_EM,
    Piece,
    Rule,
    Sheet,
    between,
    is_walled_off,
    joined,
)
from corpus.formats.pdf.justification import join_stretched
from corpus.formats.word.symbols import UNKNOWN
from corpus.html.scripts import footnote_mark, subscript, superscript

BULLETS = BULLET + "●○◦▪▫■□◆◇♦❖►▶▸➢➤‣⁃∙·❑❏☐"

_BAND = 8
"""Open pieces are looked up by bands of this height."""
_REFERENCES = re.compile(r"\d{1,3}(?:[,–-] ?\d{1,3})*\)?")
_TAKES_POWER = re.compile(r"(?:(?<![\d,.])10|(?<![^\W\d])(?:[cdkmnµμ]m|[^\W\dglL])|[\s(/)-]|^)$")
"""Ten, a length, a variable or a bracket; or nothing, as before an isotope."""
_LEADER = re.compile(r" ?(?:[.·…] ?){5,}")
_HIDDEN_HYPHEN = re.compile("(?<=[a-zæøåà-ü])\xad(?=[a-zæøåà-ü])")


def assemble(sheet: Sheet, dots: list[list[float]]) -> None:
    """Replaces the sheet's runs with pieces, and takes underlines out of its rules."""
    _lower_initials(sheet.pieces)
    chains = _chains(sheet.pieces, sheet.verticals)
    sheet.pieces = [part for chain in chains for part in _without_leader(_piece(chain))]
    if sheet.horizontals or dots:
        pieces = sorted(sheet.pieces, key=attrgetter("y"))
        sheet.horizontals = [rule for rule in sheet.horizontals if not _underline(rule, pieces)]
        for left, _, right, bottom in dots:
            _add_bullet(left, right, bottom, pieces)
    sheet.pieces = join_stretched(sheet.pieces, sheet.verticals)


def _lower_initials(runs: list[Piece]) -> None:
    """Puts a drop capital on the first of the lines that it stands beside."""
    initials = [run for run in runs if run.size > 18 and len(run.text.strip()) == 1]
    for initial in initials[:10]:
        beside = [
            run
            for run in runs
            if 2 * run.size < initial.size
            and abs(run.left - initial.right) < run.size
            and -run.size < initial.y - run.y < 0.8 * initial.size
        ]
        if len(beside) > 1 and initial.text.isupper():
            first = min(beside, key=attrgetter("y"))
            initial.y, initial.size, initial.bold = first.y, first.size, first.bold
            initial.right = first.left


def _chains(runs: list[Piece], verticals: list[Rule]) -> list[list[Piece]]:
    """Sweeps from left to right, and adds each run to the chain that ends just before it."""
    chains: list[list[Piece]] = []
    bands: defaultdict[int, list[tuple[Piece, list[Piece]]]] = defaultdict(list)
    for run in sorted(runs, key=attrgetter("left")):
        band = int(run.y // _BAND)
        ends = [
            (abs(end.y - run.y), index, chain)
            for near in range(band - 2, band + 3)
            for index, (end, chain) in enumerate(bands[near][-6:])
            if _follows(end, run, chain, verticals)
        ]
        if ends:
            chain = min(ends, key=lambda end: end[0])[2]
        else:
            chains.append(chain := [])
        chain.append(run)
        bands[band].append((run, chain))
    return chains


def _follows(end: Piece, run: Piece, chain: list[Piece], verticals: list[Rule]) -> bool:
    small, large = (end.size, run.size) if end.size < run.size else (run.size, end.size)
    offset = abs(run.y - end.y)
    if offset > 0.6 * large or (offset > 0.3 * small and small < 0.4 * large):
        return False
    gap = run.left - end.right
    if len(chain) == 1 and end.text.strip() in BULLETS:
        reach = 4.0
    else:
        is_level = offset < 0.2 * large or small < 0.9 * large
        reach = WIDE_GAP_EM if is_level and run.text[0] == " " else NARROW_GAP_EM
    return -0.6 * large < gap < reach * large and not is_walled_off(end, run, verticals)


def _piece(chain: list[Piece]) -> Piece:
    piece = chain[0] if len(chain) == 1 else joined(chain, _text(chain))
    # Some fonts give every hyphen as a soft one, and 5-10 must not become 510.
    piece.text = piece.text.strip()
    if "\xad" in piece.text:
        piece.text = _HIDDEN_HYPHEN.sub("", piece.text[:-1]).replace("\xad", "-") + piece.text[-1]
    return piece


def _text(chain: list[Piece]) -> str:
    """The runs' text, with what is raised or lowered written as such."""
    worded = [run for run in chain if any(map(str.isalnum, run.text))] or chain
    size = max(run.size for run in worded)
    base = next(run for run in worded if run.size > 0.9 * size)
    parts: list[tuple[int, str]] = []
    right = chain[0].left
    for run in chain:
        rise, is_small = (base.y - run.y) / size, run.size <= 0.9 * size
        level = (rise > (0.15 if is_small else 0.22)) - (rise < (-0.07 if is_small else -0.18))
        if not level and not is_small and run.text.strip() not in BULLETS:
            base = run
        least = 0.05 if run.text[0] == " " and not level else WORD_GAP_EM
        parts.append((level, " " * (run.left - right > least * size) + run.text.lstrip()))
        right = max(right, run.right)
    if parts[0][1] == UNKNOWN and chain[1].left - chain[0].right > 0.5 * size:
        parts[0] = (0, BULLET if chain[1].text.lstrip()[0].isalpha() else UNKNOWN)
    text = ""
    for level, group in groupby(parts, key=lambda part: part[0]):
        part = "".join(part for _, part in group)
        if level:
            text += " " * (part[0] == " ")
            part = _raised(part.strip(), text) if level > 0 else subscript(part.strip(), text[-1:])
        text += part
    return " ".join(text.split()).replace("⁰C", "°C")


def _raised(text: str, before: str) -> str:
    if text == "o" and before.rstrip()[-1:].isdigit():
        return "°"
    if text == "0" or not _REFERENCES.fullmatch(text) or _TAKES_POWER.search(before[-4:]):
        return superscript(text)
    return footnote_mark(text)


def _without_leader(piece: Piece) -> list[Piece]:
    """What stands on each side of a row of dots, as in a table of contents."""
    leader = _LEADER.search(piece.text)
    if not leader:
        return [piece] if piece.text else []
    before, after = piece.text[: leader.start()], piece.text[leader.end() :]
    letter = min(piece.size / 2, piece.width / len(piece.text))
    parts = (
        replace(piece, text=before, right=piece.left + letter * len(before)),
        replace(piece, text=after, left=piece.right - letter * len(after)),
    )
    return [part for part in parts if part.text]


def _underline(rule: Rule, pieces: list[Piece]) -> bool:
    """Whether the rule underlines text, which is then marked if all of it is underlined."""
    for piece in between(pieces, rule.at - 5, rule.at + 1)[:50]:
        slack = 0.35 * piece.size
        is_within = piece.left - slack < rule.start and rule.end < piece.right + slack
        if is_within and rule.at - piece.y < 0.3 * piece.size:
            piece.marked |= rule.end - rule.start > piece.width - 2 * slack
            return True
    return False


def _add_bullet(left: float, right: float, bottom: float, pieces: list[Piece]) -> None:
    """Browsers draw a list's bullets as shapes."""
    for piece in between(pieces, bottom - 1, bottom + 6)[:50]:
        if 0 < piece.left - right < 1.5 * piece.size and right - left < 0.6 * piece.size:
            piece.text, piece.left = f"{BULLET} {piece.text}", left
            return
