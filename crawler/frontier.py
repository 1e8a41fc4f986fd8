"""The queue of addresses. It lives in the database, so no state depends on a clean shutdown."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa
import xxhash

from corpus.document import document_id, utc_now
from corpus.removal import removed_ids
from corpus.store import IDS_PER_QUERY
from crawler.claims import Claim
from crawler.history import CrawlRow, latest_crawl, rules_digest, start_digest
from crawler.sources import Source
from crawler.storage import write_documents, write_pages
from crawler.summary import CrawlSummary
from crawler.urls.combinations import Combinations
from crawler.visits import Link, Outcome, Role, Target, Validators, Visit
from db.crawl_tables import crawl_urls, crawls
from db.database import Database
from meda_core.batching import batches

MAX_REFUSALS = 1_000_000
"""Refused links are remembered, so that each counts once. Past this many they go uncounted."""
RECENT_LINKS = 20_000
"""So many links are known without asking the database. Most of a page's are its menus."""
LISTED_DEPTH = 3
"""Start points and nested sitemaps reach this far, and what they list is not an endless space."""

_NO_VALIDATORS = {"etag": None, "last_modified": None, "cached_outcome": None}
_WORTH_ANOTHER_TRY = (Outcome.FAILED, Outcome.LIST_FAILED, Outcome.CLOSED, Outcome.SHELL)


class Frontier:
    """The addresses of one source on one mirror. It writes only while the `claim` holds.

    Every method waits for the database, so the spider calls them from a thread.
    """

    def __init__(
        self, database: Database, source: Source, mirror: str, claim: Claim | None = None
    ) -> None:
        self._database, self._source, self._mirror = database, source, mirror
        self._claim = claim or Claim()
        self._owner = {"source": source.name, "mirror": mirror}
        self._mine = (crawl_urls.c.source == source.name) & (crawl_urls.c.mirror == mirror)
        self._digests = {"rules": rules_digest(source), "start": start_digest(source)}
        self._recent: set[Link] = set()
        self._removed: set[int] = set()
        self._combinations, self._counted_depth = Combinations(source.max_combinations), -1
        self._crawl_id = self._known = self._refused = 0
        self.waiting = 0
        """How many addresses are in the queue."""

    def last_finished(self) -> int | None:
        """The id of the latest crawl, if it came to its end under the same settings."""
        with self._database.read() as connection:
            last = self._latest(connection)
        return last.id if last and last.finished_at and self._is_alike(last) else None

    def can_resume(self) -> bool:
        """Whether a crawl with the same settings was stopped before its end."""
        with self._database.read() as connection:
            return self._is_unfinished(self._latest(connection))

    def begin(self, start_points: Iterable[Link]) -> bool:
        """Go on with an unfinished crawl, and say so, or queue every known address anew."""
        known = crawl_urls.update().where(self._mine, crawl_urls.c.url.is_not(None))
        refused = crawl_urls.delete().where(self._mine, crawl_urls.c.url.is_(None))
        with self._write() as connection:
            last = self._latest(connection)
            if last and last.rules != self._digests["rules"]:
                # A 304 would keep the text and the links that the old rules chose.
                connection.execute(known.values(_NO_VALIDATORS))
                connection.execute(refused)
            # A removal may have been taken back.
            connection.execute(refused.where(crawl_urls.c.outcome == Outcome.REMOVED))
            resumed = self._is_unfinished(last)
            if last and resumed:
                self._crawl_id = last.id
                known = known.where(crawl_urls.c.outcome.in_(_WORTH_ANOTHER_TRY))
            else:
                row = {"started_at": utc_now(), "succeeded": False, "stored": 0, "retired": 0}
                insert = crawls.insert().values(**self._owner, **self._digests, **row)
                self._crawl_id = connection.execute(insert.returning(crawls.c.id)).scalar_one()
            connection.execute(known.values(outcome=None))
            count = sa.func.count
            counts = sa.select(count(), count(crawl_urls.c.url), count(crawl_urls.c.outcome))
            rows, self._known, done = connection.execute(counts.where(self._mine)).one()
            self._refused, self.waiting = rows - self._known, rows - done
            self._removed = removed_ids(connection, self._source.name)
            self._add(connection, dict.fromkeys(start_points, 0))
        return resumed

    def is_removed(self, url: str) -> bool:
        return bool(self._removed) and document_id(self._source.name, url) in self._removed

    def take(self, limit: int) -> list[Target]:
        """Waiting addresses of the least depth. They wait until their visits are committed.

        Going a level at a time makes a page's depth independent of timing and interruptions.
        """
        query = sa.select(crawl_urls).where(self._mine, crawl_urls.c.outcome.is_(None))
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(crawl_urls.c.depth).limit(limit)).all()
            if rows:
                self._count_down_to(connection, rows[0].depth)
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
        links = {
            link: visit.target.depth + link.step
            for visit in visits
            for link in visit.links
            if link not in self._recent
        }
        mark = crawl_urls.update().where(crawl_urls.c.id == sa.bindparam("key"))
        with self._write() as connection:
            # `meda remove` may have run since these pages were taken from the queue.
            self._removed = removed_ids(connection, self._source.name)
            wanted = [visit for visit in visits if not self.is_removed(visit.target.url)]
            written = write_documents(connection, self._source.name, wanted)
            write_pages(connection, self._source.name, wanted)
            totals = {
                "stored": crawls.c.stored + written.changed,
                "retired": crawls.c.retired + len(written.retired),
            }
            connection.execute(crawls.update().where(crawls.c.id == self._crawl_id).values(totals))
            connection.execute(mark, [self._done_mark(visit, written.retired) for visit in visits])
            self._add(connection, links)
        self.waiting -= len(visits)
        if len(self._recent) > RECENT_LINKS:
            self._recent.clear()
        self._recent.update(itertools.islice(links, RECENT_LINKS))

    def finish(self) -> CrawlSummary:
        """Close the crawl, so that the next one visits everything again."""
        with self._write() as connection:
            outcomes = self._outcomes(connection)
            succeeded = Outcome.KEPT in outcomes and Outcome.LIST_FAILED not in outcomes
            close = crawls.update().where(crawls.c.id == self._crawl_id)
            close = close.values(finished_at=utc_now(), succeeded=succeeded)
            stored, retired = connection.execute(
                close.returning(crawls.c.stored, crawls.c.retired)
            ).one()
        return CrawlSummary.of(self._source.name, outcomes, stored, retired)

    def summary(self, crawl_id: int) -> CrawlSummary:
        """Of the `last_finished` crawl."""
        with self._database.read() as connection:
            row = connection.execute(sa.select(crawls).filter_by(id=crawl_id)).one()
            outcomes = self._outcomes(connection)
        return CrawlSummary.of(self._source.name, outcomes, row.stored, row.retired)

    @contextmanager
    def _write(self) -> Iterator[sa.Connection]:
        with self._database.write() as connection:
            self._claim.fence(connection)
            yield connection

    def _outcomes(self, connection: sa.Connection) -> dict[Outcome, int]:
        counted = (crawl_urls.c.role != Role.SITEMAP) | (
            crawl_urls.c.outcome == Outcome.LIST_FAILED
        )
        counts = sa.select(crawl_urls.c.outcome, sa.func.count()).where(self._mine, counted)
        rows = connection.execute(counts.group_by(crawl_urls.c.outcome))
        return {Outcome(name): count for name, count in rows}

    def _count_down_to(self, connection: sa.Connection, depth: int) -> None:
        """Whole levels are counted, so that timing and interruptions decide no refusal."""
        if depth > self._counted_depth:
            levels = crawl_urls.c.depth.between(self._counted_depth + 1, depth)
            query = sa.select(crawl_urls.c.url).where(self._mine, levels)
            for url in filter(None, connection.scalars(query.execution_options(yield_per=1000))):
                self._combinations.add(url)
            self._counted_depth = depth

    def _latest(self, connection: sa.Connection) -> CrawlRow | None:
        return latest_crawl(connection, *(crawls.c[k] == v for k, v in self._owner.items()))

    def _is_unfinished(self, last: CrawlRow | None) -> bool:
        return last is not None and last.finished_at is None and self._is_alike(last)

    def _is_alike(self, crawl: CrawlRow) -> bool:
        return {"rules": crawl.rules, "start": crawl.start} == self._digests

    def _key(self, url: str, role: Role) -> int:
        # A sitemap that redirects to the front page must not take that page's place in the queue.
        text = f"{self._source.name}\0{self._mirror}\0{role is Role.SITEMAP}\0{url}"
        return xxhash.xxh3_64_intdigest(text.encode()) >> 1

    def _done_mark(self, visit: Visit, retired: set[str]) -> dict[str, object]:
        is_retired = visit.outcome is Outcome.GONE and visit.target.url in retired
        outcome = Outcome.RETIRED if is_retired else visit.outcome
        row = {"key": self._key(visit.target.url, visit.target.role), "outcome": outcome}
        if (validators := visit.validators) is None:
            return {**row, **_NO_VALIDATORS}
        return {
            **row,
            "etag": validators.etag,
            "last_modified": validators.last_modified,
            "cached_outcome": validators.outcome,
        }

    def _add(self, connection: sa.Connection, depths: dict[Link, int]) -> None:
        found = {self._key(link.url, link.role): (link, depth) for link, depth in depths.items()}
        for keys in batches(list(found), IDS_PER_QUERY):
            seen = sa.select(crawl_urls.c.id).where(crawl_urls.c.id.in_(keys))
            for key in connection.scalars(seen):
                del found[key]
        rows = []
        for key, (link, depth) in found.items():
            refusal = link.refusal or self._refusal(link.url, depth)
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

    def _refusal(self, url: str, depth: int) -> Outcome | None:
        if self.is_removed(url):
            return Outcome.REMOVED
        if depth > self._source.max_depth:
            return Outcome.TOO_DEEP
        if depth > LISTED_DEPTH and self._combinations.is_one_more(url):
            return Outcome.COMBINED
        return Outcome.TOO_MANY if self._known >= self._source.max_urls else None
