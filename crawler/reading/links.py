"""Where a page leads."""

import re
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.urls.scope import MAX_URL_CHARACTERS, Scope
from crawler.visits import Link, Outcome, Role, Target, Visit

MAX_REFRESH_SECONDS = 10
"""A page that goes elsewhere after a longer time is there to be read, until a session ends."""

_REFRESH = re.compile(r"""(?i)\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""")


def follow(scope: Scope, target: Target, url: str) -> Visit:
    """A redirect. The new address joins the queue, where it meets the same rules as any link."""
    link = scope.link(url, target.url, target.role)
    if link is None:
        return Visit(target, Outcome.OFF_SITE)
    return Visit(target, Outcome.REDIRECTED, links=(_standing_for(scope, target, link),))


def refresh_target(tree: LexborHTMLParser, scope: Scope, url: str) -> str | None:
    """The other page that a `<meta>` sends the reader on to."""
    for node in tree.css('meta[http-equiv="refresh" i]:not(noscript meta)'):
        match = _REFRESH.match(node.attrs.sget("content"))
        if match and int(match[1]) <= MAX_REFRESH_SECONDS:
            link = scope.link(match[2], url)
            return None if link and link.url == url else match[2]
    return None


def anchors_of(tree: LexborHTMLParser, scope: Scope, url: str) -> list[tuple[LexborNode, Link]]:
    """Each link that stays on the site, with its element."""
    base = _base_of(tree, url)
    return [
        (node, link)
        for node in tree.css("a[href], area[href]")
        if (link := scope.link(node.attrs.sget("href"), base))
    ]


def frames_of(tree: LexborHTMLParser, scope: Scope, target: Target) -> list[Link]:
    """The pages and files that this one shows inside itself."""
    base = _base_of(tree, target.url)
    return [
        _standing_for(scope, target, link)
        for node in tree.css("frame[src], iframe[src], embed[src], object[data]")
        if (url := node.attrs.sget("src") or node.attrs.sget("data"))
        and (link := scope.link(url, base))
    ]


def _standing_for(scope: Scope, target: Target, link: Link) -> Link:
    """What shows a reader's question is one too, whatever its address says."""
    if link.role is Role.PAGE and (target.role is Role.QUESTION or scope.is_question(target.url)):
        return link._replace(role=Role.QUESTION)
    return link


def _base_of(tree: LexborHTMLParser, url: str) -> str:
    base = tree.css_first("base[href]")
    try:
        return urljoin(url, base.attrs.sget("href")[:MAX_URL_CHARACTERS]) if base else url
    except ValueError:
        return url
