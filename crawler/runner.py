"""Running crawls. Twisted's reactor starts only once, so a process can run jobs only once."""

import gc
import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from corpus.removal import is_source_removed
from crawler.config import CrawlSettings, choose_sources
from crawler.frontier import Frontier
from crawler.network.wikipedia import list_titles, require_contact
from crawler.spider import Job, Shared, SourceSpider
from crawler.summary import CrawlSummary
from crawler.urls.scope import Scope
from crawler.urls.starts import articles, start_points
from crawler.visits import Link
from db.database import Database
from meda_core.errors import UserError, require
from meda_core.progress import progress

logger = logging.getLogger(__name__)


def crawl(
    names: Iterable[str],
    *,
    database_url: str | None,
    settings_path: Path | None,
    base_url: str | None = None,
    urls: Path | str | None = None,
    scrapy_settings: Settings | None = None,
) -> list[CrawlSummary]:
    """Crawl the named sources side by side. One that fails does not stop the others."""
    settings, sources = choose_sources(names, settings_path, base_url, urls)
    scopes = [Scope(source) for source in sources]
    starts = [checked_start_points(scope, settings) for scope in scopes]
    jobs = []
    with ExitStack() as stack:
        database = stack.enter_context(Database(database_url))
        for source in sources:
            stack.enter_context(database.lock(f"crawl of {source.name}"))
            with database.read() as connection:
                require(
                    not is_source_removed(connection, source.name),
                    f"{source.name} was removed from {database.name}, and is not crawled again. "
                    f"Undo that with `meda remove --allow --source {source.name}`.",
                )
        for scope, links in zip(scopes, starts, strict=True):
            frontier = Frontier(database, scope.source, scope.mirror)
            jobs.append(
                job := Job(settings=settings, scope=scope, start_points=links, queue=frontier)
            )
            if not frontier.can_resume():
                add_listed_articles(job)
        run_jobs(jobs, scrapy_settings)
    return _summaries(jobs)


def checked_start_points(scope: Scope, settings: CrawlSettings) -> list[Link]:
    """Mistakes show here, before the first request of any source."""
    if scope.source.protocol == "wikipedia" and not scope.mirror:
        require_contact(settings)
    return start_points(scope)


def add_listed_articles(job: Job) -> None:
    """Wikipedia's start points, unless a file has named them. A failure is the job's result."""
    if not job.start_points:
        try:
            job.start_points = articles(job.scope, list_titles(job.scope, job.settings))
        except UserError as error:
            job.result = error


def run_jobs(jobs: list[Job], settings: Settings | None = None) -> None:
    if not (jobs := [job for job in jobs if job.result is None]):
        return
    if settings is None:
        settings = Settings()
        settings.setmodule("crawler.settings", priority="project")
    with ThreadPoolExecutor(1) as thread, progress("Addresses visited") as meter:
        process, shared = AsyncCrawlerProcess(settings), Shared(thread, meter, {})
        tasks = [process.crawl(SourceSpider, job, shared) for job in jobs]
        # The collector would take a tenth of a crawl's time, mostly on the libraries' objects.
        gc.freeze()
        gc.set_threshold(5_000)
        process.start()
    for task in tasks:
        if task.done() and not task.cancelled():
            task.result()


def _summaries(jobs: list[Job]) -> list[CrawlSummary]:
    summaries, problems = [], []
    for job in jobs:
        match job.result:
            case CrawlSummary():
                summaries.append(job.result)
            case UserError():
                problems.append(str(job.result))
            case None:
                problems.append(
                    f"The crawl of {job.scope.source.name} was stopped. Crawl again to go on."
                )
            case bug:
                raise bug
    if problems:
        for summary in summaries:
            logger.info("%s", summary)
        raise UserError("\n".join(problems))
    return summaries
