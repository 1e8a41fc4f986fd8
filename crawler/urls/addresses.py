"""Web addresses: one spelling for each, and files that list them."""

import csv
import ipaddress
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from meda_core.decoding import decode
from meda_core.errors import require
from meda_core.queries import untracked

HEADER_SEARCH_LINES = 5

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+")
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile("[A-Za-z0-9._~-]")
_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_COLUMNS = ("url", "urls", "link", "address", "adresse", "title", "titel")
_PADDING = "\"',; \t\xa0"
_NEXT_CELL = re.compile(r'\t|"[,;]|\s+#')


class Address(NamedTuple):
    scheme: str
    host: str
    """In lower case, with the port unless that is the scheme's default."""
    path: str
    """With the query, without the fragment."""

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def site(self) -> str:
        """What `www.` and the bare host have in common."""
        return self.host.removeprefix("www.")

    def __str__(self) -> str:
        return self.origin + self.path


def split_address(url: str) -> Address | None:
    """The parts of an http(s) address in their usual spelling. None for anything else."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").rstrip(".").encode("idna").decode(), parts.port
        query = "&".join(untracked(parts.query))
        path = _SESSION.sub("", parts.path) or "/"
        path = quote(path + f"?{query}" * bool(query), safe="%/?:@!$&'()*+,;=[]")
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(host):
        return None
    if ":" in host:
        host = f"[{host}]"
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        host = f"{host}:{port}"
    return Address(parts.scheme, host, _ESCAPE.sub(_respell, path))


def _respell(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


def origin_of(url: str) -> str:
    """The scheme, host and port of an address that is known to be one."""
    address = split_address(url)
    assert address, url
    return address.origin


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def read_list(path: str | None) -> list[str]:
    """The lines of a list, without blank lines, comments and what a spreadsheet adds."""
    if path is None:
        return []
    file = Path(path)
    require(file.is_file(), f"There is no file {path}. Give a text file with one entry a line.")
    lines = decode(file.read_bytes(), path).splitlines()
    cells = (_NEXT_CELL.split(line.strip(_PADDING))[0].strip(_PADDING) for line in _column(lines))
    return [cell for cell in cells if cell and not cell.startswith("#")]


def _column(lines: list[str]) -> list[str]:
    """Addresses and titles hold commas, so only a header shows that the lines are a table."""
    for number, line in enumerate(lines[:HEADER_SEARCH_LINES], 1):
        delimiter = max(",;\t", key=line.count)
        names = [name.strip(_PADDING).lower() for name in line.split(delimiter)]
        if column := next((name for name in _COLUMNS if name in names), None):
            if len(names) == 1:
                return lines[number:]
            rows = (next(csv.reader([row], delimiter=delimiter), []) for row in lines[number:])
            return [cell for row in rows for cell in row[names.index(column) :][:1]]
    return lines


def with_scheme(line: str) -> str:
    """Browsers show, and people copy, addresses without their scheme."""
    return line if re.match("(?i)/|https?://", line) else f"https://{line}"
