"""What a crawl did, in numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from crawler.visits import NOT_SKIPPED, Outcome

_FETCHED = (
    Outcome.NO_TEXT,
    Outcome.NO_ANSWER,
    Outcome.SHELL,
    Outcome.LOGIN,
    Outcome.EXCLUDED_DEPARTMENT,
    Outcome.TOO_COMPLEX,
    Outcome.TOO_LARGE,
    Outcome.UNREADABLE,
)


@dataclass(frozen=True, kw_only=True, slots=True)
class CrawlSummary:
    """The counts of a whole crawl, with those of the runs that it went on from."""

    source: str
    kept: int
    """Documents that are new or have changed."""
    unchanged: int
    retired: int
    skipped: dict[Outcome, int]
    indexes: int = 0
    """Pages that were read for their links alone."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: str, outcomes: Mapping[Outcome, int], changed: int, retired: int) -> Self:
        return cls(
            source=source,
            kept=changed,
            unchanged=max(outcomes.get(Outcome.KEPT, 0) - changed, 0),
            retired=retired,
            skipped={key: n for key, n in outcomes.items() if n and key not in NOT_SKIPPED},
            indexes=outcomes.get(Outcome.INDEX, 0),
        )

    def __str__(self) -> str:
        totals = (
            f"{self.source}: {self.kept:,} kept, {self.unchanged:,} unchanged, "
            f"{self.retired:,} retired, {sum(self.skipped.values()):,} skipped"
        )
        return "\n  ".join([totals, *self.reasons(), *self.notes])

    def reasons(self) -> list[str]:
        ordered = sorted(self.skipped.items(), key=lambda item: (-item[1], item[0]))
        return [f"{outcome.label}: {count:,}" for outcome, count in ordered]

    def problem(self, site: str) -> str | None:
        """Why the crawl of `site` counts as failed, with the remedy."""
        table = f"[sources.{self.source}]"
        if Outcome.LIST_FAILED in self.skipped:
            return (
                f"{self.source}: {self.kept + self.unchanged:,} documents are stored, but a list "
                f"of documents could not be fetched from {site}. Crawl again to get the rest."
            )
        if self.kept or self.unchanged:
            return None
        counts = [*self.reasons(), *[f"retired: {self.retired:,}"] * bool(self.retired)]
        reasons = f" ({', '.join(counts)})" if counts else ""
        if Outcome.RESERVED in self.skipped:
            return (
                f"{self.source}: no text was kept, as {site} reserves it against mining{reasons}. "
                f'If the owner allows it, record that as permission = "who, when" in {table}.'
            )
        if self.indexes or any(outcome in self.skipped for outcome in _FETCHED):
            return (
                f"{self.source}: pages were fetched from {site}, but no text was kept{reasons}. "
                f"Check the address, and the selectors and limits in {table}."
            )
        return (
            f"{self.source}: no page could be fetched from {site}{reasons}. "
            "Check the address, and that the site is up and lets crawlers in."
        )
