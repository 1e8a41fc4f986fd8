"""`meda reextract`: text from the pages that a crawl stored."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from crawler.reading.copies import html_of
from crawler.reading.pages import read_page
from crawler.reservations import Reservation
from crawler.sources import Source
from crawler.storage import delete_pages, write_documents
from crawler.summary import CrawlSummary
from crawler.urls.addresses import origin_of
from crawler.urls.scope import Scope
from crawler.visits import Copy, Format, Outcome, Target, Visit
from db.crawl_tables import crawl_lock, stored_pages
from db.database import Database
from db.tables import documents
from meda_core.errors import require
from meda_core.progress import progress

PAGES_PER_COMMIT = 100


def extract_again(database: Database, source: Source) -> CrawlSummary:
    """Read the stored pages of `source` under its present settings. No request is sent."""
    mine = stored_pages.c.source == source.name
    outcomes: Counter[Outcome] = Counter()
    changed = retired = 0
    with database.lock(crawl_lock(source.name)):
        with database.read() as connection:
            total = connection.scalar(sa.select(sa.func.count()).where(mine))
            has_page = sa.exists().where(stored_pages.c.id == documents.c.id)
            live = (documents.c.source == source.name) & documents.c.retired_at.is_(None)
            without_page = connection.scalar(sa.select(sa.func.count()).where(live, ~has_page))
        require(total, f"{database.name} has no stored page of {source.name}. Crawl it first.")
        scopes: dict[str, Scope] = {}
        with progress("Pages read", total) as meter:
            for rows in _stored_pages(database, mine):
                visits = [_read_again(row, source, scopes) for row in rows]
                with database.write() as connection:
                    written = write_documents(connection, source.name, visits)
                    delete_pages(
                        connection, (v.document.id for v in visits if v.document and not v.copy)
                    )
                changed, retired = changed + written.changed, retired + len(written.retired)
                outcomes.update(visit.outcome for visit in visits)
                meter.advance(len(rows))
    summary = CrawlSummary.of(source.name, outcomes, changed, retired)
    require(
        outcomes[Outcome.KEPT],
        f"{source.name}: the stored pages gave no text ({', '.join(summary.reasons())}). "
        f"Check the selectors in [sources.{source.name}].",
    )
    notes = [f"{without_page:,} without a stored page need a crawl to be read again"]
    return dataclasses.replace(summary, notes=tuple(notes * bool(without_page)))


def _stored_pages(
    database: Database, condition: sa.ColumnElement[bool]
) -> Iterator[Sequence[sa.Row[*tuple[Any, ...]]]]:
    query = sa.select(stored_pages).where(condition).order_by(stored_pages.c.id)
    last = -1
    while True:
        with database.read() as connection:
            page = query.where(stored_pages.c.id > last).limit(PAGES_PER_COMMIT)
            rows = connection.execute(page).all()
        if not rows:
            return
        yield rows
        last = rows[-1].id


def _read_again(row: sa.Row[*tuple[Any, ...]], source: Source, scopes: dict[str, Scope]) -> Visit:
    origin, target = origin_of(row.url), Target(row.url)
    if origin not in scopes:
        # A command line may have named the mirror that the page came from.
        scope = Scope(source)
        known = scope.link(origin)
        is_own = known is not None and origin_of(known.url) == origin
        scopes[origin] = scope if is_own else Scope(dataclasses.replace(source, base_url=origin))
    if (link := scopes[origin].link(row.url)) and link.refusal:
        return Visit(target, link.refusal)
    # The copy has lost its scripts.
    format = Format.BODY if row.format == Format.BODY else Format.RENDERED
    html = html_of(Copy(format, row.body))
    reservation = Reservation(waived=bool(source.permission))
    visit = read_page(scopes[origin], target, html, format, reservation)
    if visit.document is None:
        return visit
    dated = dataclasses.replace(visit.document, retrieved_at=row.retrieved_at)
    return dataclasses.replace(visit, document=dated)
