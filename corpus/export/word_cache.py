"""Tokenising each distinct word once."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from meda_core.batching import batches
from meda_core.spacing import add_spacing
from meda_core.tokenizer import TextEncoder

MAX_WORDS = 2_000_000
"""About 300 MB. Past this the cache starts afresh."""
WORDS_PER_GROUP = 100
_DIVIDER = " ~"
_FIRST = "\n"
"""Marks a paragraph's first word, which has no space before it. No paragraph holds one."""


class NumberedWords(NamedTuple):
    distinct: list[str]
    numbers: NDArray[np.int32]
    """The words of all paragraphs end to end, as places in `distinct`."""
    counts: NDArray[np.int32]
    """Words in each paragraph."""


def number_words(paragraphs: Sequence[str], split: bool = True) -> NumberedWords:
    """For normalised paragraphs. Without `split`, each counts as one word."""
    # `pa.array` and `to_numpy` would import pandas if it is installed, which is slow.
    encoded = [(_FIRST + text).encode() for text in paragraphs]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    texts = pa.LargeStringArray.from_buffers(
        len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )
    words = pc.split_pattern(texts, " ", max_splits=None if split else 0)
    numbered = words.flatten().dictionary_encode()
    counts = np.diff(np.from_dlpack(words.offsets))
    numbers = np.from_dlpack(numbered.indices).astype(np.int32, copy=False)
    return NumberedWords(numbered.dictionary.to_pylist(), numbers, counts)


class WordCache:
    def __init__(self, encoder: TextEncoder, *, spacing: bool = False) -> None:
        self._encoder, self._spacing = encoder, spacing
        self.splits = encoder.splits_at_spaces()
        """Whether this tokenizer allows paragraphs to be split into words."""
        self._ids: dict[str, bytes] = {}
        (self._divider_ids,) = encoder.encode([_DIVIDER])

    def encode(self, words: NumberedWords) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The ids of all paragraphs end to end, and how many each has."""
        if len(self._ids) > MAX_WORDS or not self.splits:
            self._ids.clear()
        self._learn(list(filterfalse(self._ids.__contains__, words.distinct)))
        packed = list(map(self._ids.__getitem__, words.distinct))
        table = np.frombuffer(b"".join(packed), np.uint32)
        sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // table.itemsize
        lengths = sizes[words.numbers]
        ends = np.cumsum(lengths)
        places = np.repeat(np.cumsum(sizes)[words.numbers] - ends, lengths)
        places += np.arange(len(places))
        return table[places], np.diff(ends[np.cumsum(words.counts) - 1], prepend=0)

    def _learn(self, words: list[str]) -> None:
        """A call costs the tokenizer more than a word does, so words go in groups."""
        alone = {word: word[1:] for word in words if word[:1] == _FIRST}
        inner = list(filterfalse(alone.__contains__, words))
        groups = [inner[at : at + WORDS_PER_GROUP] for at in range(0, len(inner), WORDS_PER_GROUP)]
        texts = [f" {f'{_DIVIDER} '.join(group)}{_DIVIDER}" for group in groups]
        for group, ids in zip(groups, self._encode(texts), strict=True):
            if not self._divide(group, ids):
                alone |= {word: f" {word}" for word in group}
        for word, ids in zip(alone, self._encode(list(alone.values())), strict=True):
            self._ids[word] = array("I", ids).tobytes()

    def _divide(self, group: list[str], ids: list[int]) -> bool:
        """Store each word's ids, unless one of them could be taken for a divider."""
        if not self._divider_ids or ids.count(last := self._divider_ids[-1]) != len(group):
            return False
        packed, start = array("I", ids), 0
        for word in group:
            end = ids.index(last, start) + 1
            self._ids[word] = packed[start : end - len(self._divider_ids)].tobytes()
            start = end
        return True

    def _encode(self, texts: list[str]) -> Iterator[list[int]]:
        for batch in batches(map(add_spacing, texts) if self._spacing else texts, 500_000, len):
            yield from self._encoder.encode(batch)
