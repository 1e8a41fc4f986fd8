"""Sitemaps, known by their content: servers give them any name, type and compression."""

import html
import re
import zlib

from crawler.visits import Role

MAX_SITEMAP_BYTES = 50 * 2**20
"""The limit of the sitemap protocol, after decompression."""

_GZIP = b"\x1f\x8b"
_FIRST_ELEMENT = re.compile(rb"<!--.*?-->|<(\w+:)?(\w+)", re.DOTALL)
_PLAIN_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*https?://[^\s<]+[ \t\r]*(?:\n|$)")
_LISTS = {b"urlset": Role.PAGE, b"sitemapindex": Role.SITEMAP}


def read_sitemap(body: bytes) -> tuple[Role, list[str]] | None:
    """What a sitemap lists, and the addresses. None when `body` is something else."""
    if body.startswith(_GZIP):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES)
        except zlib.error:
            return None
    if _PLAIN_LIST.match(body):
        return Role.PAGE, body.decode("utf-8-sig", errors="replace").splitlines()
    root = next((match for match in _FIRST_ELEMENT.finditer(body, 0, 4096) if match[2]), None)
    if root is None or root[2] not in _LISTS:
        return None
    # An XML parser would give up at the first bare ampersand, which many sitemaps have.
    entries = re.findall(b"<" + (root[1] or b"") + rb"loc>\s*(?:<!\[CDATA\[)?([^<>]*)", body)
    urls = (entry.decode(errors="replace").strip().removesuffix("]]") for entry in entries)
    return _LISTS[root[2]], [re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), u) for u in urls]
