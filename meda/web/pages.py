"""The pages that only read."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from corpus import browsing, cleaning, search
from corpus.dropped import REASONS
from corpus.search_index import indexed_share
from corpus.statistics import TABLE_HEADER, source_sizes, table_rows
from crawler.visits import Outcome
from db.review_tables import exclusions
from db.tables import Verdict
from meda.web import chart, crawls
from meda.web.outputs import render_card
from meda.web.site import TheSite
from meda_core.errors import UserError

ROWS = 25
PARAGRAPHS = 100
Id = Annotated[int, Field(ge=0, lt=2**63)]
Position = Annotated[int, Field(ge=0, lt=2**30)]
Name = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # PostgreSQL cannot hold that character.

router = APIRouter()


@router.get("/")
def overview(site: TheSite) -> Response:
    with site.database().read() as connection:
        sources = source_sizes(connection)
        return site.page(
            "overview",
            sources=sources,
            header=TABLE_HEADER,
            rows=table_rows(sources),
            bars=chart.bars(sources),
            is_clean=cleaning.is_current(connection),
            crawls=crawls.latest(connection),
        )


@router.get("/crawls/{crawl_id}")
def crawl_errors(site: TheSite, crawl_id: Id, outcome: Outcome, start: Position = 0) -> Response:
    with site.database().read() as connection:
        rows = crawls.failures(connection, crawl_id, outcome, start, PARAGRAPHS + 1)
    more = len(rows) > PARAGRAPHS and site.url(
        f"/crawls/{crawl_id}", outcome=outcome, start=start + PARAGRAPHS
    )
    return site.page("addresses", outcome=outcome, addresses=rows[:PARAGRAPHS], more=more)


@router.get("/search")
def search_page(
    site: TheSite,
    q: str = "",
    source: Annotated[tuple[Name, ...], Query()] = (),
    dropped: bool = False,
    start: Id = 0,
) -> Response:
    database, problem = site.database(), ""
    try:
        phrases = search.phrases_of(q) if q.strip() else []
    except UserError as error:
        phrases, problem = [], str(error)
    site.indexing.run()
    with database.read() as connection:
        query = search.Query(phrases, source, dropped)
        hits, rest = (
            search.search_briefly(connection, query, start, ROWS) if phrases else ([], None)
        )
        asked = {"q": q, "source": source, "dropped": dropped}
        return site.page(
            "search",
            asked=asked,
            phrases=phrases,
            problem=problem,
            sources=browsing.source_names(connection),
            indexed=indexed_share(connection),
            hits=hits,
            is_cut_short=rest and len(hits) < ROWS,
            start=start,
            more=rest and site.url("/search", "", **asked, start=rest),
        )


@router.get("/documents")
def documents(site: TheSite, source: Name, start: Id = 0) -> Response:
    with site.database().read() as connection:
        rows = browsing.documents_of(connection, source, start, ROWS + 1)
    more = len(rows) > ROWS and site.url("/documents", source=source, start=rows[ROWS].id)
    return site.page("documents", source=source, documents=rows[:ROWS], more=more)


@router.get("/documents/{document_id}")
def document(site: TheSite, document_id: Id, at: Position = 0, whole: bool = False) -> Response:
    """The page that holds the paragraph `at`, or with `whole` that paragraph alone and uncut."""
    with site.database().read() as connection:
        found = browsing.document(connection, document_id)
        if found is None:
            raise HTTPException(404)
        at = min(at, max(found.length - 1, 0))
        start, count = (at, 1) if whole else (at - at % PARAGRAPHS, PARAGRAPHS)
        rows = browsing.paragraphs_of(connection, document_id, start, count)
        return site.page(
            "document",
            document=found,
            dropped=browsing.dropped_counts(connection, document_id),
            paragraphs=rows,
            excluded=_excluded_survivors(connection, rows),
            start=start,
            end=min(start + count, found.length),
            whole=whole,
        )


@router.get("/dropped")
def dropped_page(
    site: TheSite, source: Name, reason: Verdict, start: Id = 0, at: Position = 0
) -> Response:
    if reason not in REASONS:
        raise HTTPException(404)
    with site.database().read() as connection:
        rows = browsing.dropped(connection, source, reason, (start, at), ROWS + 1)
        excluded = _excluded_survivors(connection, rows)
    more = len(rows) > ROWS and site.url(
        "/dropped", source=source, reason=reason, start=rows[-1].document_id, at=rows[-1].position
    )
    return site.page(
        "dropped",
        source=source,
        reason=reason,
        paragraphs=rows[:ROWS],
        excluded=excluded,
        more=more,
    )


@router.get("/outputs")
def outputs(site: TheSite) -> Response:
    is_fresh = site.finding.run()
    return site.page("outputs", outputs=site.outputs, is_fresh=is_fresh, folders=site.folders)


@router.get("/outputs/{key}")
def output(site: TheSite, key: str) -> Response:
    """Only what was found can be asked for, so no path ever comes from the browser."""
    if not (found := (site.outputs or {}).get(key)):
        raise HTTPException(404)
    return site.page("output", output=found, card=render_card(found))


def _excluded_survivors(connection: sa.Connection, rows: browsing.Rows) -> set[int]:
    """Their documents. A duplicate names its old survivor until the next cleaning."""
    key = exclusions.c.document_id
    owners = {row.survivor_document_id for row in rows} - {None}
    return set(connection.scalars(sa.select(key).where(key.in_(owners))))
