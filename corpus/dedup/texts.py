"""Dedup of texts that are in memory."""

from collections.abc import Sequence

import numpy as np

from corpus.dedup.arrays import Indices
from corpus.dedup.minhash import FINGERPRINT, fingerprints
from corpus.dedup.survivors import UNKNOWN, choose_survivors
from corpus.dedup.words import read_batches


def survivors_of(texts: Sequence[str], similarity: float) -> Indices:
    """For texts in order of rank, the index of each one's survivor. A survivor has its own."""
    if not texts:
        return np.empty(0, np.int64)
    parts = [(fingerprints(words).tobytes(), words.counts) for words in read_batches(texts)]
    prints = np.frombuffer(b"".join(data for data, _ in parts), FINGERPRINT)
    counts = np.concatenate([counts for _, counts in parts])

    def fetch(wanted: Indices) -> list[str]:
        return [texts[index] for index in wanted.tolist()]

    return choose_survivors(prints, counts, np.full(len(texts), UNKNOWN), fetch, similarity)
