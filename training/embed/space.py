"""Terms as directions, and the words that lie nearest to them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from meda_core.normal_form import normalise
from training.embed.settings import CANDIDATES
from training.embed.vectors import Vectors, words_of


def unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scales each row to length 1 in place. A row of zeros stays so, and its cosines are 0."""
    lengths = np.sqrt(np.einsum("...i,...i", rows, rows))[..., None]
    np.divide(rows, lengths, out=rows, where=lengths > 0)
    return rows


class Space:
    def __init__(self, vectors: Vectors, candidates: int = CANDIDATES) -> None:
        self.vectors = vectors
        self.candidates = vectors.words[:candidates]

    @cached_property
    def table(self) -> NDArray[np.float32]:
        """The direction of each candidate."""
        return unit(self.vectors.lookup(self.candidates))

    def words(self, term: str) -> list[str]:
        """The term whole if the vocabulary has it, and else its words without their marks."""
        term = normalise(term)
        if whole := self.vectors.spelling(term):
            return [whole]
        parts = words_of(term)
        parts = [word for word in parts if word.isalnum()] or parts
        return [self.vectors.spelling(word) or word for word in parts]

    def knows(self, term: str) -> bool:
        words = self.words(term)
        return bool(words) and all(map(self.vectors.spelling, words))

    def directions(self, terms: Sequence[str]) -> NDArray[np.float32]:
        """For a term of several words, the mean of their directions."""
        parts = [self.words(term) for term in terms]
        sums = np.zeros((len(terms), self.vectors.dimensions), np.float32)
        owners = np.repeat(np.arange(len(terms)), [len(words) for words in parts])
        np.add.at(sums, owners, unit(self.vectors.lookup([w for words in parts for w in words])))
        return unit(sums)

    def neighbours(self, term: str, count: int) -> list[tuple[str, float]]:
        """The nearest other words and their cosines. A term without a vector has none."""
        [direction], own = self.directions([term]), self.words(term)
        if not direction.any():
            return []
        cosines = self.table @ direction
        best = np.argsort(-cosines, kind="stable")[: count + len(own)]
        found = [(self.candidates[place], float(cosines[place])) for place in best]
        return [(word, cosine) for word, cosine in found if word not in own][:count]
