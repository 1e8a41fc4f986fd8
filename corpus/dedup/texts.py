"""Dedup of texts that are in memory."""

from collections.abc import Sequence

import numpy as np

from corpus.dedup.minhash import fingerprints
from corpus.dedup.survivors import Indices, choose_survivors


def survivors_of(texts: Sequence[str], similarity: float) -> Indices:
    """For texts in order of rank, the index of each one's survivor. A survivor has its own."""
    if not texts:
        return np.empty(0, np.int64)

    def fetch(wanted: Indices) -> list[str]:
        return [texts[index] for index in wanted.tolist()]

    return choose_survivors(fingerprints(texts), np.ones(len(texts), bool), fetch, similarity)[1]
