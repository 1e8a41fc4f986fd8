"""The queue of addresses. It lives in the database, so no state depends on a clean shutdown."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa
import xxhash

from corpus.document import document_id, utc_now
from corpus.store import IDS_PER_QUERY, Change, retire_documents, store_documents
from crawler.history import latest_crawl, rules_digest, start_digest
from crawler.sources import Source
from crawler.summary import CrawlSummary
from crawler.visits import Link, Outcome, Role, Target, Validators, Visit
from db.crawl_tables import crawl_urls, crawls
from db.database import Database
from meda_core.batching import batches

MAX_REFUSALS = 1_000_000
"""Refused links are remembered, so that each counts once. Past this many they go uncounted."""

_NO_VALIDATORS = {"etag": None, "last_modified": None, "cached_outcome": None}
_NOT_SKIPPED = (Outcome.KEPT, Outcome.SITEMAP, Outcome.REDIRECTED)


class Frontier:
    """The addresses of one source on one mirror. The caller holds the source's lock.

    Every method waits for the database, so the spider calls them from a thread.
    """

    def __init__(self, database: Database, source: Source, mirror: str) -> None:
        self._database, self._source, self._mirror = database, source, mirror
        self._owner = {"source": source.name, "mirror": mirror}
        self._mine = (crawl_urls.c.source == source.name) & (crawl_urls.c.mirror == mirror)
        self._crawl_id = self._known = self._refused = 0
        self.waiting = 0
        """How many addresses are in the queue."""

    def begin(self, start_points: Iterable[Link]) -> bool:
        """Go on with an unfinished crawl, and say so, or queue every known address anew."""
        digests = {"rules": rules_digest(self._source), "start": start_digest(self._source)}
        known = crawl_urls.update().where(self._mine, crawl_urls.c.url.is_not(None))
        with self._database.write() as connection:
            last = latest_crawl(connection, *(crawls.c[k] == v for k, v in self._owner.items()))
            resumed = False
            if last and last.rules != digests["rules"]:
                # A 304 would keep the text and the links that the old rules chose.
                connection.execute(known.values(_NO_VALIDATORS))
                connection.execute(
                    crawl_urls.delete().where(self._mine, crawl_urls.c.url.is_(None))
                )
            elif last and last.start == digests["start"] and last.finished_at is None:
                self._crawl_id, resumed = last.id, True
                known = known.where(crawl_urls.c.outcome.in_([Outcome.FAILED, Outcome.CLOSED]))
            connection.execute(known.values(outcome=None))
            if not resumed:
                row = {"started_at": utc_now(), "succeeded": False, "stored": 0, "retired": 0}
                insert = crawls.insert().values(**self._owner, **digests, **row)
                self._crawl_id = connection.execute(insert.returning(crawls.c.id)).scalar_one()
            count = sa.func.count
            counts = sa.select(count(), count(crawl_urls.c.url), count(crawl_urls.c.outcome))
            rows, self._known, done = connection.execute(counts.where(self._mine)).one()
            self._refused, self.waiting = rows - self._known, rows - done
            self._add(connection, ((link, 0) for link in start_points))
        return resumed

    def take(self, limit: int) -> list[Target]:
        """Waiting addresses of the least depth. They wait until their visits are committed.

        Going a level at a time makes a page's depth independent of timing and interruptions.
        """
        query = sa.select(crawl_urls).where(self._mine, crawl_urls.c.outcome.is_(None))
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(crawl_urls.c.depth).limit(limit)).all()
        return [
            Target(
                row.url,
                Role(row.role),
                row.depth,
                Validators(row.etag, row.last_modified, Outcome(row.cached_outcome))
                if row.cached_outcome
                else None,
            )
            for row in rows
            if row.depth == rows[0].depth
        ]

    def commit(self, visits: Sequence[Visit]) -> None:
        """Store the documents, links, validators and done marks of `visits` in one transaction."""
        gone = (
            document_id(self._source.name, visit.target.url)
            for visit in visits
            if visit.outcome is Outcome.GONE
        )
        links = ((link, visit.target.depth + 1) for visit in visits for link in visit.links)
        mark = crawl_urls.update().where(crawl_urls.c.id == sa.bindparam("key"))
        with self._database.write() as connection:
            changes = store_documents(connection, filter(None, (v.document for v in visits)))
            totals = {
                "stored": crawls.c.stored + changes[Change.NEW] + changes[Change.CHANGED],
                "retired": crawls.c.retired + retire_documents(connection, gone),
            }
            connection.execute(crawls.update().where(crawls.c.id == self._crawl_id).values(totals))
            connection.execute(mark, [self._done_mark(visit) for visit in visits])
            self._add(connection, links)
        self.waiting -= len(visits)

    def finish(self) -> CrawlSummary:
        """Close the crawl, so that the next one visits everything again."""
        counts = (
            sa.select(crawl_urls.c.outcome, sa.func.count())
            .where(self._mine, crawl_urls.c.role != Role.SITEMAP)
            .group_by(crawl_urls.c.outcome)
        )
        with self._database.write() as connection:
            outcomes = {Outcome(name): count for name, count in connection.execute(counts)}
            with_text = outcomes.get(Outcome.KEPT, 0)
            close = crawls.update().where(crawls.c.id == self._crawl_id)
            close = close.values(finished_at=utc_now(), succeeded=with_text > 0)
            stored, retired = connection.execute(
                close.returning(crawls.c.stored, crawls.c.retired)
            ).one()
        outcomes[Outcome.GONE] = outcomes.get(Outcome.GONE, 0) - retired
        return CrawlSummary(
            source=self._source.name,
            kept=stored,
            unchanged=with_text - stored,
            retired=retired,
            skipped={k: n for k, n in outcomes.items() if n > 0 and k not in _NOT_SKIPPED},
        )

    def _key(self, url: str, role: Role) -> int:
        # A sitemap that redirects to the front page must not take that page's place in the queue.
        text = f"{self._source.name}\0{self._mirror}\0{role is Role.SITEMAP}\0{url}"
        return xxhash.xxh3_64_intdigest(text.encode()) >> 1

    def _done_mark(self, visit: Visit) -> dict[str, object]:
        row = {"key": self._key(visit.target.url, visit.target.role), "outcome": visit.outcome}
        if (validators := visit.validators) is None:
            return {**row, **_NO_VALIDATORS}
        return {
            **row,
            "etag": validators.etag,
            "last_modified": validators.last_modified,
            "cached_outcome": validators.outcome,
        }

    def _add(self, connection: sa.Connection, links: Iterable[tuple[Link, int]]) -> None:
        found = {
            self._key(link.url, link.role): (link, depth) for link, depth in dict(links).items()
        }
        for keys in batches(list(found), IDS_PER_QUERY):
            seen = sa.select(crawl_urls.c.id).where(crawl_urls.c.id.in_(keys))
            for key in connection.scalars(seen):
                del found[key]
        rows = []
        for key, (link, depth) in found.items():
            refusal = link.refusal or self._limit_reached(depth)
            if refusal is None:
                self._known += 1
                self.waiting += 1
            elif self._refused < MAX_REFUSALS:
                self._refused += 1
            else:
                continue
            row = {"id": key, "url": None if refusal else link.url, "outcome": refusal}
            rows.append({**self._owner, **row, "role": link.role, "depth": depth})
        if rows:
            connection.execute(crawl_urls.insert(), rows)

    def _limit_reached(self, depth: int) -> Outcome | None:
        if depth > self._source.max_depth:
            return Outcome.TOO_DEEP
        return Outcome.TOO_MANY if self._known >= self._source.max_urls else None
