"""Counting what really goes into an export, and what does not."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from corpus.export.excerpt import Description, Excerpt
from corpus.statistics import SourceStatistics

# Reasons for leaving a paragraph out, beside the verdicts.
OVERLAP = "evaluation_overlap"
NOT_CLEANED = "not_cleaned"


class Tally:
    def __init__(self) -> None:
        self.documents: defaultdict[str, set[Description]] = defaultdict(set)
        """By source."""
        self.splits: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.dropped: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """Paragraphs by source and reason."""
        self._sizes: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def counting(self, excerpts: Iterable[Excerpt]) -> Iterator[Excerpt]:
        for excerpt in excerpts:
            source, tokens = excerpt.document.source, sum(excerpt.tokens)
            self.documents[source].add(excerpt.document)
            for sizes in (self.splits[excerpt.split], self._sizes[source]):
                sizes["documents"] += 1
                sizes["paragraphs"] += len(excerpt.paragraphs)
                sizes["tokens"] += tokens
            yield excerpt

    def statistics(self) -> list[SourceStatistics]:
        """Of the sources that have text in the export, largest first."""
        statistics = [
            SourceStatistics(
                source=source,
                first_retrieved=min(document.retrieved_at for document in documents).date(),
                last_retrieved=max(document.retrieved_at for document in documents).date(),
                licences=sorted({document.licence for document in documents}),
                documents=len(documents),
                paragraphs=self._sizes[source]["paragraphs"],
                tokens=self._sizes[source]["tokens"],
                dropped=dict(self.dropped.get(source, {})),
            )
            for source, documents in self.documents.items()
        ]
        return sorted(statistics, key=lambda row: (-row.tokens, row.source))
