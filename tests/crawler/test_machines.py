"""Crawlers that share one PostgreSQL, each a process of its own."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest
import sqlalchemy as sa

from corpus.removal import remove
from crawler.catalogue import NETDOKTOR
from crawler.claims import claims_on
from crawler.frontier import Frontier
from crawler.network.pacing import Pace
from crawler.urls.scope import Scope
from crawler.visits import Link
from db import leases
from db.crawl_tables import crawls
from db.database import Database
from meda_core.errors import UserError
from tests.builders import stored
from tests.crawler.sites import page

pytestmark = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)

PAGES = 8
DELAY_SECONDS = 0.05


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Library:
    """A site with a chain of pages for each source. The fourth waits until `go` is set."""

    def __init__(self, serve, *sources):
        self.sources, self.reached, self.go = sources, threading.Event(), threading.Event()
        self.replies = []
        """When the work on each page began and ended."""
        pages = {f"/{s}/{n}": partial(self._reply, s, n) for s in sources for n in range(PAGES)}
        self.site = serve(pages)

    def _reply(self, source, number):
        began = time.monotonic()
        if number == 3:
            self.reached.set()
            self.go.wait(120)
        time.sleep(0.02)
        self.replies.append((began, time.monotonic()))
        return page(f"Side {number} i {source}.", f"/{source}/{min(number + 1, PAGES - 1)}")

    def asked(self, crawler=""):
        """The pages, in order."""
        seen = (each for each in self.site.seen if each.path in self.site.pages)
        return [each.path for each in seen if f"{crawler})" in each.headers["User-Agent"]]

    def chain(self, source):
        return [f"/{source}/{number}" for number in range(PAGES)]

    def assert_polite(self):
        """No request began while another was under way, or in the pause after it."""
        for (_, ended), (began, _) in pairwise(sorted(self.replies)):
            assert began - ended >= DELAY_SECONDS


class Crawler(subprocess.Popen):
    def __init__(self, name, sources, folder, database_url):
        self._log = folder / f"{name}.log"
        environment = os.environ | {"MEDA_DB": database_url, "MEDA_CONTACT": name}
        with self._log.open("w") as log:
            command = [sys.executable, "-m", "meda", "crawl", *sources]
            super().__init__(command, cwd=folder, env=environment, stdout=log, stderr=log)

    def said(self, text):
        return text in self._log.read_text()

    def finish(self, status=0):
        assert self.wait(120) == status and not self.said("Traceback"), self._log.read_text()

    def kept_all(self, sources):
        return all(self.said(f"{source}: {PAGES} kept, 0 unchanged") for source in sources)


@pytest.fixture
def start(tmp_path, database_url):
    crawlers = []

    def run(name, sources, libraries, takeover_seconds=20):
        lines = ["[crawl]", f"delay_seconds = {DELAY_SECONDS}", f"{takeover_seconds = }"]
        for library in libraries:
            for source in library.sources:
                lines += [f"[sources.{source}]", f'start_urls = ["{library.site.url}/{source}/0"]']
        (tmp_path / name).mkdir()
        (tmp_path / name / "meda.toml").write_text("\n".join(lines))
        crawlers.append(Crawler(name, sources, tmp_path / name, database_url))
        return crawlers[-1]

    yield run
    for crawler in crawlers:
        crawler.kill()
        crawler.wait()


def test_crawlers_that_start_at_once_on_an_empty_database_fetch_each_page_once(serve, start):
    library = Library(serve, "a", "b")
    crawlers = [start(name, order, [library]) for name, order in [("x", "ab"), ("y", "ba")]]
    until(lambda: library.reached.is_set() and any(c.said("has to wait") for c in crawlers))
    library.go.set()
    for crawler in crawlers:
        crawler.finish()
        assert crawler.kept_all("ab")
    assert sorted(library.asked()) == library.chain("a") + library.chain("b")
    library.assert_polite()


def test_a_second_crawler_takes_what_is_free_and_waits_for_a_source_or_a_site(serve, start):
    shared, apart = libraries = Library(serve, "a", "b"), Library(serve, "c")
    apart.go.set()
    first = start("first", "a", libraries)
    assert shared.reached.wait(120)
    second = start("second", "abc", libraries)
    until(lambda: apart.asked("second") == apart.chain("c"))
    assert second.said("a has to wait: the crawl of a is taken by meda-")
    assert second.said("b has to wait: the site 127.0.0.1") and not shared.asked("second")
    shared.go.set()
    first.finish()
    second.finish()
    assert second.kept_all("abc")
    assert (shared.asked("first"), shared.asked("second")) == (shared.chain("a"), shared.chain("b"))
    shared.assert_polite()


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_crawlers_queue_is_taken_over(serve, start, database, death):
    library = Library(serve, "a")
    first = start("first", "a", [library], takeover_seconds=4)
    assert library.reached.wait(120)
    first.send_signal(death)
    second = start("second", "a", [library])
    until(lambda: library.asked("second"))
    first.send_signal(signal.SIGCONT)
    library.go.set()
    first.finish(-death if death == signal.SIGKILL else 1)
    second.finish()
    assert second.kept_all("a") and len(stored(database)) == PAGES
    chain = library.chain("a")
    assert (library.asked("first"), library.asked("second")) == (chain[:4], chain[3:])
    assert death == signal.SIGKILL or first.said("another may have taken over")


def test_a_restart_of_the_server_lets_no_second_crawler_in(serve, start, postgresql_socket):
    library = Library(serve, "a")
    first = start("first", "a", [library], takeover_seconds=120)
    assert library.reached.wait(120)
    second = start("second", "a", [library])
    until(lambda: second.said("has to wait"))
    data = Path(postgresql_socket, "data")
    program = Path((data / "postmaster.opts").read_text().split()[0]).with_name("pg_ctl")

    def control(*arguments):
        owner = data.owner() if os.geteuid() == 0 else None
        command = [program, "-D", "data", "-l", "log", "-w", "-s", *arguments]
        subprocess.run(command, cwd=data.parent, user=owner, check=True)

    control("-m", "fast", "stop")
    try:
        until(lambda: second.said("the database does not answer"))
    finally:
        control("restart")  # With the options that it had.
    time.sleep(2.5)  # The second one tries again twice.
    library.go.set()
    for crawler in (first, second):
        crawler.finish()
        assert crawler.kept_all("a")
    assert library.asked() == library.asked("first") == library.chain("a")


def expire(database):
    with database.autocommit() as connection:
        connection.execute(sa.text("UPDATE leases SET expires_at = now() - interval '1 s'"))


def test_a_crawler_that_froze_while_writing_blocks_no_one_and_writes_nothing(
    database, database_url
):
    scopes = [Scope(NETDOKTOR)]
    with (
        Database(database_url) as other,
        claims_on(database, scopes, {}, 600) as (frozen,),
        claims_on(other, scopes, {}, 600) as (successor,),
    ):
        assert frozen.take() and not successor.take()
        with pytest.raises(UserError, match="Cannot use the database"), database.write():
            expire(other)
            assert successor.take()
            Frontier(other, NETDOKTOR, "", successor).begin([Link("/")])
        with pytest.raises(UserError, match="another may have taken over"):
            Frontier(database, NETDOKTOR, "mirror", frozen).begin([Link("/")])
        frozen.release()
        with other.read() as connection:
            assert connection.scalars(sa.select(crawls.c.mirror)).all() == [""]
            assert leases.is_mine(connection, "crawl of netdoktor")


def test_a_site_is_owed_its_pause_by_the_next_crawler_too(database, database_url):
    scope, pace = Scope(NETDOKTOR), Pace(1)
    with claims_on(database, [scope], {scope.sites[0]: pace}, 600) as (claim,):
        assert claim.take()
        pace.hold(500)
    with Database(database_url) as other, claims_on(other, [scope], {}, 600) as (claim,):
        assert not claim.take()
        expire(other)
        assert claim.take()


def test_a_crawl_and_a_removal_of_its_source_keep_each_other_out(database, database_url):
    with Database(database_url) as other, claims_on(other, [Scope(NETDOKTOR)], {}, 600) as (claim,):
        with database.lock("crawl of netdoktor"):
            assert not claim.take()
        assert claim.take()
        with pytest.raises(UserError, match="Another crawl of netdoktor"):
            remove(database, [], "netdoktor")
        expire(database)
        with database.lock("crawl of netdoktor"), other.read() as connection:
            assert not leases.is_mine(connection, "crawl of netdoktor")
