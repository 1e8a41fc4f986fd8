"""A crawled file cannot take the crawl down with its reader."""

import multiprocessing

import pytest
from scrapy.http import Response

from crawler.catalogue import SOURCES
from crawler.reading import replies
from crawler.reservations import Reservation
from crawler.urls.scope import Scope
from crawler.visits import Outcome, Target
from meda_core.workers import Worker
from tests.crawler.sites import pdf, texts

URL = "https://netdoktor.dk/bilag.pdf"


@pytest.fixture
def visit():
    reply = Response(URL, headers={"ETag": '"1"'}, body=pdf("Bilag om sår."))
    with Worker() as worker:
        reader = replies.Reader(Scope(SOURCES["netdoktor"]), worker)
        yield lambda: reader.read(Target(URL), reply, Reservation())


def test_a_file_that_takes_too_long_fails_and_is_asked_for_again(visit, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(replies, "seconds_for", lambda size: 0)
        late = visit()
    assert (late.outcome, late.validators) == (Outcome.FAILED, None)
    assert late.cause == "It took its reader too long."
    assert texts(visit()) == ["Bilag om sår."]


def test_a_reader_that_dies_costs_one_file(visit):
    others = set(multiprocessing.active_children())
    assert visit().validators
    [reader] = set(multiprocessing.active_children()) - others
    reader.kill()
    assert visit().cause == "Its reader died."
    assert texts(visit()) == ["Bilag om sår."]
