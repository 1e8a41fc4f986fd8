"""Users' text files, gzipped or not: whole, or a line at a time."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from meda_core.decoding import UTF16_MARKS, decode, encoding_of, undecodable
from meda_core.errors import UserError, require

MAX_BYTES = 256 * 2**20
"""The limit, after decompression, on a text that is read whole and on one line of any other."""
BLOCK_BYTES = 2 * 2**20


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format: in lower case, and before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_text(path: Path) -> str:
    with _open(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    require(len(data) <= MAX_BYTES, f"{path} is over {MAX_BYTES >> 20} MiB. Split it.")
    return decode(data, path)


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a file of any size, each with its own line ending."""
    for block in _blocks(path):
        text = block if isinstance(block, str) else decode(block, path)
        yield from io.StringIO(text, newline="")


def saved_as(path: Path) -> str:
    """The encoding of the start of a file. UTF-8 with a byte order mark is `utf_8_sig`."""
    block = next(_blocks(path), b"")
    return "utf_16" if isinstance(block, str) else encoding_of(block, path)


def _blocks(path: Path) -> Iterator[bytes | str]:
    """Runs of whole lines. UTF-16 comes as text, since a line's end is no single byte in it."""
    with _open(path) as stream:
        source: IO[Any] = stream
        if stream.peek(2).startswith(UTF16_MARKS):
            source = io.TextIOWrapper(stream, "utf_16", newline="")
        while block := source.read(BLOCK_BYTES) + source.readline(MAX_BYTES):
            require(
                len(block) < BLOCK_BYTES + MAX_BYTES,
                f"{path} has a line of over {MAX_BYTES >> 20} MiB. Split it.",
            )
            yield block


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a whole gzip file. Copy or compress it again.") from error
    except UnicodeDecodeError:
        raise undecodable(path) from None
