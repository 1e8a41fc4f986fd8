"""What a page says of itself: its headline, and whether it is news."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from corpus.html.outline import Box
from corpus.html.parsing import title_of

_NEWS = (
    'meta[property="og:type"][content=article i], meta[property^="article:"], link[rel=pingback], '
    "meta[name=generator][content^=WordPress], [itemtype$=NewsArticle], [itemtype$=BlogPosting], "
    ".hentry"
)
_NEWS_TYPE = re.compile('(?:NewsArticle|BlogPosting)"')
_HEADLINE_CHARACTERS = 15
"""A lesser heading that is this short may be in the page's title by chance."""
_NOT_LETTERS = re.compile(r"\W+")


@dataclass(frozen=True, slots=True)
class Bearings:
    titled: frozenset[Box]
    """The headline and the boxes around it."""
    is_news: bool
    """News and blogs surround a text with more that is not text, so they are judged harder."""


def find_bearings(tree: LexborHTMLParser, page: Box) -> Bearings:
    headline = _find_headline(page, _letters(title_of(tree)[:500]))
    titled = frozenset([headline, *headline.ancestors()] if headline else [])
    return Bearings(titled, _is_news(tree))


def _is_news(tree: LexborHTMLParser) -> bool:
    return tree.css_first(_NEWS) is not None or any(
        _NEWS_TYPE.search(data.text()) for data in tree.css('script[type="application/ld+json"]')
    )


def _find_headline(page: Box, title: str) -> Box | None:
    """The longest heading that the page's title repeats, else the first `<h1>`."""
    headings, pending = [], [page]
    while pending:
        box = pending.pop()
        if box.tag == "h1" or (box.tag == "h2" and box.characters > _HEADLINE_CHARACTERS):
            headings.append(box)
        else:
            pending += [child for child in box.children[::-1] if child.headings and child.is_kept]
    repeated = [box for box in headings if _letters(box.node.text()) in title]
    first = next((box for box in headings if box.tag == "h1"), None)
    return max(repeated, key=lambda box: (box.characters, box.tag == "h1"), default=first)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())
