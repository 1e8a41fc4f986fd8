"""MinHash fingerprints, a batch of paragraphs at a time."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from corpus.dedup.words import Hashes, Words, mix, read_words

VERSION = 1
"""Raise this when a change here or in `words` alters fingerprints: stored ones are then redone."""

SHINGLE_WORDS = 3
BANDS = 12
BAND_ROWS = 5
# Two paragraphs share a band with probability 1 - (1 - s^5)^12 at similarity s:
# 0.991 at 0.8, 0.99998 at 0.9, 0.89 at 0.7 and 0.32 at 0.5.

FINGERPRINT = np.dtype([("words", "<u4"), ("digest", "<u8"), ("bands", "<u4", BANDS)])
"""What is stored for a paragraph: its length, a hash of its exact text, and its band keys."""


def fingerprints(texts: Sequence[str]) -> NDArray[np.void]:
    """Paragraphs whose guards differ get unrelated band keys, so they seldom even meet."""
    words = read_words(texts)
    rows = signatures(*shingles(words)).astype(np.uint64).reshape(len(texts), BANDS, BAND_ROWS)
    keys = words.guards[:, None]
    for row in range(BAND_ROWS):
        keys = mix(keys + rows[:, :, row])
    result = np.empty(len(texts), FINGERPRINT)
    result["words"] = words.counts
    result["digest"] = np.array([xxh3_64_intdigest(text.encode()) for text in texts], np.uint64)
    result["bands"] = keys.astype(np.uint32)
    return result


def shingles(words: Words) -> tuple[Hashes, NDArray[np.int64]]:
    """The hashes of all word 3-grams end to end, and how many belong to each paragraph."""
    counts = np.maximum(words.counts - SHINGLE_WORDS + 1, 0)
    skipped = np.cumsum(words.counts - counts) - (words.counts - counts)
    starts = np.arange(counts.sum()) + np.repeat(skipped, counts)
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(SHINGLE_WORDS):
        hashes = mix(hashes + words.hashes[starts + offset])
    return hashes, counts


def signatures(hashes: Hashes, counts: NDArray[np.int64]) -> NDArray[np.uint32]:
    """For each paragraph, what `datasketch.MinHash` gives for the low 32 bits of its shingles."""
    values = hashes.astype(np.uint32)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):  # MurmurHash3's finaliser
        values = (values ^ (values >> np.uint32(shift))) * np.uint32(factor)
    filled = counts > 0
    starts = (np.cumsum(counts) - counts)[filled]
    result = np.full((BANDS * BAND_ROWS, len(counts)), 2**32 - 1, np.uint32)
    for row, (factor, offset) in zip(result, _permutations().T, strict=True):
        row[filled] = np.minimum.reduceat(values * factor + offset, starts)
    return result.T


@cache
def _permutations() -> NDArray[np.uint32]:
    from datasketch import MinHash

    return np.asarray(MinHash(BANDS * BAND_ROWS, seed=1, scheme="affine32").permutations, np.uint32)
