"""Sitemaps, known by their content: servers give them any name, type and compression."""

import html
import re
import zlib
from codecs import BOM_UTF8
from itertools import islice

from crawler.visits import Role

MAX_SITEMAP_BYTES = 50 * 2**20
"""The limit of the sitemap protocol, after decompression."""
MAX_ENTRIES = 500_000
"""Ten times the protocol's limit, which sites do break."""

_GZIP = b"\x1f\x8b"
_FIRST_ELEMENT = re.compile(rb"<!--.*?-->|<(\w+:)?(\w+)", re.DOTALL)
_PLAIN_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*https?://[^\s<]+[ \t\r]*(?:\n|$)")
_LISTS = {b"urlset": Role.PAGE, b"sitemapindex": Role.SITEMAP}


class SitemapTooLarge(Exception):
    """Its first part would pass for the whole."""


def read_sitemap(body: bytes) -> tuple[Role, list[str]] | None:
    """What a sitemap lists, and the addresses. None when `body` is something else."""
    if body.startswith(_GZIP):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES + 1)
        except zlib.error:
            return None
    if _PLAIN_LIST.match(body):
        return Role.PAGE, _entries(rb"(\S[^\r\n]*)", body.removeprefix(BOM_UTF8))
    root = next((match for match in _FIRST_ELEMENT.finditer(body, 0, 4096) if match[2]), None)
    if root is None or root[2] not in _LISTS:
        return None
    # An XML parser would give up at the first bare ampersand, which many sitemaps have.
    entries = _entries(b"<" + (root[1] or b"") + rb"loc>\s*(?:<!\[CDATA\[)?([^<>]*)", body)
    urls = (entry.removesuffix("]]") for entry in entries)
    return _LISTS[root[2]], [re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), u) for u in urls]


def _entries(pattern: bytes, body: bytes) -> list[str]:
    matches = islice(re.finditer(pattern, body), MAX_ENTRIES + 1)
    entries = [match[1].decode(errors="replace").strip() for match in matches]
    if len(entries) > MAX_ENTRIES or len(body) > MAX_SITEMAP_BYTES:
        raise SitemapTooLarge
    return entries
