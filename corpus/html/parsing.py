"""Markup to a tree, at a cost in proportion to its length."""

import re
from collections import Counter
from contextlib import suppress
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import (
    html_body_declared_encoding,
    http_content_type_encoding,
    read_bom,
    to_unicode,
)

from meda_core.errors import UserError
from meda_core.normal_form import normalise

MAX_TAGS = 2_000_000
"""Each takes up to a kilobyte of memory. A book of a thousand pages has a twentieth as many."""
MAX_DEPTH = 512
"""The parser searches all open elements for most tags. Browsers stop nesting here too."""
MAX_ATTRIBUTES = 1_000
"""The parser compares each attribute of a tag with all those before it."""
MAX_REOPENINGS = 500_000
"""The parser copies each unclosed `<b>` or `<font>` into every later block."""

# Each branch also ends at the end of the page, so that nothing is searched twice.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(?P<raw>script|style|textarea|title)[\s>].*?(?:</(?P=raw)|\Z)"
    r"|<(?P<end>/?)(?P<tag>[a-z][^\s/>]*)(?P<attributes>[^>]*)",
    re.DOTALL | re.IGNORECASE,
)
_XHTML = re.compile(r"<\?xml\s|xmlns=.http://www.w3.org/1999/xhtml")
_XML_ONLY = re.compile(
    r"<(?P<script>script\b[^<>]*+(?<!/)>[^<]*+(?:<(?!/script)[^<]*+)*+)"
    r"|<(?:(?:m|mml):)?(?P<tag>[a-zA-Z][\w:-]*+)(?P<attributes>[^<>]*+)(?<=/)>"
    r"|<(?P<end>/?)(?:m|mml):"
    r"|<!\[CDATA\[(?P<text>[^<\]]*+(?:<(?![!/])[^<\]]*+)*+)\]\]>"
)
_TOO_DEEP = "body" + ">*" * (MAX_DEPTH + 1)
_TOO_MANY_OPEN = (
    f"The page leaves too many elements open inside each other (the limit is {MAX_DEPTH} deep)."
)
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_QUOTED = re.compile(r""""[^"]*(?:"|\Z)|'[^']*(?:'|\Z)""")


def names(spaced: str) -> frozenset[str]:
    """A set of tag or class names, written as one string."""
    return frozenset(spaced.split())


_VOID = names("area base br col embed frame hr img input link meta param source track wbr")
_NEVER_NESTED = _VOID | names("body colgroup head html tbody tfoot thead tr")
_CLOSED_BY_NEXT = names("a dd dt li option optgroup p rp rt td th")
_FORMATTING = names("b big code em font i nobr s small strike strong tt u")
_INLINE = _FORMATTING | names("a label span sub sup")
_TABLE_PARTS = names("table td th")
_COSTLY = re.compile(
    rf"<(?=[a-zA-Z])(?:(?i:{'|'.join(_FORMATTING)})[\s/]|([^>]{{{2 * MAX_ATTRIBUTES},}}))", re.ASCII
)
"""A formatting tag with attributes, or any tag that is long enough to have too many."""
_MODEST_TAGS = 10_000


class PageTooComplex(UserError):
    """The markup would take the parser minutes or gigabytes. Skip the page."""


def decode_page(body: bytes, content_type: str = "") -> str:
    """The page's markup. Declarations are often wrong, so bytes that are UTF-8 overrule them."""
    marked, mark = read_bom(body)
    body = body.removeprefix(mark or b"")
    labels = (marked, http_content_type_encoding(content_type), html_body_declared_encoding(body))
    # Markup in UTF-16 is full of zero bytes.
    if b"\0" in body[:100] and (wide := [x for x in labels if x and x.startswith("utf-16")]):
        return to_unicode(body, wide[0])
    with suppress(UnicodeDecodeError):
        return body.decode()
    text = body.decode(errors="surrogateescape")
    strays = len(body) - len(text.encode(errors="ignore"))
    if len(text) - len(body.decode("ascii", "ignore")) > 2 * strays:
        # Sites paste text in their old encoding into pages of UTF-8.
        return _STRAY_BYTES.sub(_as_western, text)
    return to_unicode(body, next((x for x in labels if x and not x.startswith("utf")), "cp1252"))


def _as_western(strays: re.Match[str]) -> str:
    return to_unicode(strays[0].encode(errors="surrogateescape"), "cp1252")


def parse(html: str) -> LexborHTMLParser:
    """The tree that a browser would build. Raises `PageTooComplex`."""
    if len(html) > MAX_TAGS and html.count("<") > MAX_TAGS:
        raise PageTooComplex(f"The page has over {MAX_TAGS:,} tags.")
    if _XHTML.search(html, 0, 1_000):
        html = _XML_ONLY.sub(_as_html, html)
    if not _is_modest(html):
        _check_complexity(html)
    # With events on, each `<option>` makes the parser go through its whole list.
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    if tree.css_first(_TOO_DEEP) is not None:
        raise PageTooComplex(_TOO_MANY_OPEN)
    return tree


def _as_html(xml: re.Match[str]) -> str:
    """HTML reads `<title/>` as a start tag, and knows neither prefixes nor CDATA."""
    if xml["script"] or xml["tag"] in _VOID:
        return xml[0]
    if xml["text"] is not None:
        return escape(xml["text"], quote=False)
    if xml["end"] is not None:
        return f"<{xml['end']}"
    return f"<{xml['tag']}{xml['attributes'][:-1]}></{xml['tag']}>"


def title_of(tree: LexborHTMLParser) -> str:
    """The page's `<title>`, else its first `<h1>`, else the empty string."""
    for selector in ("title:not(svg title)", "h1"):
        node = tree.css_first(selector)
        if node is not None and (title := normalise(node.text())):
            return title
    return ""


def select(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """The matches of a selector from the user's settings."""
    try:
        return tree.css(selector)
    except SelectolaxError:
        raise UserError(
            f"{selector!r} is not a CSS selector. Write one such as 'div.article' or '#content'."
        ) from None


class _OpenElements:
    """An estimate of the parser's stack, close enough to tell sloppy pages from absurd ones."""

    def __init__(self) -> None:
        self.stack: list[tuple[str, str]] = []
        self.counts: Counter[str] = Counter()
        self.unclosed: set[tuple[str, str]] = set()

    def open(self, tag: str, attributes: str) -> None:
        if tag in _CLOSED_BY_NEXT and self._is_innermost(tag):
            self.close(tag)
        self.stack.append((tag, attributes))
        self.counts[tag] += 1

    def close(self, tag: str) -> None:
        if not self.counts[tag] or (tag in _INLINE and not self._is_innermost(tag)):
            return
        while True:
            element = self.stack.pop()
            self.counts[element[0]] -= 1
            if element[0] == tag:
                return
            if element[0] in _FORMATTING and tag not in _TABLE_PARTS and tag not in _INLINE:
                self.unclosed.add(element)

    def _is_innermost(self, tag: str) -> bool:
        for name, _ in reversed(self.stack):
            if name == tag or (name not in _INLINE and name != "p"):
                return name == tag
        return False


def _is_modest(html: str) -> bool:
    """Whether the parser is quick however the tags are arranged, as it is for nearly any page."""
    if (tags := html.count("<")) > _MODEST_TAGS:
        return False
    # Bare formatting tags cost little, since the parser reopens at most three that are alike.
    costly = _COSTLY.findall(html)
    return len(costly) * tags <= MAX_REOPENINGS and all(
        _count_attributes(tag) <= MAX_ATTRIBUTES for tag in costly if tag
    )


def _check_complexity(html: str) -> None:
    """Runs before the parser, which cannot be interrupted."""
    elements, reopenings = _OpenElements(), 0
    for token in _TOKEN.finditer(html):
        _, end, tag, attributes = token.groups()
        if tag is None:
            continue
        tag = tag.lower()
        if len(attributes) > MAX_ATTRIBUTES and _count_attributes(attributes) > MAX_ATTRIBUTES:
            raise PageTooComplex(f"The page has a tag with over {MAX_ATTRIBUTES:,} attributes.")
        if tag in _NEVER_NESTED:
            continue
        if end:
            elements.close(tag)
        elif not (attributes.endswith("/") and (elements.counts["svg"] or elements.counts["math"])):
            elements.open(tag, attributes)
            reopenings += len(elements.unclosed)
            if len(elements.stack) > MAX_DEPTH or reopenings > MAX_REOPENINGS:
                raise PageTooComplex(_TOO_MANY_OPEN)


def _count_attributes(attributes: str) -> int:
    return len(_QUOTED.sub(" ", attributes).split())
