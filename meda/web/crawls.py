"""How far each crawl has come, and what went wrong."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from corpus.masking import mask_address
from crawler.visits import NOT_SKIPPED, Outcome, Role
from db.crawl_tables import crawl_urls, crawls

ERRORS = (
    *(Outcome.FAILED, Outcome.REFUSED, Outcome.GONE, Outcome.CLOSED, Outcome.LIST_FAILED),
    *(Outcome.REDIRECT_LOOP, Outcome.TOO_LARGE, Outcome.TOO_COMPLEX, Outcome.UNREADABLE),
    *(Outcome.LOGIN, Outcome.SHELL),
)
"""Text that was wanted and not had. Only these addresses are shown: a forum's tell its subject."""
_IS_WRONG_GUESS = sa.and_(
    crawl_urls.c.outcome.in_([each for each in ERRORS if each is not Outcome.LIST_FAILED]),
    crawl_urls.c.depth == 0,
    crawl_urls.c.role == Role.SITEMAP,
)
"""A sitemap that was only looked for in the usual place."""


@dataclass(frozen=True, slots=True)
class Crawl:
    row: sa.Row[*tuple[Any, ...]]
    """In `crawls`."""
    known: int
    waiting: int
    kept: int
    errors: list[tuple[Outcome, int]]
    skipped: list[tuple[Outcome, int]]


def latest(connection: sa.Connection) -> list[Crawl]:
    """For each source and mirror."""
    last = sa.select(sa.func.max(crawls.c.id)).group_by(*crawls.c["source", "mirror"])
    query = sa.select(crawls).where(crawls.c.id.in_(last)).order_by(crawls.c.id.desc())
    return [_crawl(connection, row) for row in connection.execute(query).all()]


def failures(
    connection: sa.Connection, crawl_id: int, outcome: Outcome, start: int, limit: int
) -> list[str]:
    crawl = connection.execute(sa.select(crawls).filter_by(id=crawl_id)).first()
    if crawl is None or outcome not in ERRORS:
        return []
    query = sa.select(crawl_urls.c.url).where(crawl_urls.c.url.is_not(None), ~_IS_WRONG_GUESS)
    query = query.filter_by(source=crawl.source, mirror=crawl.mirror, outcome=outcome)
    query = query.order_by(*crawl_urls.c["depth", "id"]).offset(start).limit(limit)
    return list(map(mask_address, connection.scalars(query)))


def _crawl(connection: sa.Connection, row: sa.Row[*tuple[Any, ...]]) -> Crawl:
    query = sa.select(crawl_urls.c.outcome, sa.func.count()).group_by(crawl_urls.c.outcome)
    query = query.filter_by(source=row.source, mirror=row.mirror)
    counts = Counter(dict(connection.execute(query).all()))
    counts -= Counter(dict(connection.execute(query.where(_IS_WRONG_GUESS)).all()))
    ended = [(Outcome(name), count) for name, count in counts.most_common() if name]
    return Crawl(
        row,
        known=counts.total(),
        waiting=counts[None],
        kept=counts[Outcome.KEPT],
        errors=[each for each in ended if each[0] in ERRORS],
        skipped=[each for each in ended if each[0] not in (*ERRORS, *NOT_SKIPPED)],
    )
