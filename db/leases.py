"""Claims on PostgreSQL that run out unless they are renewed. Only the server's clock counts.

A lock would outlive a machine that freezes, and be lost without notice when the server restarts.
Each change is one statement, for a connection in autocommit, so that no holder can stop halfway.
"""

import zlib
from collections.abc import Mapping
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.crawl_tables import leases

_ME = sa.func.current_setting("application_name")
"""`Database` gives all its connections one name, which no others have."""
_NOW = sa.func.clock_timestamp()
_SESSIONS = sa.table("pg_stat_activity", *map(sa.column, ("pid", "application_name", "usename")))


def lock_key(job: str) -> int:
    return zlib.crc32(f"meda {job}".encode())


def take(connection: sa.Connection, job: str, seconds: float) -> bool:
    """False if another has a lease on `job`, or holds its `Database.lock`."""
    row = sa.select(sa.literal(job), _ME, _NOW + timedelta(seconds=seconds))
    row = row.where(sa.func.pg_try_advisory_xact_lock_shared(lock_key(job)))
    new = insert(leases).from_select(list(leases.c), row)
    again = new.on_conflict_do_update(
        index_elements=[leases.c.job],
        set_={"expires_at": new.excluded.expires_at},
        where=leases.c.holder == _ME,
    )
    return connection.scalar(again.returning(leases.c.job)) is not None


def renew(connection: sa.Connection, seconds: Mapping[str, float], *, keep: bool) -> set[str]:
    """Let each job's lease end after its seconds. Returns those that were still this holder's.

    Without `keep` they are given up, and no one can take them until then.
    """
    if not seconds:
        return set()
    left = sa.case({job: timedelta(seconds=n) for job, n in seconds.items()}, value=leases.c.job)
    update = leases.update().where(leases.c.job.in_(seconds), leases.c.holder == _ME)
    update = update.values(expires_at=_NOW + left, holder=_ME if keep else None)
    return set(connection.scalars(update.returning(leases.c.job)))


def is_mine(connection: sa.Connection, job: str) -> bool:
    return bool(connection.scalar(sa.select(leases.c.holder == _ME).where(leases.c.job == job)))


def holder(connection: sa.Connection, job: str) -> str | None:
    name: str | None = connection.scalar(sa.select(leases.c.holder).filter_by(job=job))
    return name


def clear_expired(connection: sa.Connection) -> None:
    """Their holders' connections are ended too: one that froze while writing blocks all writers."""
    expired = leases.delete().where(leases.c.expires_at < _NOW)
    gone = expired.where(leases.c.holder.is_distinct_from(_ME)).returning(leases.c.holder).cte()
    theirs = _SESSIONS.c.application_name.in_(sa.select(gone.c.holder))
    may_end = _SESSIONS.c.usename == sa.func.current_user()
    end = sa.select(sa.func.pg_terminate_backend(_SESSIONS.c.pid)).where(theirs, may_end)
    connection.execute(end)
