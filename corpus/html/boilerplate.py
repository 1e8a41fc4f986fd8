"""Menus, banners, adverts, cookie notices and readers' comments."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from corpus.html.measures import Measure, Measures
from corpus.html.parsing import names
from corpus.html.walking import BLOCKS, HEADINGS

_TAGS = names("nav dialog noscript search")
_ROLES = names("alertdialog banner contentinfo dialog menu menubar navigation search toolbar")
_PAGE_EDGES = names("header footer aside")
"""Inside an article these hold its title, notes and fact boxes."""
_TABLE_PARTS = names("tbody td tfoot th thead tr")
"""Taking one of these out would move the other cells into the wrong columns."""
_ARTICLE_TAGS = names("article main section table figure blockquote details")

# Names are matched as whole words of a class or an id, so "adrenalin" is no "ad".
_COOKIE_WORDS = names("cookie cookiebanner cookiebot cookieconsent cookies")
_COMMENT_WORDS = names("comment commentlist comments disqus kommentar kommentarer")
_CERTAIN_WORDS = names(
    "ads advert adverts advertisement advertising annonce annoncer breadcrumb breadcrumbs "
    "copyright navbar newsletter nyhedsbrev pagination reklame reklamer sharing sponsored"
)
_DOUBTFUL_WORDS = names(
    "ad author banner byline consent credit footer menu meta modal nav navigation next popup prev "
    "promo related share sidebar signup skip social subscribe tags toc toolbar widget"
)
"""These also occur in medicine, as in "social-angst", "ad-libitum" and "informed-consent"."""
_LAYOUT_WORDS = names(
    "area article bar block bottom box col container content entry info inner left main page post "
    "right site slot top wrap wrapper"
)
_DIALOGUE_WORDS = names("answer question spoergsmaal sporgsmal spørgsmål svar")
_STATE_WORDS = names("category has is no tag with without")
"""A class such as "has-comments" or "tag-cookies" describes an element and does not name it."""
_WORD = re.compile(r"[A-ZÆØÅ]?[^\W\dA-ZÆØÅ_]+|[A-ZÆØÅ]+(?![^\W\dA-ZÆØÅ_])")

_READER_INPUT = "textarea, input[type=email], input[type=password], input[type=search]"
_NOTICE_PROSE = 100
"""A doubtful name is not enough to drop more prose than this from inside an article."""


def find_boilerplate(body: LexborNode, keep: Iterable[LexborNode] = ()) -> list[LexborNode]:
    """The outermost elements that are boilerplate, except those of `keep` and what holds them."""
    measures = Measures(body)
    page, kept = measures[body], _with_ancestors(keep)
    found = []
    pending = [(child, False) for child in measures.children(body)]
    while pending:
        node, in_article = pending.pop()
        if node.mem_id not in kept and _is_boilerplate(node, measures[node], page, in_article):
            found.append(node)
        else:
            in_article |= node.tag in _ARTICLE_TAGS or node.attrs.get("role") == "main"
            pending += [(child, in_article) for child in measures.children(node)]
    return found


def _with_ancestors(nodes: Iterable[LexborNode | None]) -> set[int]:
    found: set[int] = set()
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _is_boilerplate(node: LexborNode, measure: Measure, page: Measure, in_article: bool) -> bool:
    tag, words = node.tag or "", _name_words(node)
    # A page's wrapper is often named for its neighbours, as in "content-sidebar".
    holds_most = measure.prose * 2 > page.prose
    if measure.has_main or (measure.has_title and holds_most) or words & _DIALOGUE_WORDS:
        return False
    if tag in _TAGS or node.attrs.get("role") in _ROLES:
        return True
    if tag in _PAGE_EDGES and not in_article:
        is_site_chrome = tag == "footer" or page.has_title or not holds_most
        return is_site_chrome and not (tag == "header" and _heads_text(measure))
    if measure.has_title or tag in HEADINGS or tag in _TABLE_PARTS:
        return False
    if words & _COOKIE_WORDS:
        return not holds_most or "cookie" in node.text().lower()
    if words & _COMMENT_WORDS:
        return tag in BLOCKS and tag != "p" and not _is_in_cell(node)
    if words & _CERTAIN_WORDS:
        return not holds_most or measure.prose < _NOTICE_PROSE
    if holds_most or tag not in BLOCKS:
        return False
    if tag == "form" and node.css_first(_READER_INPUT) is not None:
        return True
    return bool(words & _DOUBTFUL_WORDS) and _confirms_doubt(words, measure, in_article)


def _confirms_doubt(words: set[str], measure: Measure, in_article: bool) -> bool:
    if measure.link_share > 0.25:
        return True
    names_nothing_else = words <= _DOUBTFUL_WORDS | _LAYOUT_WORDS
    return names_nothing_else and (measure.prose < _NOTICE_PROSE or not in_article)


def _heads_text(header: Measure) -> bool:
    """Whether a `<header>` holds a heading and an introduction rather than a logo and a menu."""
    return header.headings > 0 and header.link_share < 0.25


def _is_in_cell(node: LexborNode) -> bool:
    """Dose tables have a column of comments."""
    return node.parent is not None and node.parent.tag == "td"


def _name_words(node: LexborNode) -> set[str]:
    attributes = node.attrs
    found: set[str] = set()
    for name in f"{attributes.sget('class')} {attributes.sget('id')}".split():
        words = [word.lower() for word in _WORD.findall(name)]
        if _STATE_WORDS.isdisjoint(words):
            found.update(words)
    return found
