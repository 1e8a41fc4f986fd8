"""Members of ZIP files, as real archivers write them. Errors read on from a name."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from meda_core.errors import UserError, require

ENCRYPTED = "is encrypted. Save a copy without a password."
BROKEN = "is broken or cut short. Download or save it again."
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise UserError(BROKEN) from error


def member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and Danish Windows its DOS code page, which has ø."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG and name == member.orig_filename:
        try:
            name = name.encode("cp437").decode()
        except UnicodeDecodeError:
            name = name.encode("cp437").decode("cp850")
    return name.replace("\\", "/")


@contextmanager
def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    require(not member.flag_bits & _ENCRYPTED_FLAG, ENCRYPTED)
    # `zipfile` lacks Deflate64, and unpacks a block of bzip2 or LZMA whole, whatever its size.
    require(
        member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED),
        "is packed by another method than Deflate. Unpack it yourself.",
    )
    require(member.header_offset >= 0, BROKEN)
    try:
        with archive.open(member) as stream:
            yield stream
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise UserError(BROKEN) from error
