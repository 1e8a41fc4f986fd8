"""MinHash fingerprints, a batch of paragraphs at a time."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from corpus.dedup.arrays import Hashes, Indices, ranges, starts_of
from corpus.dedup.words import Words

BANDS = 12
BAND_ROWS = 5
# Two paragraphs share a band with probability 1 - (1 - s^5)^12 at similarity s:
# 0.991 at 0.8, 0.99998 at 0.9, 0.89 at 0.7 and 0.32 at 0.5.

FINGERPRINT = np.dtype([("digest", "<u8"), ("bands", "<u4", BANDS)])
"""What is stored for a paragraph: a hash of its exact text, and its band keys."""

Shingles = NDArray[np.uint32]

_WORD_FACTORS = np.array([0xD6E8FEB86659FD93, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_PIECE_SHINGLES = 64


def fingerprints(words: Words) -> NDArray[np.void]:
    """Paragraphs whose guards differ get unrelated band keys, so they seldom even meet."""
    signature = signatures(*shingles(words.hashes, words.counts))
    keys = words.guards().astype(np.uint32)
    for rows in signature.reshape(BAND_ROWS, BANDS, len(keys)):
        keys = _finalise(keys + rows)
    result = np.empty(len(words.counts), FINGERPRINT)
    result["digest"], result["bands"] = words.digests, keys.T
    return result


def shingles(hashes: Hashes, counts: Indices) -> tuple[Shingles, Indices]:
    """The hashes of all word 3-grams end to end, and how many belong to each paragraph."""
    first, second, third = _WORD_FACTORS
    sums = hashes[:-2] * first + hashes[1:-1] * second + hashes[2:] * third
    sums >>= np.uint64(32)
    inside = np.ones(len(hashes), bool)
    for back in (1, 2):
        inside[np.cumsum(counts)[counts >= back] - back] = False
    return sums.astype(np.uint32)[inside[:-2]], np.maximum(counts - 2, 0)


def signatures(values: Shingles, counts: Indices) -> NDArray[np.uint32]:
    """A column for each paragraph, with what `datasketch.MinHash` gives for its shingles.

    Paragraphs are cut into pieces and lined up longest first. Each step then takes the next
    shingle of every piece that has one, through all permutations at once.
    """
    piece_counts = np.maximum(-(-counts // _PIECE_SHINGLES), 1)
    owners = np.repeat(np.arange(len(counts)), piece_counts)
    skipped = ranges(np.zeros_like(counts), piece_counts) * _PIECE_SHINGLES
    lengths = np.minimum(counts[owners] - skipped, _PIECE_SHINGLES)
    order = np.argsort(-lengths)
    starts = (starts_of(counts)[owners] + skipped)[order]

    widths = len(order) - np.cumsum(np.bincount(lengths))[:-1]
    values, (factors, offsets) = _finalise(values), _permutations()
    least = np.full((len(factors), len(order)), 2**32 - 1, np.uint32)
    scratch = np.empty_like(least)
    with np.errstate():
        np.setbufsize(128)  # Rows shorter than the buffer are copied to it, at thrice the cost.
        for step, width in enumerate(widths.tolist()):
            permuted = np.multiply(factors, values[starts[:width] + step], out=scratch[:, :width])
            permuted += offsets
            np.minimum(least[:, :width], permuted, out=least[:, :width])

    columns = np.argsort(order)
    result: NDArray[np.uint32] = least.take(columns[skipped == 0], axis=1)
    np.minimum.at(result.T, owners[skipped > 0], least.T[columns[skipped > 0]])
    return result


def _finalise(values: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """MurmurHash3's last step, which datasketch applies to every hash."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        values = (values ^ (values >> np.uint32(shift))) * np.uint32(factor)
    return values ^ (values >> np.uint32(16))


@cache
def _permutations() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """As datasketch draws them for `affine32` and seed 1. It is too slow to import for this."""
    draw, shape = np.random.RandomState(1), (BANDS * BAND_ROWS, 1)
    factors = draw.randint(0, 2**31, shape, np.uint32) * np.uint32(2) + np.uint32(1)
    return factors, draw.randint(0, 2**32, shape, np.uint32)
