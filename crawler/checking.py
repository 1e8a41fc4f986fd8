"""`meda check`: a short crawl that stores nothing."""

import dataclasses
import heapq
import textwrap
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from corpus.masking import mask, mask_paragraphs
from crawler.config import CrawlSettings, choose_sources
from crawler.runner import add_listed_articles, checked_start_points, run_jobs
from crawler.spider import Job
from crawler.summary import CrawlSummary
from crawler.urls.scope import Scope
from crawler.visits import Link, Outcome, Role, Target, Visit
from meda_core.errors import UserError

TIMEOUT_SECONDS = 15
LISTING_SECONDS = 3
"""The wait for each of the many replies that list Wikipedia's articles."""
DOCUMENTS = 5
MAX_VISITS = 30
MAX_SITEMAPS = 4
LINES_SHOWN = 6


def check(
    name: str, *, settings_path: Path | None, base_url: str | None, urls: Path | None, seconds: int
) -> Iterator[str]:
    """Yields what each of a few pages would give. Then raises `UserError` if none had text."""
    started = time.monotonic()
    settings, (source,) = choose_sources([name], settings_path, base_url, urls)
    # A whole tree of categories takes long to list.
    scope = Scope(dataclasses.replace(source, category_depth=0, store_pages=False))
    sample = Sample(scope)
    starts = checked_start_points(scope, settings)
    job = Job(
        settings=_hurried(settings, LISTING_SECONDS), scope=scope, start_points=starts, queue=sample
    )
    add_listed_articles(job)
    job.settings = _hurried(settings, TIMEOUT_SECONDS)
    job.limit_seconds = max(seconds - (time.monotonic() - started), seconds / 5)
    run_jobs([job])
    yield from map(_describe, sample.visits)
    if not isinstance(job.result, CrawlSummary):
        raise job.result or UserError("The check was stopped.")
    documents = [visit.document for visit in sample.visits if visit.document]
    if source.excluded_departments and not any(document.department for document in documents):
        yield "No department was found, so none can be excluded. See department_labels."
    skipped = "".join(f"\n  {reason}" for reason in job.result.reasons())
    yield (
        f"{name}: {len(documents)} would be kept of {len(sample.visits)} visited, and "
        f"{sample.waiting:,} more addresses were found. Nothing was stored.{skipped}"
    )


def _hurried(settings: CrawlSettings, seconds: float) -> CrawlSettings:
    return dataclasses.replace(settings, timeout_seconds=min(settings.timeout_seconds, seconds))


class Sample:
    """A queue in memory that makes for the articles: sitemaps first, and then the deepest page."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._heap: list[tuple[tuple[int, ...], str, Target]] = []
        self._seen: set[Link] = set()
        self._outcomes: Counter[Outcome] = Counter()
        self._sitemaps = 0
        self.visits: list[Visit] = []
        self.waiting = 0

    def begin(self, start_points: Iterable[Link]) -> bool:
        self._add(start_points, 0)
        return False

    def take(self, limit: int) -> list[Target]:
        is_done = self._outcomes[Outcome.KEPT] >= DOCUMENTS or len(self.visits) >= MAX_VISITS
        if is_done or not self._heap:
            return []
        self.waiting -= 1
        return [heapq.heappop(self._heap)[-1]]

    def is_removed(self, url: str) -> bool:
        return False

    def commit(self, visits: Sequence[Visit]) -> None:
        for visit in visits:
            if visit.target.role is not Role.SITEMAP or visit.outcome is Outcome.SITEMAP:
                self.visits.append(visit)
                self._outcomes[visit.outcome] += 1
            self._add(visit.links, visit.target.depth + 1)

    def finish(self) -> CrawlSummary:
        kept = self._outcomes[Outcome.KEPT]
        return CrawlSummary.of(self._scope.source.name, self._outcomes, kept, 0)

    def _add(self, links: Iterable[Link], depth: int) -> None:
        for link in links:
            if link in self._seen:
                continue
            self._seen.add(link)
            if link.refusal:
                self._outcomes[link.refusal] += 1
                continue
            self._sitemaps += link.role is Role.SITEMAP
            is_early = link.role is Role.SITEMAP and self._sitemaps <= MAX_SITEMAPS * (depth + 1)
            is_index = link.step == 0 or link.role is Role.SITEMAP or self._scope.is_index(link.url)
            # Neighbours in a list are alike, so a checksum spreads the choice.
            spread = len(self._seen) if is_index else zlib.crc32(link.url.encode())
            # Of pages the deepest go first, and of lists the one that was named first.
            slashes = 0 if is_index else link.url.count("/")
            rank = (not is_early, is_index, -min(depth, 1), -slashes, spread)
            heapq.heappush(
                self._heap, (rank, f"{link.role} {link.url}", Target(link.url, link.role, depth))
            )
            self.waiting += 1


def _describe(visit: Visit) -> str:
    """Text is shown as it would be stored."""
    lines = [f"{visit.outcome.label}: {visit.target.url}", *filter(None, [visit.cause])]
    if document := visit.document:
        texts = list(mask_paragraphs(document.paragraphs))
        words = sum(len(text.split()) for text in texts)
        lines += [
            f"{name}: {value}"
            for name in ("title", "department")
            if (value := getattr(document, name))
        ]
        lines.append(f"paragraphs: {len(texts):,}, words: {words:,}")
        if len(texts) > LINES_SHOWN:
            texts[LINES_SHOWN - 2 : -2] = ["…"]
        lines += [f"| {text}" for text in texts]
    elif visit.links:
        lines.append(f"links: {len(set(visit.links)):,}")
    shown = (textwrap.shorten(mask(line), 160, placeholder=" …") for line in lines[1:])
    return "\n  ".join([lines[0], *shown])
