"""The settings of `meda embed`. Free of NumPy, so the command line can show them."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from meda_core.errors import require

CANDIDATES = 300_000
"""Neighbours and analogies are sought among this many of the most frequent words, as in gensim."""


class Architecture(StrEnum):
    CBOW = "cbow"
    SKIPGRAM = "skipgram"


class Kind(StrEnum):
    """What a test file asks of the vectors."""

    SIMILARITY = "similarity"
    ANALOGY = "analogy"
    ABBREVIATION = "abbreviation"
    OUTLIER = "outlier"


_RANGES = {
    "dimensions": (1, 4096),
    "epochs": (1, 10_000),
    "window": (1, 1000),
    "negatives": (1, 1000),
    "min_ngram": (1, 100),
    "max_ngram": (0, 100),
    "min_count": (1, 10**9),
    "learning_rate": (1e-6, 0.25),  # At twice this, CBOW diverges.
    "subsample": (1e-9, 1),
    "buckets": (1, 10**8),
    "seed": (0, 2**32 - 1),
    "threads": (1, 1024),
}


@dataclass(frozen=True, kw_only=True, slots=True)
class EmbedSettings:
    """The defaults are those of the paper's section 2.3, then Grave et al.'s, then fastText's."""

    dimensions: int = 300
    epochs: int = 10
    window: int = 5
    """The most words on each side that count as context."""
    negatives: int = 10
    architecture: Architecture = Architecture.CBOW
    min_ngram: int = 5
    max_ngram: int = 5
    """The length in characters of the longest piece of a word. 0: whole words only."""
    min_count: int = 5
    """A rarer word is left out of training, and gets its vector from its n-grams."""
    learning_rate: float = 0.05
    """At the start. It falls linearly to 0."""
    subsample: float = 1e-4
    """Words with more than about this share of the text are thinned out. 1: none are."""
    buckets: int | None = None
    """The rows that n-grams are hashed into. Default: suited to the vocabulary."""
    lowercase: bool = False
    """The paper names no change of letter case, and Grave et al.'s vectors keep it."""
    seed: int = 42
    threads: int | None = None
    """Default: one for each core. Only with one thread do two runs give the same numbers."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            require(value is None or low <= value <= high, f"{name} must be from {low} to {high}.")
        require(
            self.max_ngram == 0 or self.min_ngram <= self.max_ngram,
            f"min_ngram is {self.min_ngram}, which is above max_ngram. Set both.",
        )

    def recipe(self) -> dict[str, Any]:
        """The settings that decide the result."""
        return {name: v for name, v in dataclasses.asdict(self).items() if name != "threads"}
