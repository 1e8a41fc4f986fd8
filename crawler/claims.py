"""Being the only crawler of a source and, on PostgreSQL, of its sites."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

import sqlalchemy as sa

from crawler.network.pacing import Pace
from crawler.urls.scope import Scope
from db import leases
from db.crawl_tables import crawl_lock
from db.database import Database
from meda_core.errors import UserError, require

logger = logging.getLogger(__name__)

RENEWALS = 5
"""In the life of a lease."""
TRUSTED_SHARE = 0.5
"""Of a lease. The rest is for a request under way to end before another crawler begins."""


class Claim:
    """One that no one contests, as for a check, which has no database."""

    def take(self) -> bool:
        """False while another crawler is in the way."""
        return True

    def confirm(self) -> None:
        """Before each request. Raises `UserError` if the claim is lost."""

    def fence(self, connection: sa.Connection) -> None:
        """`confirm` for a write transaction. A successor's writes come after it, or it fails."""

    def release(self) -> None:
        """Let another crawler in, while this process goes on with other sources."""


@contextmanager
def claims_on(
    database: Database, scopes: list[Scope], paces: Mapping[str, Pace], seconds: float
) -> Iterator[list[Claim]]:
    """One for each scope. `seconds` after this process dies or freezes, others can take them."""
    with ExitStack() as stack:
        if not database.is_server:
            for scope in scopes:
                stack.enter_context(database.lock(crawl_lock(scope.source.name)))
            yield [Claim() for _ in scopes]
            return
        holder = _Holder(database, paces, seconds)
        claims: list[Claim] = [_LeasedClaim(holder, scope) for scope in scopes]
        for claim in claims:
            stack.callback(claim.release)
        stack.callback(holder.stopped.set)
        threading.Thread(target=holder.keep_renewing, daemon=True).start()
        yield claims


class _Holder:
    """The leases of a process. Its sources may have a site in common, and share its pauses."""

    def __init__(self, database: Database, paces: Mapping[str, Pace], seconds: float) -> None:
        self._database, self._paces, self._seconds = database, paces, seconds
        self._held: dict[object, list[str]] = {}
        self._renewed_at = (0.0, 0.0)
        self._lock = threading.RLock()
        self.stopped = threading.Event()

    def take(self, claim: object, jobs: list[str]) -> str | None:
        """All of them or none. Returns what is in the way."""
        with self._lock:
            self._renew()
            with self._database.autocommit() as connection:
                for count, job in enumerate(jobs):
                    if not leases.take(connection, job, self._seconds + self._rest(job)):
                        self._give_up(connection, jobs[:count])
                        holder = leases.holder(connection, job)
                        return f"the {job} is taken" + f" by {holder}" * bool(holder)
            self._held[claim] = jobs
        return None

    def holds(self, claim: object) -> bool:
        """Asks the database only if the renewals have been held up."""
        # The first clock stands still while a machine sleeps, and the second can be set back.
        age = max(time.monotonic() - self._renewed_at[0], time.time() - self._renewed_at[1])
        if age > self._seconds * TRUSTED_SHARE:
            self._renew()
        return claim in self._held

    def release(self, claim: object) -> None:
        # Without a database to tell, the leases run out.
        with self._lock, suppress(UserError):
            if jobs := self._held.pop(claim, None):
                with self._database.autocommit() as connection:
                    self._give_up(connection, jobs)

    def keep_renewing(self) -> None:
        while not self.stopped.wait(self._seconds / RENEWALS):
            with suppress(UserError):  # `holds` meets the same error, if it lasts.
                self._renew()

    def _renew(self) -> None:
        with self._lock, self._database.autocommit() as connection:
            started = time.monotonic(), time.time()
            seconds = {job: self._seconds + self._rest(job) for job in self._jobs()}
            kept = leases.renew(connection, seconds, keep=True)
            self._held = {c: jobs for c, jobs in self._held.items() if kept.issuperset(jobs)}
            self._renewed_at = started
            self._give_up(connection, list(kept))  # What is left of a claim that was lost.
            leases.clear_expired(connection)

    def _give_up(self, connection: sa.Connection, jobs: list[str]) -> None:
        """Except those that another of this process's claims needs."""
        rests = {job: self._rest(job) for job in set(jobs) - self._jobs()}
        leases.renew(connection, rests, keep=False)

    def _jobs(self) -> set[str]:
        return {job for jobs in self._held.values() for job in jobs}

    def _rest(self, job: str) -> float:
        """The pause that a site is owed, whoever sends the next request."""
        pace = self._paces.get(job.removeprefix("site "))
        return pace.owed_seconds() if pace else 0.0


class _LeasedClaim(Claim):
    def __init__(self, holder: _Holder, scope: Scope) -> None:
        self._holder, self._source = holder, scope.source.name
        # In one order, so that two crawlers do not each take half.
        self._jobs = [crawl_lock(self._source), *(f"site {site}" for site in sorted(scope.sites))]
        self._obstacles: set[str] = set()

    def take(self) -> bool:
        try:
            obstacle = self._holder.take(self, self._jobs)
        except UserError:
            if not self._obstacles:
                raise
            obstacle = "the database does not answer"
        if obstacle and obstacle not in self._obstacles:
            self._obstacles.add(obstacle)
            logger.info("%s has to wait: %s.", self._source, obstacle)
        return not obstacle

    def confirm(self) -> None:
        self._require(self._holder.holds(self))

    def fence(self, connection: sa.Connection) -> None:
        self._require(leases.is_mine(connection, crawl_lock(self._source)))

    def release(self) -> None:
        self._holder.release(self)

    def _require(self, is_held: bool) -> None:
        require(
            is_held,
            f"{self._source}: this crawler was silent for too long, so another may have taken "
            "over. Crawl again to go on, or to wait for it.",
        )
