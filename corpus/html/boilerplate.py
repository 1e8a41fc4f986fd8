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
_ARTICLE_TAGS = names("article main section table figure blockquote details")

# Names are matched as whole words of a class or an id, so "adrenalin" is no "ad".
_CERTAIN_WORDS = names(
    "ads adsbygoogle advert adverts advertisement advertising annonce annoncer breadcrumb "
    "breadcrumbs cookie cookiebanner cookiebot cookies disqus navbar newsletter nyhedsbrev "
    "pagination reklame reklamer sharing skiplink sponsored"
)
_COMMENT_WORDS = names("comment commentlist comments kommentar kommentarer")
_DOUBTFUL_WORDS = names(
    "ad banner byline consent footer menu modal nav navigation popup promo related share sidebar "
    "signup skip social subscribe tags toc toolbar widget"
)
"""These also occur in medicine, as in "social-angst", "ad-libitum" and "informed-consent"."""
_DIALOGUE_WORDS = names("answer question spoergsmaal sporgsmal spørgsmål svar")
_STATE_WORDS = names("category has is no tag with without")
"""A class such as "has-comments" or "tag-cookies" describes an element and does not name it."""
_WORD = re.compile(r"[A-ZÆØÅ]?[^\W\dA-ZÆØÅ_]+|[A-ZÆØÅ]+(?![^\W\dA-ZÆØÅ_])")

_NOTICE_CHARACTERS = 200


def drop_boilerplate(body: LexborNode, keep: Iterable[LexborNode] = ()) -> None:
    """Take boilerplate out of the tree, except the nodes of `keep` and what holds them."""
    measures = Measures(body)
    page, kept = measures[body], with_ancestors(keep)
    pending = [(child, False) for child in measures.children(body)]
    while pending:
        node, in_article = pending.pop()
        if node.mem_id not in kept and _is_boilerplate(node, measures[node], page, in_article):
            node.decompose(recursive=False)
        else:
            in_article |= node.tag in _ARTICLE_TAGS or node.attrs.get("role") == "main"
            pending += [(child, in_article) for child in measures.children(node)]


def with_ancestors(nodes: Iterable[LexborNode | None]) -> set[int]:
    """The identities of the nodes and of everything that holds them."""
    found: set[int] = set()
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _is_boilerplate(node: LexborNode, measure: Measure, page: Measure, in_article: bool) -> bool:
    tag, words = node.tag or "", _name_words(node)
    holds_most = measure.prose * 2 > page.prose
    if measure.has_main or (measure.has_title and holds_most) or words & _DIALOGUE_WORDS:
        return False
    if tag in _TAGS or node.attrs.get("role") in _ROLES:
        return True
    if tag in _PAGE_EDGES and not in_article:
        return not holds_most and not (tag == "header" and _heads_text(node, measure))
    if measure.has_title or tag in HEADINGS or tag in ("td", "th", "tr"):
        return False
    if words & _CERTAIN_WORDS:
        return not (holds_most and measure.prose > 10 * _NOTICE_CHARACTERS and not page.has_title)
    if tag not in BLOCKS:
        return False
    if words & _COMMENT_WORDS:
        return not _is_in_cell(node)
    if words & _DOUBTFUL_WORDS and not holds_most:
        is_named_so = words <= _DOUBTFUL_WORDS | {"site", "page", "main", "top", "bar", "box"}
        return measure.link_share > 0.25 or is_named_so or (measure.links > 0 and not in_article)
    return False


def _heads_text(header: LexborNode, measure: Measure) -> bool:
    """Whether a `<header>` holds a heading and an introduction rather than a logo and a menu."""
    return measure.link_share < 0.25 and header.css_first("h1, h2, h3") is not None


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
