"""Host names cannot be had on loopback, so a stand-in for Scrapy's engine answers for them."""

import asyncio
from types import SimpleNamespace

import pytest
from scrapy.http import Response

from crawler.catalogue import NETDOKTOR
from crawler.config import CrawlSettings
from crawler.network.fetching import Fetcher, Unfetched
from crawler.urls.scope import Scope
from crawler.visits import Outcome, Target

BARE, WWW = "https://netdoktor.dk", "https://www.netdoktor.dk"


def fetch(paths, location_of, asked):
    async def download_async(request):
        asked.append(request.url)
        if location := location_of(request.url):
            return Response(request.url, status=301, headers={"Location": location})
        return Response(request.url)

    async def fetch_all():
        crawler = SimpleNamespace(engine=SimpleNamespace(download_async=download_async))
        fetcher = Fetcher(crawler, Scope(NETDOKTOR), CrawlSettings(delay_seconds=0), {})
        return [(await fetcher.fetch(Target(BARE + path)))[0].status for path in paths]

    return asyncio.run(fetch_all())


def test_a_site_that_moves_everything_to_www_is_asked_there_from_then_on():
    asked = []
    statuses = fetch(["/a", "/b"], lambda url: BARE in url and url.replace(BARE, WWW), asked)
    assert statuses == [200, 200]
    assert asked == [
        f"{BARE}/robots.txt",
        f"{WWW}/robots.txt",
        f"{BARE}/.well-known/tdmrep.json",
        f"{WWW}/.well-known/tdmrep.json",
        f"{BARE}/a",
        f"{WWW}/robots.txt",
        f"{WWW}/.well-known/tdmrep.json",
        f"{WWW}/a",
        f"{WWW}/b",
    ]


@pytest.mark.parametrize("location", ["https://example.org/robots.txt", "/debat/"])
def test_robots_txt_is_not_followed_to_where_no_page_would_be(location):
    asked = []
    with pytest.raises(Unfetched) as raised:
        fetch(["/a"], lambda _: location, asked)
    assert (raised.value.outcome, asked) == (Outcome.CLOSED, [f"{BARE}/robots.txt"])
