"""The spider: takes addresses from the queue, visits them and commits what they gave."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, TypeVar

from scrapy import Spider

from crawler.config import CrawlSettings
from crawler.frontier import Frontier
from crawler.network.fetching import Fetcher, Unfetched
from crawler.reading.pages import read_reply
from crawler.reading.sitemaps import MAX_SITEMAP_BYTES
from crawler.sources import Source
from crawler.summary import CrawlSummary
from crawler.urls.addresses import origin_of
from crawler.urls.scope import Scope
from crawler.visits import Link, Role, Target, Visit
from meda_core.errors import UserError, require
from meda_core.progress import Meter

logger = logging.getLogger(__name__)

T = TypeVar("T")

WINDOW = 256
"""The most addresses that are out of the database at a time."""
WORKERS = 4
"""Requests under way at a time, where no delay applies."""
COMMIT_SECONDS = 0.5
"""The most work that a crash undoes."""


@dataclass(kw_only=True, slots=True)
class Job:
    """What a spider works with, and where it leaves its result."""

    source: Source
    settings: CrawlSettings
    scope: Scope
    start_points: list[Link]
    frontier: Frontier
    database_thread: Executor
    meter: Meter
    result: CrawlSummary | Exception | None = None
    """None when the crawl was interrupted."""


class SourceSpider(Spider):
    """Crawls any `Source`.

    The database is the scheduler, so requests go straight to Scrapy's downloader.
    """

    def __init__(self, job: Job) -> None:
        super().__init__(job.source.name)
        self._job = job

    async def start(self) -> AsyncIterator[Any]:
        self._fetcher = Fetcher(self.crawler, self._job.scope, self._job.settings)
        try:
            self._job.result = await self._crawl()
        except Exception as error:
            self._job.result = error  # Scrapy would log it and report success.
        return
        yield

    async def _crawl(self) -> CrawlSummary:
        job = self._job
        start_points = [*job.start_points, *await self._find_sitemaps()]
        resumed = await self._off_reactor(job.frontier.begin, start_points)
        verb = "Going on with the unfinished crawl of" if resumed else "Crawling"
        site = origin_of(start_points[0].url)
        logger.info("%s %s at %s", verb, self.name, site)
        while window := await self._off_reactor(job.frontier.take, WINDOW):
            await self._visit_all(window)
        summary = await self._off_reactor(job.frontier.finish)
        if problem := summary.problem(site):
            raise UserError(problem)
        return summary

    async def _find_sitemaps(self) -> list[Link]:
        """Read each site's robots.txt, and stop before the queue is touched if all are closed."""
        origins = dict.fromkeys(origin_of(link.url) for link in self._job.start_points)
        sitemaps, closed = [], []
        for origin in origins:
            try:
                rules = await self._fetcher.robots(origin)
            except Unfetched as error:
                closed.append(str(error))
            else:
                sitemaps += self._job.scope.sitemaps(origin, list(rules.sitemaps))
        require(
            len(closed) < len(origins),
            f"{self.name}: {'; '.join(closed)}, so the site counts as closed. "
            "Check the address and the network, or try again later.",
        )
        return sitemaps

    async def _visit_all(self, window: list[Target]) -> None:
        visits: list[Visit] = []

        async def work(targets: Iterator[Target]) -> None:
            for target in targets:
                visits.append(await self._visit(target))

        shared = iter(window)
        workers = [asyncio.create_task(work(shared)) for _ in range(WORKERS)]
        running = set(workers)
        try:
            while running:
                ended, running = await asyncio.wait(
                    running, timeout=COMMIT_SECONDS, return_when=asyncio.FIRST_EXCEPTION
                )
                if batch := visits.copy():
                    visits.clear()
                    await self._off_reactor(self._job.frontier.commit, batch)
                    self._job.meter.advance(len(batch), f"{self._job.frontier.waiting:,} waiting")
                for worker in ended:
                    worker.result()
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _visit(self, target: Target) -> Visit:
        source = self._job.source
        max_bytes = MAX_SITEMAP_BYTES if target.role is Role.SITEMAP else source.max_page_bytes
        try:
            response = await self._fetcher.fetch(target, max_bytes)
        except Unfetched as error:
            return Visit(target, error.outcome, validators=target.validators)
        return read_reply(source, self._job.scope, target, response)

    async def _off_reactor(self, function: Callable[..., T], *arguments: object) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._job.database_thread, function, *arguments)
