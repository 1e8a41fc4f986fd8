"""The ZIP files of XML that EPUB and DOCX are."""

import io
import posixpath
import zipfile
from urllib.parse import unquote

from lxml import etree

from corpus.formats.detection import BROKEN, ENCRYPTED
from corpus.formats.extraction import MAX_TEXT_BYTES
from meda_core.errors import UserError, require

Element = etree._Element


class Package:
    """Reads parts by name, in any letter case, and at most `MAX_TEXT_BYTES` of them in all."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {_key(part.filename): part for part in self._zip.infolist()}
        # Some tools write names in UTF-8 without saying so.
        for part in self._zip.infolist():
            if not part.flag_bits & 0x800:
                name = part.filename.encode("cp437").decode(errors="replace")
                self._parts.setdefault(_key(name), part)
        self._bytes_left = MAX_TEXT_BYTES

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._parts

    def read(self, name: str) -> bytes:
        require(name in self, BROKEN)
        part = self._parts[_key(name)]
        require(not part.flag_bits & 1, ENCRYPTED)
        self._bytes_left -= part.file_size
        require(self._bytes_left >= 0, f"unpacks to over {MAX_TEXT_BYTES >> 20} MiB. Split it.")
        try:
            with self._zip.open(part) as stream:
                return stream.read(part.file_size)
        except zipfile.BadZipFile as error:
            raise UserError(BROKEN) from error

    def xml(self, name: str, *, recover: bool = False) -> Element:
        """A part's root. `recover` puts up with slips in the markup, and may lose what follows."""
        parser = etree.XMLParser(
            resolve_entities=False, remove_comments=True, remove_pis=True, recover=recover
        )
        try:
            root = etree.fromstring(self.read(name), parser)
        except etree.XMLSyntaxError as error:
            raise UserError(BROKEN) from error
        require(root is not None, BROKEN)
        return root


def resolve(base: str, reference: str) -> str:
    """The name of the part that the part `base` refers to."""
    path = posixpath.join(posixpath.dirname(base), unquote(reference.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lower()
