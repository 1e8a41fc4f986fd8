"""Running crawls. Twisted's reactor starts only once, so a process can call `crawl` only once."""

import dataclasses
import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from crawler.config import load_crawl_settings
from crawler.frontier import Frontier
from crawler.spider import Job, SourceSpider
from crawler.summary import CrawlSummary
from crawler.urls.scope import Scope
from db.database import Database
from meda_core.errors import UserError
from meda_core.progress import progress
from meda_core.settings import refuse_unknown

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
    settings, known = load_crawl_settings(settings_path)
    names = list(dict.fromkeys(names))
    refuse_unknown(names, known, "Sources")
    sources = [known[name] for name in names]
    if base_url is not None:
        sources = [dataclasses.replace(source, base_url=base_url) for source in sources]
    if urls is not None:
        sources = [dataclasses.replace(source, urls=str(urls)) for source in sources]
    scopes = [Scope(source) for source in sources]
    start_points = [scope.start_points() for scope in scopes]

    with ExitStack() as stack:
        database = stack.enter_context(Database(database_url))
        for name in names:
            stack.enter_context(database.lock(f"crawl of {name}"))
        # Entered after the locks, so that the last write ends before they are released.
        thread = stack.enter_context(ThreadPoolExecutor(1))
        meter = stack.enter_context(progress("Addresses visited"))
        jobs = [
            Job(
                source=source,
                settings=settings,
                scope=scope,
                start_points=links,
                frontier=Frontier(database, source, scope.mirror),
                database_thread=thread,
                meter=meter,
            )
            for source, scope, links in zip(sources, scopes, start_points, strict=True)
        ]
        _run(jobs, scrapy_settings)
    return _summaries(jobs)


def _run(jobs: list[Job], settings: Settings | None) -> None:
    if settings is None:
        settings = Settings()
        settings.setmodule("crawler.settings", priority="project")
    process = AsyncCrawlerProcess(settings)
    tasks = [process.crawl(SourceSpider, job) for job in jobs]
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
                    f"The crawl of {job.source.name} was stopped. Crawl again to go on."
                )
            case bug:
                raise bug
    if problems:
        for summary in summaries:
            logger.info("%s", summary)
        raise UserError("\n".join(problems))
    return summaries
