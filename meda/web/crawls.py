"""How far each crawl has come, and what went wrong."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from corpus.masking import mask_address
from crawler.visits import NOT_SKIPPED, Outcome
from db.crawl_tables import crawl_urls, crawls

ERRORS = (
    *(Outcome.FAILED, Outcome.REFUSED, Outcome.GONE, Outcome.CLOSED, Outcome.LIST_FAILED),
    *(Outcome.REDIRECT_LOOP, Outcome.TOO_LARGE, Outcome.TOO_COMPLEX, Outcome.UNREADABLE),
    *(Outcome.LOGIN, Outcome.SHELL),
)
"""Text that was wanted and not had. Only these addresses are shown: a forum's tell its subject."""


@dataclass(frozen=True, slots=True)
class Crawl:
    row: sa.Row[Any]
    """In `crawls`."""
    known: int
    waiting: int
    kept: int
    errors: list[tuple[Outcome, int]]
    skipped: list[tuple[Outcome, int]]


def latest(connection: sa.Connection) -> list[Crawl]:
    """For each source and mirror."""
    groups = crawl_urls.c["source", "mirror", "outcome"]
    counts: defaultdict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    for source, mirror, outcome, count in connection.execute(
        sa.select(*groups, sa.func.count()).group_by(*groups)
    ):
        counts[source, mirror][outcome] = count
    last = sa.select(sa.func.max(crawls.c.id)).group_by(*crawls.c["source", "mirror"])
    query = sa.select(crawls).where(crawls.c.id.in_(last)).order_by(crawls.c.id.desc())
    return [_crawl(row, counts[row.source, row.mirror]) for row in connection.execute(query)]


def failures(
    connection: sa.Connection, crawl_id: int, outcome: Outcome, start: int, limit: int
) -> list[str]:
    crawl = connection.execute(sa.select(crawls).filter_by(id=crawl_id)).first()
    if crawl is None or outcome not in ERRORS:
        return []
    query = sa.select(crawl_urls.c.url).where(crawl_urls.c.url.is_not(None))
    query = query.filter_by(source=crawl.source, mirror=crawl.mirror, outcome=outcome)
    query = query.order_by(*crawl_urls.c["depth", "id"]).offset(start).limit(limit)
    return list(map(mask_address, connection.scalars(query)))


def _crawl(row: sa.Row[Any], counts: Counter[str | None]) -> Crawl:
    ended = [(Outcome(name), count) for name, count in counts.most_common() if name]
    return Crawl(
        row,
        known=counts.total(),
        waiting=counts[None],
        kept=counts[Outcome.KEPT],
        errors=[each for each in ended if each[0] in ERRORS],
        skipped=[each for each in ended if each[0] not in (*ERRORS, *NOT_SKIPPED)],
    )
