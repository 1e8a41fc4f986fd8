"""fastText's `.bin` format: settings, the words, the table of input rows and the output layer."""

import mmap
import re
import struct
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from meda_core.errors import require
from training.embed.settings import Architecture, EmbedSettings
from training.embed.subwords import Subwords

MAGIC = struct.pack("<i", 793712314)
_HEADER = struct.Struct("<4s13id3i2q")
_MATRIX = struct.Struct("<?2q")
"""Whether it is quantised, its rows and its columns."""
_ENTRY = re.compile(rb"([^\0]*)\0.{8}[\0\1]|.+", re.DOTALL)
"""A word, its count and its kind, or else all that is left."""
_VERSION = 12
_NEGATIVE_SAMPLING = 2
_MODELS = {Architecture.CBOW: 1, Architecture.SKIPGRAM: 2}
_SUPERVISED = 3


class Header(NamedTuple):
    magic: bytes
    version: int
    dimensions: int
    window: int
    epochs: int
    min_count: int
    negatives: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    min_ngram: int
    max_ngram: int
    rate_update_words: int
    subsample: float
    entries: int
    words: int
    labels: int
    tokens: int
    pruned_rows: int


class BinFile:
    """Memory-mapped: only the rows that are asked for are read."""

    def __init__(self, path: Path) -> None:
        self._damaged = damaged = (
            f"{path} is cut short, damaged or quantised. Copy or download the whole .bin again."
        )
        require(path.stat().st_size > _HEADER.size, damaged)
        with path.open("rb") as stream:
            self._data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        header = Header(*_HEADER.unpack_from(self._data))
        require(header.version <= _VERSION, f"{path} is from a newer fastText. Give its .vec.")
        self.dimensions, self._entries = header.dimensions, header.entries
        supervised = header.model == _SUPERVISED
        # As in fastText, a classifier of format 11 has no n-grams whatever its header says.
        longest = 0 if supervised and header.version == 11 else header.max_ngram
        self._subwords = Subwords(header.words, header.buckets, header.min_ngram, longest)
        require(min(header.dimensions - 1, header.words - 1, header.buckets) >= 0, damaged)

        # Found from the end, so that a file that is cut short shows at once.
        rows, row_bytes = header.words + header.buckets, 4 * header.dimensions
        outputs = max(header.labels if supervised else header.words, 0)
        self._words_end = len(self._data) - (rows + outputs) * row_bytes - 2 * _MATRIX.size
        require(
            self._words_end > _HEADER.size
            and _MATRIX.unpack_from(self._data, self._words_end) == (False, rows, self.dimensions),
            damaged,
        )
        # Kept as bytes, because NumPy copies a whole table of floats that is not aligned.
        start = self._words_end + _MATRIX.size
        self._table = np.ndarray((rows, row_bytes), np.uint8, self._data, start)

    @cached_property
    def words(self) -> list[str]:
        entries = _ENTRY.findall(self._data, _HEADER.size, self._words_end)
        require(len(entries) == self._entries > 0 and entries[-1], self._damaged)
        joined = b"\0".join(entries[: self._subwords.known_words])
        return joined.decode(errors="replace").split("\0")

    @property
    def has_subwords(self) -> bool:
        return self._subwords.buckets > 0 and self._subwords.longest > 0

    def vectors(self, words: Sequence[str], places: NDArray[np.intp]) -> NDArray[np.float32]:
        owners, rows = self._subwords.rows(words, places)
        rows, columns = np.unique(rows, return_inverse=True)
        shares = (1 / np.bincount(owners)[owners]).astype(np.float32)
        means = csr_array((shares, (owners, columns)), (len(words), len(rows)))
        found = np.asarray(means @ self._table[rows].view(np.float32))
        require(np.isfinite(found).all(), self._damaged)
        return found


def write_bin(
    path: Path,
    settings: EmbedSettings,
    counts: Mapping[str, int],
    tokens: int,
    inputs: NDArray[np.float32],
    outputs: NDArray[np.float32],
) -> None:
    header = Header(
        magic=MAGIC,
        version=_VERSION,
        dimensions=settings.dimensions,
        window=settings.window,
        epochs=settings.epochs,
        min_count=settings.min_count,
        negatives=settings.negatives,
        word_ngrams=1,
        loss=_NEGATIVE_SAMPLING,
        model=_MODELS[settings.architecture],
        buckets=len(inputs) - len(counts),
        min_ngram=settings.min_ngram,
        max_ngram=settings.max_ngram,
        rate_update_words=100,
        subsample=settings.subsample,
        entries=len(counts),
        words=len(counts),
        labels=0,
        tokens=tokens,
        pruned_rows=-1,
    )
    with path.open("wb") as stream:
        stream.write(_HEADER.pack(*header))
        stream.writelines(word.encode() + struct.pack("<xqx", n) for word, n in counts.items())
        for table in (inputs, outputs):
            stream.write(_MATRIX.pack(False, *table.shape))
            stream.write(table.data)
