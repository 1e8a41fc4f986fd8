"""The `.vec` format: a line for each word and its numbers, after an optional line of sizes."""

import gzip
import mmap
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from meda_core.batching import batches
from meda_core.errors import UserError, require
from meda_core.progress import progress

GZIP_MAGIC = b"\x1f\x8b"
_SIZES = re.compile(rb"(\d{1,18})[ \t]+(\d{1,18})\s*\n")
_WORD = re.compile(rb"\s*(\S+)")
_MAX_LINE = 2**20
_MAX_GROWTH = 20
"""Gzip shrinks real vectors to about a third."""
_BOM = b"\xef\xbb\xbf"


class VecFile:
    """Holds the words and where their lines are. Numbers are read when they are asked for."""

    has_subwords = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._data = data = _mapped(path)
        require(len(data) < _MAX_LINE or b"\n" in data[:_MAX_LINE], _foreign(path))
        start = len(_BOM) * (data[: len(_BOM)] == _BOM)
        if sizes := _SIZES.match(data, start):
            start = sizes.end()
        self.words: list[str] = []
        self._spans: list[tuple[int, int]] = []
        while word := _WORD.match(data, start):
            start = data.find(b"\n", word.end()) + 1 or len(data)
            self.words.append(word[1].decode(errors="replace"))
            self._spans.append((word.end(), start))
            if len(self.words) == 1:
                self.dimensions = int(sizes[2]) if sizes else len(data[word.end() : start].split())
                require(self.dimensions and self._parse(0) is not None, _foreign(path))
        require(self.words, _foreign(path))
        require(
            not sizes or int(sizes[1]) == len(self.words),
            f"{path} has {len(self.words):,} words, which is not what its first line says. "
            "Copy it again, or remove that line if you shortened the file.",
        )
        # fastText lets a few broken words through, so only many show another encoding.
        broken = sum("\ufffd" in word for word in self.words)
        require(broken <= len(self.words) / 100, f"{path} is not UTF-8 text. Save it as UTF-8.")
        self._vector(len(self.words) - 1)  # A file that is cut short ends in half a line.
        require(2 * self.dimensions * len(self.words) <= len(data), _foreign(path))

    def vectors(self, words: Sequence[str], places: NDArray[np.intp]) -> NDArray[np.float32]:
        found = np.zeros((len(words), self.dimensions), np.float32)
        for row in np.flatnonzero(places >= 0):
            found[row] = self._vector(places[row])
        return found

    def _vector(self, place: int) -> NDArray[np.float32]:
        if (vector := self._parse(place)) is None:
            raise UserError(
                f"{self._path}: word number {place + 1:,} is not followed by {self.dimensions} "
                "numbers. The file is cut short or damaged: copy it again."
            )
        return vector

    def _parse(self, place: int) -> NDArray[np.float32] | None:
        line = self._data[slice(*self._spans[place])]
        try:
            with np.errstate(over="ignore"):
                vector = np.array(line.split(None, self.dimensions), np.float32)
        except ValueError:
            return None
        return vector if len(vector) == self.dimensions and np.isfinite(vector).all() else None


def write_vec(
    path: Path, words: Sequence[str], lookup: Callable[[Sequence[str]], NDArray[np.float32]]
) -> None:
    import msgspec  # Only here, so that a GPU host without it can still read vectors.

    with path.open("wb") as stream, progress("Writing words", len(words)) as meter:
        stream.write(b"%d %d\n" % (len(words), lookup([]).shape[1]))
        for batch in batches(words, 1024):
            rows = lookup(batch).astype(np.float64).round(6).tolist()
            for word, row in zip(batch, rows, strict=True):
                # The JSON encoder prints numbers many times faster than Python's formatting.
                numbers = msgspec.json.encode(row)[1:-1].replace(b",", b" ")
                stream.write(b"%s %s\n" % (word.encode(), numbers))
            meter.advance(len(batch))


def _foreign(path: Path) -> str:
    return (
        f"{path} does not hold word vectors. Give a folder from `meda embed train`, "
        "a fastText .bin, or a .vec with a word and its numbers on each line."
    )


def _mapped(path: Path) -> mmap.mmap:
    """A gzip file can only be read from its start, so it is unpacked once, to a temporary file."""
    with path.open("rb") as stream, tempfile.TemporaryFile() as unpacked:
        source: IO[bytes] = stream
        if stream.peek().startswith(GZIP_MAGIC):
            limit = max(_MAX_GROWTH * path.stat().st_size, 2**26)
            try:
                with progress(f"Unpacking {path.name}"), gzip.open(stream) as packed:
                    while unpacked.write(packed.read(2**20)):
                        require(
                            unpacked.tell() <= limit,
                            f"{path} unpacks to over {_MAX_GROWTH} times its size. "
                            "If it does hold word vectors, unpack it first, with gunzip.",
                        )
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise UserError(f"{path} is not a whole gzip file. Copy it again.") from error
            unpacked.flush()
            source = unpacked
        require(source.seek(0, os.SEEK_END), _foreign(path))
        return mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
