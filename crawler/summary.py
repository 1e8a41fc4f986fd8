"""What a crawl did, in numbers."""

from dataclasses import dataclass

from crawler.visits import Outcome

_FETCHED = (
    Outcome.NO_TEXT,
    Outcome.NO_ANSWER,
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

    def __str__(self) -> str:
        totals = (
            f"{self.source}: {self.kept:,} kept, {self.unchanged:,} unchanged, "
            f"{self.retired:,} retired, {sum(self.skipped.values()):,} skipped"
        )
        return "\n  ".join([totals, *self._reasons()])

    def problem(self, site: str) -> str | None:
        """Why the crawl of `site` counts as failed, with the remedy."""
        if self.kept or self.unchanged:
            return None
        counts = [*self._reasons(), *[f"retired: {self.retired:,}"] * bool(self.retired)]
        reasons = f" ({', '.join(counts)})" if counts else ""
        if any(outcome in self.skipped for outcome in _FETCHED):
            return (
                f"{self.source}: pages were fetched from {site}, but no text was kept{reasons}. "
                f"Check the address, and the selectors and limits in [sources.{self.source}]."
            )
        return (
            f"{self.source}: no page could be fetched from {site}{reasons}. "
            "Check the address, and that the site is up and lets crawlers in."
        )

    def _reasons(self) -> list[str]:
        ordered = sorted(self.skipped.items(), key=lambda item: (-item[1], item[0]))
        return [f"{outcome.replace('_', ' ')}: {count:,}" for outcome, count in ordered]
