"""Which earlier paragraphs each one is compared with: those that share a band key with it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from corpus.dedup.arrays import Flags, Indices, distinct, is_first, ranges, slices

RIVALS_PER_BAND = 32
"""Only the first with a key are compared with, so that a template that is filled in thousands of
times does not cost quadratic time."""

_LOW_HALF = 2**32 - 1


class Buckets:
    """For every shared key of every paragraph, a window on a list of earlier paragraphs."""

    def __init__(self, bands: NDArray[np.uint32], chosen: Indices) -> None:
        members, windows, size = [], [], 0
        for keys in bands.T:
            # One sort groups by key and leaves each group in order of rank.
            packed = np.sort(keys[chosen].astype(np.int64) << 32 | chosen)
            opens = is_first(packed >> 32)
            is_shared = ~(opens & np.roll(opens, -1))
            indices, opens = (packed[is_shared] & _LOW_HALF).astype(np.int32), opens[is_shared]
            places = np.flatnonzero(~opens)
            starts = np.flatnonzero(opens)[np.cumsum(opens)[places] - 1]
            counts = np.minimum(places - starts, RIVALS_PER_BAND)
            windows.append(np.array([indices[places], size + starts, counts], np.int32))
            members.append(indices)
            size += len(indices)
        self._members = np.concatenate(members)
        self._owners, self._starts, self._counts = np.concatenate(windows, axis=1)

    def followers(self, chosen: Flags) -> Flags:
        """The paragraphs that are compared with one of the chosen."""
        seen = np.zeros(len(self._members) + 1, np.int32)
        np.cumsum(chosen[self._members], out=seen[1:])
        followers = np.zeros_like(chosen)
        followers[self._owners[seen[self._starts + self._counts] > seen[self._starts]]] = True
        return followers

    def pairs(self, chosen: Flags, sizes: Indices, limit: int) -> Iterator[tuple[Indices, Indices]]:
        """The chosen paragraphs and their rivals, as (later, earlier) in ascending order.

        They come in parts whose pairs and sizes add up to about `limit`.
        """
        windows = np.flatnonzero(chosen[self._owners])
        windows = np.sort(self._owners[windows].astype(np.int64) << 32 | windows)
        cuts = np.flatnonzero(is_first(windows >> 32))
        windows &= _LOW_HALF
        pair_counts = np.add.reduceat(self._counts[windows], cuts)
        cuts = np.append(cuts, len(windows))
        for part in slices(pair_counts + sizes[self._owners[windows[cuts[:-1]]]], limit):
            own = windows[cuts[part.start] : cuts[part.stop]]
            later = np.repeat(self._owners[own].astype(np.int64), self._counts[own])
            earlier = self._members[ranges(self._starts[own], self._counts[own])]
            pairs = distinct(later << 32 | earlier)
            yield pairs >> 32, pairs & _LOW_HALF
