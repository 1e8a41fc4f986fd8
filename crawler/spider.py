"""The spider: takes addresses from the queue, visits them and commits what they gave."""

import asyncio
import dataclasses
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

from scrapy import Spider
from scrapy.http import Response

from crawler.claims import Claim
from crawler.config import CrawlSettings
from crawler.network.browser import Browser
from crawler.network.fetching import Fetcher, Unfetched
from crawler.network.pacing import Pace
from crawler.reading.pages import read_page
from crawler.reading.replies import Reader, holds_file, text_of
from crawler.reading.shells import is_still_loading
from crawler.reservations import Reservation
from crawler.summary import CrawlSummary
from crawler.urls.addresses import origin_of
from crawler.urls.domino import next_list_page
from crawler.urls.scope import Scope
from crawler.urls.starts import missing_start, sitemaps
from crawler.visits import NOT_SKIPPED, Format, Link, Outcome, Role, Target, Visit
from meda_core.errors import UserError, require
from meda_core.progress import Meter
from meda_core.workers import Worker

logger = logging.getLogger(__name__)

T = TypeVar("T")

WINDOW = 256
"""The most addresses that are out of the database at a time."""
WORKERS = 4
"""Requests under way at a time, where no delay applies."""
COMMIT_SECONDS = 0.5
"""The most work that a crash undoes."""
WAIT_SECONDS = 1
"""Between tries for a source that another crawler has."""


class Queue(Protocol):
    """`Frontier` for a crawl, and `Sample` for a check."""

    waiting: int

    def begin(self, start_points: Iterable[Link]) -> bool: ...
    def take(self, limit: int) -> list[Target]: ...
    def is_removed(self, url: str) -> bool: ...
    def commit(self, visits: Sequence[Visit]) -> None: ...
    def finish(self) -> CrawlSummary: ...


@dataclass(kw_only=True, slots=True)
class Job:
    """What a spider works with, and where it leaves its result."""

    settings: CrawlSettings
    scope: Scope
    start_points: list[Link]
    queue: Queue
    claim: Claim = field(default_factory=Claim)
    try_again: Callable[[], bool] | None = None
    """If the claim could not be taken at first. It blocks, and may settle the result."""
    limit_seconds: float | None = None
    result: CrawlSummary | Exception | None = None
    """None when the crawl was interrupted."""


@dataclass(frozen=True, slots=True)
class Shared:
    """What the spiders of a process have in common."""

    thread: Executor
    """For the database and the file readers, which would hold up the reactor."""
    worker: Worker
    meter: Meter
    paces: dict[str, Pace]


class SourceSpider(Spider):
    """Crawls any `Source`.

    The database is the scheduler, so requests go straight to Scrapy's downloader.
    """

    def __init__(self, job: Job, shared: Shared) -> None:
        super().__init__(job.scope.source.name)
        self._job, self._shared, self._scope = job, shared, job.scope
        self._reader = Reader(job.scope, shared.worker)

    async def start(self) -> AsyncIterator[Any]:
        job = self._job
        self._fetcher = Fetcher(
            self.crawler, job.scope, job.settings, self._shared.paces, job.claim.confirm
        )
        self._browser = Browser(self._fetcher, job.settings, job.scope.source.max_page_bytes)
        try:
            while job.try_again and not await asyncio.to_thread(job.try_again):
                await asyncio.sleep(WAIT_SECONDS)
            job.result = job.result or await self._crawl()
        except Exception as error:
            job.result = error  # Scrapy would log it and report success.
        finally:
            await self._browser.close()
        await asyncio.to_thread(job.claim.release)
        return
        yield

    async def _crawl(self) -> CrawlSummary:
        queue = self._job.queue
        try:
            async with asyncio.timeout(self._job.limit_seconds) as limit:
                start_points = [*self._job.start_points, *await self._find_sitemaps()]
                resumed = await self._off_reactor(queue.begin, start_points)
                verb = "Going on with the unfinished crawl of" if resumed else "Crawling"
                logger.info("%s %s at %s", verb, self.name, self._scope.home)
                while window := await self._off_reactor(queue.take, WINDOW):
                    await self._visit_all(window)
                    _sweep_timers()
        except TimeoutError:
            if not limit.expired():
                raise
        summary = await self._off_reactor(queue.finish)
        require(
            summary.kept or not limit.expired(),
            f"{self.name}: the time ran out before a page with text was reached. The site is slow "
            "or asks for long pauses. Allow more with --seconds.",
        )
        if problem := summary.problem(self._scope.home):
            leads_nowhere = Outcome.RESERVED not in summary.skipped
            remedy = self._browser.trouble or missing_start(self._scope) * leads_nowhere
            raise UserError(f"{problem} {remedy}".rstrip())
        if self._browser.trouble:
            logger.warning("%s: %s", self.name, self._browser.trouble)
        return summary

    async def _find_sitemaps(self) -> list[Link]:
        """Read each site's robots.txt, and stop before the queue is touched if all are closed."""
        urls = [link.url for link in self._job.start_points] or [self._scope.home]
        origins = dict.fromkeys(map(origin_of, urls))
        found, closed = [], []
        for origin in origins:
            try:
                rules = await self._fetcher.rules(origin)
            except Unfetched as error:
                closed.append(str(error))
            else:
                found += sitemaps(self._scope, origin, rules.robots.sitemaps)
        require(
            len(closed) < len(origins),
            f"{self.name}: {'; '.join(closed)}, so the site counts as closed. "
            "Check the address and the network, or try again later.",
        )
        for cause in closed:
            logger.warning("%s, so that site is left out.", cause)
        return found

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
                    await self._off_reactor(self._job.queue.commit, batch)
                    self._shared.meter.advance(len(batch), f"{self._job.queue.waiting:,} waiting")
                for worker in ended:
                    worker.result()
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _visit(self, target: Target) -> Visit:
        if self._job.queue.is_removed(target.url):
            return Visit(target, Outcome.REMOVED)
        try:
            visit = await self._read(target, *await self._fetcher.fetch(target))
        except Unfetched as error:
            known = None if error.outcome is Outcome.RESERVED else target.validators
            visit = Visit(target, error.outcome, validators=known, cause=str(error))
        return self._noting_lost_list(visit)

    async def _read(self, target: Target, response: Response, reservation: Reservation) -> Visit:
        arguments = (target, self._reader.read, target, response, reservation)
        if holds_file(response):
            return await self._off_reactor(guarded, *arguments)
        visit = guarded(*arguments)
        if visit.outcome is not Outcome.SHELL or not await self._browser.start():
            return visit
        return await self._render(visit, response, reservation)

    async def _render(self, shell: Visit, response: Response, reservation: Reservation) -> Visit:
        """There are no validators: a shell stays the same when the text that fills it changes."""
        target, before = shell.target, text_of(response)

        def read(html: str, format: Format = Format.RENDERED) -> Visit:
            return guarded(target, read_page, self._scope, target, html, format, reservation)

        def is_ready(html: str) -> bool:
            return read(html, Format.PAGE).outcome is not Outcome.SHELL

        try:
            after = await self._browser.render(response.url, before, is_ready)
        except Unfetched as error:
            return Visit(target, error.outcome, links=shell.links, cause=str(error))
        visit = read(after)
        if visit.document and is_still_loading(after, visit.document.paragraphs):
            earlier = read(before).document
            if earlier and earlier.paragraphs == visit.document.paragraphs:
                visit = Visit(target, Outcome.NO_TEXT, cause="Its scripts did not fill it.")
        return dataclasses.replace(visit, links=(*visit.links, *shell.links))

    def _noting_lost_list(self, visit: Visit) -> Visit:
        """What a list alone leads to would be missing without a trace."""
        target = visit.target
        is_named = target.role is Role.SITEMAP and any(
            self._scope.link(url, role=Role.SITEMAP) == Link(target.url, Role.SITEMAP)
            for url in self._scope.source.sitemaps
        )
        is_list = is_named or next_list_page(target.url)
        if is_list and visit.outcome is Outcome.FAILED:
            return dataclasses.replace(visit, outcome=Outcome.LIST_FAILED)
        # Other sitemaps are guesses, and may well be missing.
        is_lost = visit.outcome in (Outcome.FAILED, Outcome.TOO_LARGE)
        if (is_lost and target.role is Role.SITEMAP) or (
            is_list and visit.outcome not in NOT_SKIPPED
        ):
            logger.warning("The list %s gave no addresses: %s.", target.url, visit.outcome.label)
        return visit

    async def _off_reactor(self, function: Callable[..., T], *arguments: object) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._shared.thread, function, *arguments)


def _sweep_timers() -> None:
    """Twisted keeps each request's cancelled time-outs until one of its timers fires."""
    from twisted.internet import reactor  # An import before Scrapy's start installs another one.

    cast(Any, reactor).callLater(0, lambda: None)


def guarded(target: Target, read: Callable[..., Visit], *arguments: object) -> Visit:
    """A page that breaks a reader would be first in the queue of every later run, and end it."""
    try:
        return read(*arguments)
    except Exception as error:
        logger.warning("%s cannot be read: %r", target.url, error)
        return Visit(target, Outcome.UNREADABLE)
