"""Steps on arrays of hashes and indices that NumPy has no fast call for."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Integer = TypeVar("Integer", bound=np.integer[Any])


def mix(values: Hashes) -> Hashes:
    """Scramble 64 bits, so that sums of the results collide no more often than chance."""
    values = (values ^ (values >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return values ^ (values >> np.uint64(32))


def starts_of(counts: NDArray[Integer]) -> Indices:
    """Where runs of these lengths begin when they lie end to end."""
    starts: Indices = np.cumsum(counts, dtype=np.int64) - counts
    return starts


def ranges(starts: NDArray[Any], counts: NDArray[Any]) -> Indices:
    """`range(start, start + count)` for each pair, end to end."""
    places: Indices = np.repeat(starts - starts_of(counts), counts)
    places += np.arange(len(places))
    return places


def is_first(ordered: NDArray[Integer]) -> Flags:
    """Which values differ from the one before."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def distinct(values: NDArray[Integer]) -> NDArray[Integer]:
    """`np.unique`, whose hash table is many times slower than sorting."""
    ordered = np.sort(values)
    return ordered[is_first(ordered)]


def slices(weights: NDArray[Any], limit: int) -> Iterator[slice]:
    """Consecutive parts that weigh at most `limit` beside their last item."""
    cuts = np.flatnonzero(is_first(starts_of(weights) // limit)).tolist()
    return (slice(start, stop) for start, stop in pairwise([*cuts, len(weights)]))
