"""The rules of cleaning."""

from dataclasses import dataclass

from meda_core.errors import require

AUTO_LANGUAGE, ANY_LANGUAGE = "auto", "any"


@dataclass(frozen=True, kw_only=True, slots=True)
class CleanSettings:
    similarity: float = 0.8
    """The Jaccard similarity of word 3-grams from which a paragraph is a near-duplicate."""
    min_words: int = 8
    """Shorter paragraphs stay with their documents, however often they recur."""
    language: str = AUTO_LANGUAGE
    """The code of the language to keep, `auto` for each source's own, or `any` to keep all."""

    def __post_init__(self) -> None:
        require(0.7 <= self.similarity <= 1, "similarity must be between 0.7 and 1.")
        require(self.min_words >= 3, "min_words must be 3 or more.")
