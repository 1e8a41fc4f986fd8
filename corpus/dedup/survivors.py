"""Choosing the paragraphs that survive.

Paragraphs are taken in order of rank. One that is similar enough to an earlier survivor is its
duplicate; any other survives. So a duplicate is always close to its own survivor, and a chain of
small changes never joins unlike texts.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corpus.dedup.arrays import Hashes, Indices, distinct, is_first
from corpus.dedup.buckets import Buckets
from corpus.dedup.comparison import Comparison

UNKNOWN = -1
WORK_PER_STEP = 6_000_000
"""The pairs plus the words that are held in memory at a time."""

FetchTexts = Callable[[Indices], list[str]]


def choose_survivors(
    fingerprints: NDArray[np.void],
    word_counts: Indices,
    known: Indices,
    fetch_texts: FetchTexts,
    similarity: float,
    advance: Callable[[int], None] = lambda paragraphs: None,
) -> Indices:
    """The index of each paragraph's survivor, for arrays in order of rank. A survivor has its own.

    `known` is the result from before the paragraphs that it marks `UNKNOWN` were added. Only what
    those can affect is compared again, and the result is that of starting afresh.
    """
    own = np.arange(len(known))
    original = _first_copies(fingerprints["digest"])
    buckets = Buckets(fingerprints["bands"], np.flatnonzero(original == own))
    pending = (known == UNKNOWN) & (original == own)
    survivor = np.where(known == UNKNOWN, own, original[known])
    pending |= buckets.followers(pending)
    is_afresh, reached = bool(np.all(known == UNKNOWN)), 0
    while pending.any():
        survived = survivor == own
        survivor[pending] = own[pending]
        for later, earlier in buckets.pairs(pending, word_counts, WORK_PER_STEP):
            _judge(later, earlier, survivor, fetch_texts, similarity)
            advance(max(int(later[-1]) - reached, 0))
            reached = max(int(later[-1]), reached)
        if is_afresh:
            break
        pending = buckets.followers(survived != (survivor == own))
    return survivor[original]


def _first_copies(digests: Hashes) -> Indices:
    """For each paragraph, the first one with the same text."""
    order = np.argsort(digests)
    opens = is_first(digests[order])
    result = np.empty(len(order), np.int64)
    result[order] = np.minimum.reduceat(order, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    return result


def _judge(
    later: Indices, earlier: Indices, survivor: Indices, fetch_texts: FetchTexts, similarity: float
) -> None:
    """Point each later paragraph to the first survivor that it may merge with."""
    is_open = survivor[earlier] == earlier
    later, earlier = later[is_open], earlier[is_open]
    if not len(later):
        return
    involved = distinct(np.concatenate([later, earlier]))
    comparison, rows = Comparison(fetch_texts(involved)), np.empty_like(survivor)
    rows[involved] = np.arange(len(involved))
    is_waiting = np.zeros(len(survivor), bool)
    is_waiting[later] = True
    # Certain survivors go first, so that many variants of one text are not compared in all pairs.
    for turn in (~is_waiting[earlier], is_waiting[earlier]):
        turn &= (survivor[earlier] == earlier) & (earlier < survivor[later])
        first, second = later[turn], earlier[turn]
        merges = comparison.may_merge(rows[first], rows[second], similarity)
        for duplicate, rival in zip(first[merges].tolist(), second[merges].tolist(), strict=True):
            if survivor[rival] == rival < survivor[duplicate]:
                survivor[duplicate] = rival
