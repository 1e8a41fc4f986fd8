"""Choosing the paragraphs that survive.

Paragraphs are taken in order of rank. One that is similar enough to an earlier survivor is its
duplicate; any other survives. So a duplicate is always close to its own survivor, and a chain of
small changes never joins unlike texts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from corpus.dedup.minhash import BANDS, shingles
from corpus.dedup.words import read_words
from meda_core.batching import batches

Indices = NDArray[np.int64]

TEXTS_PER_FETCH = 5_000
SURVIVORS_PER_BAND = 100
"""How many survivors with one band key are compared with, so that a template that is filled in
thousands of times does not cost quadratic time."""


def choose_survivors(
    fingerprints: NDArray[np.void],
    is_new: NDArray[np.bool_],
    fetch_texts: Callable[[Indices], list[str]],
    similarity: float,
) -> tuple[Indices, Indices]:
    """The paragraphs whose verdict a new one can affect, and the survivor of each.

    The arrays are in order of rank, and the results index them. A survivor is its own survivor.
    """
    _, first, inverse = np.unique(fingerprints["digest"], return_index=True, return_inverse=True)
    original = first[inverse]
    first.sort()
    group = np.empty(len(fingerprints), np.int64)
    group[first] = _candidate_groups(fingerprints["bands"], first)
    contested = np.bincount(group[first]) > 1
    group = group[original]
    affected = np.isin(group, group[is_new])

    to_verify = first[affected[first] & contested[group[first]]]
    to_verify = to_verify[np.argsort(group[to_verify], kind="stable")]
    groups = np.split(to_verify, np.flatnonzero(np.diff(group[to_verify])) + 1)
    survivor = np.arange(len(fingerprints))
    for batch in batches(groups, TEXTS_PER_FETCH, len):
        members = _members(np.concatenate(batch), fingerprints, fetch_texts)
        for duplicate, its_survivor in _verify(members, similarity):
            survivor[duplicate] = its_survivor
    return np.flatnonzero(affected), survivor[original[affected]]


def _candidate_groups(bands: NDArray[np.uint32], chosen: Indices) -> Indices:
    """Numbers that are equal for the `chosen` paragraphs that shared band keys connect."""
    pairs = []
    for band in range(BANDS):
        keys = bands[chosen, band]
        order = np.argsort(keys)
        same = np.flatnonzero(np.diff(keys[order]) == 0)
        pairs.append(np.stack([order[same], order[same + 1]]))
    left, right = np.concatenate(pairs, axis=1)
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(len(chosen), len(chosen)))
    labels: Indices = connected_components(graph, directed=False)[1]
    return labels


_Member = tuple[int, list[tuple[int, int, int]], set[int]]
"""A paragraph's index, its (band, key, guard) buckets and its shingles."""


def _members(
    indices: Indices, fingerprints: NDArray[np.void], fetch_texts: Callable[[Indices], list[str]]
) -> Iterator[_Member]:
    for start in range(0, len(indices), TEXTS_PER_FETCH):
        part = indices[start : start + TEXTS_PER_FETCH]
        words = read_words(fetch_texts(part))
        hashes, counts = shingles(words)
        for index, keys, guard, own in zip(
            part.tolist(),
            fingerprints["bands"][part].tolist(),
            words.guards.tolist(),
            np.split(hashes, np.cumsum(counts)[:-1]),
            strict=True,
        ):
            yield index, [(band, key, guard) for band, key in enumerate(keys)], set(own.tolist())


def _verify(members: Iterable[_Member], similarity: float) -> Iterator[tuple[int, int]]:
    """Pairs of a duplicate and its survivor, by exact Jaccard similarity and equal guards."""
    buckets: defaultdict[tuple[int, int, int], list[int]] = defaultdict(list)
    survivors: dict[int, set[int]] = {}
    for index, keys, own in members:
        for rival in sorted({rival for key in keys for rival in buckets.get(key, ())}):
            shared = len(own & survivors[rival])
            if shared and shared / (len(own) + len(survivors[rival]) - shared) >= similarity:
                yield index, rival
                break
        else:
            survivors[index] = own
            for key in keys:
                if len(buckets[key]) < SURVIVORS_PER_BAND:
                    buckets[key].append(index)
