"""Finding what an address or a path that a user has typed refers to."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

import sqlalchemy as sa

from corpus.document import document_id
from corpus.masking import MARKS, mask_address
from db.crawl_tables import crawl_urls, stored_pages
from db.tables import documents, imported_files
from meda_core.errors import require
from meda_core.queries import untracked

Row = sa.Row[*tuple[Any, ...]]

_PART = re.compile(r" \(\d+\)$")
"""What tells apart the records of a data set that share an address."""


@dataclass(slots=True)
class Found:
    """The rows that one target names."""

    key: str
    """The target in one spelling."""
    documents: dict[int, str] = field(default_factory=dict)
    """Their sources, by id."""
    pages: set[tuple[str, str]] = field(default_factory=set)
    """The source and address of what has been crawled or queued."""
    files: list[Row] = field(default_factory=list)
    of_files: set[int] = field(default_factory=set)
    """The documents that come from `files`."""

    def __bool__(self) -> bool:
        return bool(self.documents or self.pages or self.files)

    def sources(self) -> set[str]:
        return {*self.documents.values(), *(page[0] for page in self.pages)} | {
            file.source for file in self.files
        }


def address_key(address: str) -> str:
    """What all spellings of a web address have in common. Empty for what cannot be one."""
    address = address.strip().strip("<>")
    try:
        parts = urlsplit(address if re.match("(?i)https?://", address) else f"//{address}")
        host, port = (parts.hostname or "").rstrip(".").encode("idna").decode(), parts.port
    except ValueError:
        return ""
    host = host.removeprefix("www.") + (f":{port}" if port not in (None, 80, 443) else "")
    query = "&".join(sorted(filter(None, untracked(parts.query))))
    rest = unquote(f"{parts.path.rstrip('/')}?{query}", errors="backslashreplace")
    return host and host + unicodedata.normalize("NFC", rest)


def path_key(target: str) -> str:
    """As `imported_files` spells it."""
    path = unquote(urlsplit(target).path) if target.startswith("file:///") else target
    resolved = os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (~x may be no user)
    return resolved.encode(errors="backslashreplace").decode()


class Finder:
    """Looks targets up in one transaction, in all sources or in one."""

    def __init__(self, connection: sa.Connection, source: str | None) -> None:
        def rows(table: sa.Table, *columns: str) -> Sequence[Row]:
            query = sa.select(*table.c[("source", *columns)])
            return connection.execute(query.filter_by(source=source) if source else query).all()

        self._files = rows(imported_files, "name", "path", "checksum")
        self._by_file, self._by_address = defaultdict(list), defaultdict(list)
        for row in rows(documents, "id", "url", "file"):
            if row.file:
                self._by_file[row.source, row.file].append(row)
            is_web = row.url.lower().startswith(("http://", "https://", "www."))
            self._by_address[address_key(_PART.sub("", row.url)) if is_web else row.url].append(row)
        self._pages = defaultdict(set)
        for owner, url in {*rows(stored_pages, "url"), *rows(crawl_urls, "url")}:
            if url:
                self._pages[address_key(url)].add((owner, url))

    def find(self, target: str) -> Found:
        return self._at_path(target) or self._at_address(target) or self._named(target)

    def _at_path(self, target: str) -> Found:
        """A file, a folder, or a part of an archive or a data set. It need not exist any longer."""
        key = path_key(target)
        found = self._of_files(key, (file for file in self._files if _lies_in(file.path, key)))
        for file in self._files:
            if key.startswith((file.path + "/", file.path + "#")):
                inner = file.name + key.removeprefix(file.path)
                rows = self._by_file[file.source, file.name]
                found.documents |= {
                    row.id: row.source
                    for row in rows
                    if _lies_in(row.url.replace("#", "/"), mask_address(inner).replace("#", "/"))
                    and _has_number_of(row, inner)
                }
        return found

    def _at_address(self, target: str) -> Found:
        key = address_key(target)
        if not key:
            return Found(key)
        rows = [
            row
            for spelling in {key, mask_address(key)}
            for row in self._by_address.get(spelling, ())
            if _has_number_of(row, target)
        ]
        # In a data set, the parts of one page can be documents of their own.
        if fragment := target.partition("#")[2]:
            rows = [row for row in rows if row.url.partition("#")[2] == fragment] or rows
        return Found(key, {row.id: row.source for row in rows}, set(self._pages.get(key, ())))

    def _named(self, target: str) -> Found:
        """A file or a record by the name that searches and exports show."""
        rows = self._by_address.get(target, ())
        found = self._of_files(target, (row for row in self._files if row.name == target))
        found.documents |= {row.id: row.source for row in rows}
        require(
            len(found.sources()) < 2,
            f"Several sources have a file named {target}: {', '.join(sorted(found.sources()))}. "
            "Give its path, or choose one with --source.",
        )
        return found

    def _of_files(self, key: str, files: Iterable[Row]) -> Found:
        found = Found(key, files=list(files))
        for file in found.files:
            found.documents |= {row.id: row.source for row in self._by_file[file.source, file.name]}
        found.of_files = set(found.documents)
        return found


def _has_number_of(row: Row, target: str) -> bool:
    """Addresses that differ only in a CPR number are stored alike. Their ids tell them apart."""
    mark, url = MARKS["cpr"], row.url
    pattern = re.escape(mask_address(target)).replace(re.escape(mark), "(.+?)")
    if mark in target or mark not in url or not (numbers := re.fullmatch(pattern, target)):
        return True
    for number in numbers.groups():
        url = url.replace(mark, number, 1)
    return bool(document_id(row.source, url, row.file) == row.id)


def _lies_in(path: str, place: str) -> bool:
    return f"{path}/".startswith(place.rstrip("/") + "/")
