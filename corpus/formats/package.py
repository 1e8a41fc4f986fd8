"""The ZIP files of XML that EPUB and DOCX are."""

import io
import posixpath
from typing import TypeAlias
from urllib.parse import unquote

from lxml import etree

from corpus.formats.extraction import MAX_TEXT_BYTES
from corpus.formats.zips import BROKEN, member_name, open_member, open_zip
from meda_core.errors import UserError, require
from meda_core.normal_form import normalise

Element: TypeAlias = etree._Element

MAX_XML_TAGS = 20_000_000
_TOO_DEEP = "nests its markup over 256 deep. Save it as text."
"""The limit is libxml2's."""


class Package:
    """Reads parts by name, in any letter case, and at most `MAX_TEXT_BYTES` of them in all."""

    def __init__(self, data: bytes) -> None:
        self._zip = open_zip(io.BytesIO(data))
        self._parts = {_key(member_name(part)): part for part in self._zip.infolist()}
        self._bytes_left = MAX_TEXT_BYTES

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._parts

    def read(self, name: str) -> bytes:
        require(name in self, BROKEN)
        part = self._parts[_key(name)]
        self._bytes_left -= part.file_size
        require(self._bytes_left >= 0, f"unpacks to over {MAX_TEXT_BYTES >> 20} MiB. Split it.")
        with open_member(self._zip, part) as stream:
            return stream.read(part.file_size)

    def xml(self, name: str, *, recover: bool = False) -> Element:
        """A part's root. `recover` puts up with slips in the markup, and may lose what follows."""
        parser = etree.XMLParser(
            resolve_entities=False, remove_comments=True, remove_pis=True, recover=recover
        )
        markup = self.read(name)
        require(markup.count(b"<") <= MAX_XML_TAGS, f"has over {MAX_XML_TAGS:,} tags. Split it.")
        try:
            root = etree.fromstring(markup, parser)
        except etree.XMLSyntaxError as error:
            require("Excessive depth" not in str(error), _TOO_DEEP)
            raise UserError(BROKEN) from error
        require(root is not None, BROKEN)
        return root


def resolve(base: str, reference: str) -> str:
    """The name of the part that the part `base` refers to."""
    path = posixpath.join(posixpath.dirname(base), unquote(reference.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def _key(name: str) -> str:
    return normalise(unquote(name)).lower()
