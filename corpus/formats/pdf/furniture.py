"""Running headers, footers and page numbers.

They are known by their place: a height in the margin where, on most pages that use it, a row
stands apart from the body and repeats a nearby page's text or counts with the pages.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from corpus.formats.pdf.geometry import Piece, Sheet, by_baseline, ends_sentence, joined

_MAX_ROWS = 4
_HEADER_MARGIN = 0.06
_MARGIN = 0.14
_NUMBER_MARGIN = 0.25
"""Shares of the page's height: where no heading stands, where a header may, and where TeX may
set a bare page number."""
_APART_EM = 1.8
_NEARBY_PAGES = 8

_ROMAN = {
    "x" * tens + units: 10 * tens + value
    for tens in range(4)
    for value, units in enumerate(["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"])
}
_UNIT = r" ?(?:[mµμnk]?g|[md]?l|[mµμ]?mol|mikrog\w*|ie|%|tablet\w*)(?![a-zæøå])"
_DOSE = re.compile(rf"[\d.,–-]+{_UNIT}\S*", re.I)
_NUMBER = re.compile(rf"(?<![0-9])[0-9]{{1,5}}(?![0-9]|{_UNIT})", re.I)
_FOLIO = re.compile(r"[-–—|\[( ]*([0-9]{1,5}|[ivx]{1,7})[-–—|\]) ]*")
_PAGE_LABEL = re.compile(
    r"(?:side|page|seite|sida|página|s\.) ?\d+(?: ?(?:/|af|of|von|av|de) ?\d+)?$", re.I
)


@dataclass(slots=True)
class _Row:
    sheet: Sheet
    pieces: list[Piece]
    line: Piece
    depth: float
    """The distance from the page's nearer edge."""
    is_apart: bool
    """Whether white space parts it from the next row inwards."""
    is_page_number: bool
    """Whether it is one by its own text, with no need of other pages to show it."""
    inner: "_Row | None" = None
    repeats: bool = False

    @property
    def is_outside_body(self) -> bool:
        inner = self.inner
        return self.is_apart or (inner is not None and inner.repeats and inner.is_outside_body)


def remove_furniture(sheets: list[Sheet], body_size: float) -> None:
    edges: defaultdict[tuple[int, bool], list[_Row]] = defaultdict(list)
    for sheet in sheets:
        rows = by_baseline(sheet.pieces)
        edges[sheet.quarter_turns, True] += _margin(sheet, rows, body_size, is_top=True)
        edges[sheet.quarter_turns, False] += _margin(sheet, rows[::-1], body_size, is_top=False)
    for edge in edges.values():
        places = _places(edge)
        for place in places:
            _mark_repeats(place, body_size)
        reached: set[int] = set()  # The pages whose body comes this near the edge.
        for place in places:
            reached.update(row.sheet.page for row in place if not row.is_outside_body)
            for row in _furniture(place, len(reached)):
                removed = set(map(id, row.pieces))
                row.sheet.pieces = [p for p in row.sheet.pieces if id(p) not in removed]


def _margin(sheet: Sheet, rows: list[list[Piece]], body_size: float, is_top: bool) -> list[_Row]:
    """The outermost of some rows, which are given from the edge inwards."""
    found: list[_Row] = []
    for index, pieces in enumerate(rows[:_MAX_ROWS]):
        line = joined(pieces)
        depth = line.y if is_top else sheet.height - line.y
        is_number = not index and (_FOLIO.fullmatch(line.text) or _PAGE_LABEL.match(line.text))
        if depth > sheet.height * (_NUMBER_MARGIN if is_number else _MARGIN):
            break
        gap = abs(rows[index + 1][0].y - line.y) if index + 1 < len(rows) else sheet.height
        # A heading has some space below it too.
        is_deep = depth > _HEADER_MARGIN * sheet.height
        least = 3.2 if is_top and is_deep and line.bold and line.size >= body_size else _APART_EM
        is_own_number = is_number and _folio(line.text) == sheet.page and not (is_top and is_deep)
        is_page_number = bool(is_own_number or _PAGE_LABEL.match(line.text))
        found.append(_Row(sheet, pieces, line, depth, gap > least * body_size, is_page_number))
    for outer, inner in pairwise(found):
        outer.inner = inner
    return found


def _places(rows: list[_Row]) -> list[list[_Row]]:
    """The rows at each height, in the order of their pages."""
    places: list[list[_Row]] = []
    for row in sorted(rows, key=lambda row: row.depth):
        if not places or row.depth - places[-1][0].depth > 3:
            places.append([])
        places[-1].append(row)
    return [sorted(place, key=lambda row: row.sheet.page) for place in places]


def _mark_repeats(place: list[_Row], body_size: float) -> None:
    latest: dict[Hashable, _Row] = {}
    for row in place:
        for key in _keys(row, body_size):
            other = latest.get(key)
            if other and 0 < row.sheet.page - other.sheet.page <= _NEARBY_PAGES:
                row.repeats = other.repeats = True
            latest[key] = row


def _keys(row: _Row, body_size: float) -> Iterator[Hashable]:
    """What the row would share with the same header on another page."""
    line, page = row.line, row.sheet.page
    is_small = line.size < 0.95 * body_size
    for piece in (row.pieces[0], row.pieces[-1]):
        is_alone = all(
            other is piece
            or max(other.left - piece.right, piece.left - other.right) > 4 * line.size
            for other in row.pieces
        )
        if (number := _folio(piece.text)) and (is_alone or is_small):
            yield number - page
    is_heading = line.size > 1.15 * body_size and row.depth > _HEADER_MARGIN * row.sheet.height
    if is_heading or _DOSE.fullmatch(line.text) or (ends_sentence(line.text) and not is_small):
        return
    yield line.text
    yield from (piece.text for piece in row.pieces if piece.is_wide)
    for match in list(_NUMBER.finditer(line.text))[-8:]:
        before, after, offset = line.text[: match.start()], line.text[match.end() :], int(match[0])
        yield before, after, offset - page
        if is_small and not (before and after) and not ends_sentence(line.text):
            yield offset - page
        if _PAGE_LABEL.search(before + match[0]):
            yield offset - page


def _folio(text: str) -> int | None:
    match = _FOLIO.fullmatch(text)
    return match and (int(match[1]) if match[1].isdigit() else _ROMAN.get(match[1]))


def _furniture(place: list[_Row], body_pages: int) -> Iterator[_Row]:
    sure = [row for row in place if row.repeats and row.is_outside_body]
    is_running = len(sure) >= max(2, len(place) / 2, body_pages)
    # A section of one page has a header that no other page repeats.
    sizes = (
        {row.line.size for row in sure}
        if len(sure) >= max(3, 0.7 * len(place), 3 * body_pages)
        else set()
    )
    for row in place:
        is_like_the_rest = row.line.size in sizes and not _DOSE.fullmatch(row.line.text)
        stands_for_itself = row.is_apart and (row.is_page_number or is_like_the_rest)
        if stands_for_itself or (is_running and row.repeats):
            yield row
