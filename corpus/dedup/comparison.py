"""The exact test of whether two paragraphs may merge."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from corpus.dedup.arrays import Flags, Hashes, Indices, is_first, slices
from corpus.dedup.minhash import shingles
from corpus.dedup.words import read_batches

SHINGLES_PER_STEP = 1_000_000
_COLUMNS = 2**31 - 1

_Rows = tuple[NDArray[np.int32], NDArray[np.uint8], Indices]
"""Distinct shingles, ascending in each paragraph; how often each occurs; how many each has."""


class Comparison:
    def __init__(self, texts: Sequence[str]) -> None:
        hashes, actual, neutral = [], [], []
        for words in read_batches(texts):
            hashes.append([words.guards(), *words.negation_contexts()])
            actual.append(_rows(words.hashes, words.counts))
            neutral.append(_rows(words.neutral_hashes(), words.counts))
        self._hashes = np.concatenate(hashes, axis=1)
        self._actual, self._neutral = _Bags(actual), _Bags(neutral)

    def may_merge(self, first: Indices, second: Indices, similarity: float) -> Flags:
        """Whether each pair has equal guards, enough Jaccard similarity and no reversal."""
        guards, before, after = self._hashes[:, first] == self._hashes[:, second]
        sizes = self._actual.sizes[first], self._actual.sizes[second]
        could = np.minimum(*sizes) / np.maximum(np.maximum(*sizes), 1) >= similarity
        # A negation has moved if the words on both sides of it differ.
        left = np.flatnonzero(could & guards & (before | after))
        shared, occurrences = self._actual.overlap(first[left], second[left])
        is_similar = shared / (sizes[0][left] + sizes[1][left] - shared) >= similarity
        left, occurrences = left[is_similar], occurrences[is_similar]
        # If they come closer when "over" and "under" count as one word, then one of them says
        # "over" where the other says "under".
        result = np.zeros(len(first), bool)
        result[left] = self._neutral.overlap(first[left], second[left])[1] <= occurrences
        return result


class _Bags:
    """Each paragraph's shingles as a row of a sparse matrix, which intersects rows in C."""

    def __init__(self, parts: Iterable[_Rows]) -> None:
        columns, repeats, self.sizes = map(np.concatenate, zip(*parts, strict=True))
        ends = np.append(0, np.cumsum(self.sizes)).astype(np.int32)
        self._matrix = csr_array((repeats, columns, ends), shape=(len(self.sizes), _COLUMNS))

    def overlap(self, first: Indices, second: Indices) -> tuple[Indices, Indices]:
        """For each pair, the shingles that are in both: distinct ones, and with their repeats."""
        shared, occurrences = np.zeros((2, len(first)), np.int64)
        for part in slices(self.sizes[first] + self.sizes[second], SHINGLES_PER_STEP):
            both = self._matrix[first[part]].minimum(self._matrix[second[part]])
            shared[part], occurrences[part] = np.diff(both.indptr), both.sum(axis=1)
        return shared, occurrences


def _rows(hashes: Hashes, word_counts: Indices) -> _Rows:
    values, counts = shingles(hashes, word_counts)
    bounds = np.arange(len(counts) + 1) << 32
    packed = np.sort(np.repeat(bounds[:-1], counts) | np.minimum(values >> 1, _COLUMNS - 1))
    firsts = np.flatnonzero(is_first(packed))
    repeats = np.minimum(np.diff(firsts, append=len(packed)), 255).astype(np.uint8)
    packed = packed[firsts]
    return packed.astype(np.int32), repeats, np.diff(np.searchsorted(packed, bounds))
