"""Running crawls. Twisted's reactor starts only once, so a process can run jobs only once."""

import gc
import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from corpus.removal import is_source_removed
from crawler.claims import claims_on
from crawler.config import CrawlSettings, choose_sources
from crawler.frontier import Frontier
from crawler.network.pacing import Pace
from crawler.network.wikipedia import list_titles, require_contact
from crawler.spider import Job, Shared, SourceSpider
from crawler.summary import CrawlSummary
from crawler.urls.scope import Scope
from crawler.urls.starts import articles, start_points
from crawler.visits import Link
from db.database import Database
from meda_core.errors import UserError, require
from meda_core.progress import progress
from meda_core.workers import Worker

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
    paces: dict[str, Pace] = {}
    with (
        Database(database_url) as database,
        claims_on(database, scopes, paces, settings.takeover_seconds) as claims,
    ):
        for source in sources:
            _require_not_removed(database, source.name)
        frontiers = [
            Frontier(database, scope.source, scope.mirror, claim)
            for scope, claim in zip(scopes, claims, strict=True)
        ]
        earlier = [frontier.last_finished() for frontier in frontiers]
        for scope, links, claim, frontier, last in zip(
            scopes, starts, claims, frontiers, earlier, strict=True
        ):
            job = Job(
                settings=settings, scope=scope, start_points=links, queue=frontier, claim=claim
            )
            jobs.append(job)
            if not (prepare := partial(_prepare, job, frontier, database, last))():
                job.try_again = prepare
            elif job.result:
                claim.release()
        run_jobs(jobs, scrapy_settings, paces)
    return _summaries(jobs)


def _prepare(job: Job, frontier: Frontier, database: Database, earlier: int | None) -> bool:
    """False while another crawler is in the way. A crawl that it finishes is the job's result."""
    if not job.claim.take():
        return False
    name = job.scope.source.name
    _require_not_removed(database, name)
    if (finished := frontier.last_finished()) and finished != earlier:
        logger.info("%s has just been crawled by another crawler.", name)
        summary = frontier.summary(finished)
        problem = summary.problem(job.scope.home)
        job.result = UserError(problem) if problem else summary
    elif not frontier.can_resume():
        add_listed_articles(job)
    return True


def _require_not_removed(database: Database, name: str) -> None:
    with database.read() as connection:
        require(
            not is_source_removed(connection, name),
            f"{name} was removed from {database.name}, and is not crawled again. "
            f"Undo that with `meda remove --allow --source {name}`.",
        )


def checked_start_points(scope: Scope, settings: CrawlSettings) -> list[Link]:
    """Mistakes show here, before the first request of any source."""
    if scope.source.protocol == "wikipedia" and not scope.mirror:
        require_contact(settings)
    return start_points(scope)


def add_listed_articles(job: Job) -> None:
    """Wikipedia's start points, unless a file has named them. A failure is the job's result."""
    if not job.start_points:
        try:
            titles = list_titles(job.scope, job.settings, job.claim.confirm)
            job.start_points = articles(job.scope, titles)
        except UserError as error:
            job.result = error


def run_jobs(
    jobs: list[Job], settings: Settings | None = None, paces: dict[str, Pace] | None = None
) -> None:
    if not (jobs := [job for job in jobs if job.result is None]):
        return
    if settings is None:
        settings = Settings()
        settings.setmodule("crawler.settings", priority="project")
    with (
        ThreadPoolExecutor(1) as thread,
        Worker() as worker,
        progress("Addresses visited") as meter,
    ):
        process, shared = (
            AsyncCrawlerProcess(settings),
            Shared(thread, worker, meter, {} if paces is None else paces),
        )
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
