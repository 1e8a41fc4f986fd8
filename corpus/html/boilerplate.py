"""Menus, banners, adverts, cookie notices and readers' comments, known by their markup."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from corpus.html import naming, wording
from corpus.html.outline import Box, outline
from corpus.html.parsing import names
from corpus.html.walking import BLOCKS, HEADINGS, TABLE_PARTS

_TAGS = names("nav dialog noscript search")
_ROLES = names("alertdialog banner contentinfo dialog menu menubar navigation search toolbar")
_PAGE_EDGES = names("header footer aside")
"""Inside an article these hold its title, notes and fact boxes."""
_SUSPECT_TAGS = _TAGS | _PAGE_EDGES | {"form"}
_ARTICLE_TAGS = names("article main section table figure blockquote details")

_READER_INPUT = "textarea, " + ", ".join(
    f"input[type={kind}]" for kind in ("email", "password", "search", "submit", "text")
)
_NOTICE_PROSE = 100
"""A doubtful name is not enough to drop more prose than this from inside an article."""
_TEXT_PROSE = 500
"""A form with more than this is wrapped round a text."""
_WORD = re.compile(r"\w+")


def find_boilerplate(body: LexborNode, keep: Iterable[LexborNode] = ()) -> list[LexborNode]:
    """The outermost elements that are boilerplate, except those of `keep` and what holds them."""
    with outline(body) as page:
        drop_boilerplate(page, keep)
        return page.dropped()


def find_jumps(body: LexborNode) -> list[LexborNode]:
    """Links such as "Gå til hovedindhold" and "Tilbage til top", and Word's list of contents."""
    return [
        link
        for link in body.css('a[href*="#"], a[href^="javascript:"]')
        if wording.JUMP.fullmatch(" ".join(_WORD.findall(link.text()[:200].lower())))
        or link.attrs.sget("href").startswith("#_Toc")
    ]


def drop_boilerplate(page: Box, keep: Iterable[LexborNode] = ()) -> None:
    kept = _with_ancestors(keep)
    # What is sure goes first. Long comments would else make the text seem a small part of the page.
    suspects, pending = [], [(page, False)]
    while pending:
        parent, in_article = pending.pop()
        for box in parent.children:
            if (box.words or box.role or box.tag in _SUSPECT_TAGS) and box.node.mem_id not in kept:
                if _is_sure(box, page):
                    box.drop()
                    continue
                suspects.append((box, in_article))
            if box.children:
                pending.append((box, in_article or box.tag in _ARTICLE_TAGS or box.is_main))
    gone: set[Box] = set()
    half = page.prose / 2
    for box, in_article in suspects:
        if gone.isdisjoint(box.ancestors()) and _is_likely(box, half, page.titles > 0, in_article):
            gone.add(box)
    for box in gone:
        box.drop()


def _with_ancestors(nodes: Iterable[LexborNode | None]) -> set[int]:
    found: set[int] = set()
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _is_exempt(box: Box, holds_most: bool) -> bool:
    """A page's wrapper is often named for its neighbours, as in "content-sidebar"."""
    is_wrapper = box.mains > 0 or (box.titles > 0 and holds_most)
    return is_wrapper or box.role == "tablist" or bool(box.words & naming.DIALOGUE)


def _is_beyond_names(box: Box) -> bool:
    in_sentence = box.is_in_sentence() and not box.words & naming.INSERTS
    return in_sentence or box.tag in HEADINGS or box.tag in TABLE_PARTS


def _is_sure(box: Box, page: Box) -> bool:
    holds_most = box.prose * 2 > page.prose
    if _is_exempt(box, holds_most):
        return False
    if box.tag in _TAGS or box.role in _ROLES:
        # One that is left open swallows the rest of the page.
        return not (box.tag == "noscript" and holds_most and box.prose > 2 * _TEXT_PROSE)
    if box.words & naming.COOKIES and not _is_beyond_names(box):
        return not (holds_most or box.titles) or "cookie" in box.node.text().lower()
    if box.words & naming.COMMENTS and not _is_beyond_names(box):
        # Dose tables have a column of comments.
        in_cell = box.parent is not None and box.parent.tag == "td"
        return box.tag in BLOCKS and box.tag != "p" and not in_cell
    return False


def _is_likely(box: Box, half: float, has_title: bool, in_article: bool) -> bool:
    holds_most = box.prose > half
    if _is_exempt(box, holds_most):
        return False
    if box.tag in _PAGE_EDGES and not in_article:
        return _is_site_edge(box, is_all_there_is=holds_most and not has_title)
    if box.titles or _is_beyond_names(box):
        return False
    if box.words & naming.CERTAIN:
        return not holds_most or box.prose < _NOTICE_PROSE
    # A footer may be longer than a short text.
    if holds_most and not (has_title and "footer" in box.words):
        return False
    if box.tag == "form" and box.node.css_first(_READER_INPUT) is not None:
        return not (box.holds_facts(lists=False) or box.prose > _TEXT_PROSE)
    return bool(box.words & naming.DOUBTFUL) and _confirms_doubt(box, in_article)


def _is_site_edge(box: Box, is_all_there_is: bool) -> bool:
    match box.tag:
        case "header":
            # One with a heading and an introduction is not the one with the logo and the menu.
            return not is_all_there_is and not (box.headings and box.link_share < 0.25)
        case "aside":
            return not is_all_there_is and not box.holds_facts(lists=not box.links)
    return True


def _confirms_doubt(box: Box, in_article: bool) -> bool:
    is_closing = bool(box.words & naming.CLOSING)
    is_slight = is_closing or box.prose < _NOTICE_PROSE or not in_article
    if not (box.link_share > 0.25 or (naming.PLAIN in box.words and is_slight)):
        return False
    return not (box.is_quotation() or box.holds_facts(lists=not is_closing and not box.links))
