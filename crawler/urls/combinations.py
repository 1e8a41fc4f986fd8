"""Noticing a space of addresses without an end, such as a calendar or a search with filters.

A real page has a name or a number of its own. An endless space combines a few in ever new ways.
"""

import re
from collections import Counter, defaultdict

ADDRESSES_PER_PART = 20
MAX_PARTS = 5000
"""A section with more is real, and is no longer watched, which keeps memory flat."""

_NUMBER = re.compile(r"\d+")
_TOP = re.compile(r"https?://[^/]+/[^/?]*(?=\?|/.)")
_INSIDE_DATE_OR_LIST = re.compile(r"(?<=\d)[-._](?=\d\d?(?!\d))|,|%2C")


class Combinations:
    """The addresses of each section of a site, and the parts that they are made of."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._addresses: Counter[str] = Counter()
        self._parts: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, url: str) -> None:
        section = _section_of(url)
        if len(parts := self._parts[section]) < MAX_PARTS:
            self._addresses[section] += 1
            parts.update(_parts_of(url))

    def is_one_more(self, url: str) -> bool:
        """Whether `url` has nothing new for a section that is full of combinations already."""
        section = _section_of(url)
        if (addresses := self._addresses[section]) < self._limit:
            return False
        parts = self._parts[section]
        return addresses > ADDRESSES_PER_PART * len(parts) and parts.issuperset(_parts_of(url))


def _section_of(url: str) -> str:
    """A top folder or a script. The pages beside those make one more section."""
    top = _TOP.match(url)
    return _NUMBER.sub("0", top[0]) if top else ""


def _parts_of(address: str) -> list[int]:
    """A part counts with its place, so that page 12 is new though the 12th of May is known."""
    path, _, query = address.partition("?")
    folders = path.split("/")
    named = [
        *zip((_NUMBER.sub("0", folder) for folder in ["", *folders]), folders, strict=False),
        *(pair.partition("=")[::2] for pair in query.split("&")),
    ]
    return [
        hash((name, part)) for name, value in named for part in _INSIDE_DATE_OR_LIST.split(value)
    ]
