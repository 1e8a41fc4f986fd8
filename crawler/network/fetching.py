"""The one way out to the network: hosts, robots.txt, pauses, retries and redirects."""

import asyncio
import logging
from collections import defaultdict
from urllib.parse import quote, urljoin

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from crawler.config import CrawlSettings
from crawler.network.pacing import Pace, least_delay_seconds, retry_after_seconds
from crawler.urls.addresses import Address, is_loopback, origin_of
from crawler.urls.scope import Scope
from crawler.visits import Outcome, Target
from meda_core import __version__
from meda_core.errors import UserError, first_line, require

logger = logging.getLogger(__name__)

ROBOT_NAME = "meda"
REDIRECTS = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 5
ATTEMPTS = 3
MAX_WAIT_SECONDS = 600
"""A longer `Retry-After` ends the run. The queue keeps until the next one."""
FAILURES_BEFORE_CHECK = 10
"""After so many failed pages in a row, robots.txt is asked whether the site is there at all."""
MAX_ROBOTS_BYTES = 10 * 2**20


class Unfetched(Exception):
    """An address gave no reply to read."""

    def __init__(self, outcome: Outcome, cause: str = "") -> None:
        super().__init__(cause)
        self.outcome = outcome


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def redirect_target(response: Response) -> str:
    """Where a redirect points. Its header is raw bytes, in whatever encoding the server likes."""
    location = quote(response.headers.get("Location") or b"", safe="%/?#:@!$&'()*+,;=[]")
    try:
        return urljoin(response.url, location)
    except ValueError:
        return ""


class Fetcher:
    def __init__(self, crawler: Crawler, scope: Scope, settings: CrawlSettings) -> None:
        self._crawler, self._scope, self._settings = crawler, scope, settings
        about = "; ".join(filter(None, ["text corpus for language models", settings.contact]))
        self._user_agent = f"{ROBOT_NAME}/{__version__} ({about})"
        self._paces: dict[str, Pace] = {}
        self._robots: dict[str, Protego | str] = {}
        self._robots_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._moved: dict[str, str] = {}
        self._failures_in_a_row = 0

    async def fetch(self, target: Target, max_bytes: int) -> Response:
        """The reply for `target`, which may be a redirect to another page. Raises `Unfetched`."""
        headers = {}
        if known := target.validators:
            pairs = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
            headers = {name: value.encode("latin-1") for name, value in pairs.items() if value}
        origin = origin_of(target.url)
        url = self._moved.get(origin, origin) + target.url.removeprefix(origin)
        for _ in range(MAX_REDIRECTS):
            address = self._permitted(url)
            if not (await self.robots(address.origin)).can_fetch(str(address), ROBOT_NAME):
                raise Unfetched(Outcome.DISALLOWED)
            response = await self._download_page(address, headers, max_bytes)
            link = None
            if response.status in REDIRECTS:
                url = redirect_target(response)
                link = self._scope.link(url)
            if link is None or link.url != target.url:
                # Where the site sends all requests to `www.` or https, go straight there.
                self._moved[origin] = address.origin
                return response
        raise Unfetched(Outcome.REDIRECT_LOOP)

    async def robots(self, origin: str) -> Protego:
        """The site's rules. Raises `Unfetched` when they cannot be known."""
        async with self._robots_locks[origin]:
            if origin not in self._robots:
                try:
                    self._robots[origin] = await self._read_robots(origin)
                except Unfetched as error:
                    self._robots[origin] = str(error) or error.outcome.replace("_", " ")
        rules = self._robots[origin]
        if isinstance(rules, str):
            raise Unfetched(Outcome.CLOSED, f"{origin}/robots.txt cannot be fetched ({rules})")
        return rules

    async def _read_robots(self, origin: str) -> Protego:
        address = home = self._permitted(f"{origin}/robots.txt", check_rules=False)
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._download(address, {}, MAX_ROBOTS_BYTES)
            if response.status not in REDIRECTS:
                break
            address = self._permitted(redirect_target(response))
        else:
            raise Unfetched(Outcome.REDIRECT_LOOP)
        # RFC 9309: a 4xx means that there are no rules.
        body = response.body if response.status < 300 else b""
        rules = Protego.parse(body.decode("utf-8-sig", errors="replace"))
        if delay := rules.crawl_delay(ROBOT_NAME):
            logger.info("%s asks for %g seconds between requests.", home.host, delay)
            self._pace(home).raise_floor(delay)
        return rules

    def _permitted(self, url: str, *, check_rules: bool = True) -> Address:
        link, address = self._scope.link(url), self._scope.locate(url)
        if link is None or address is None:
            raise Unfetched(Outcome.OFF_SITE)
        if check_rules and link.refusal:
            raise Unfetched(link.refusal)
        return address

    async def _download_page(
        self, address: Address, headers: dict[str, bytes], max_bytes: int
    ) -> Response:
        try:
            response = await self._download(address, headers, max_bytes)
        except Unfetched as error:
            self._failures_in_a_row += error.outcome is Outcome.FAILED
            if self._failures_in_a_row >= FAILURES_BEFORE_CHECK:
                self._failures_in_a_row = 0
                await self._stop_if_down(address)
            raise
        self._failures_in_a_row = 0
        return response

    async def _stop_if_down(self, address: Address) -> None:
        try:
            self._robots[address.origin] = await self._read_robots(address.origin)
        except Unfetched as error:
            raise UserError(
                f"{address.host} has stopped answering ({error}). Crawl again later to go on."
            ) from error

    async def _download(
        self, address: Address, headers: dict[str, bytes], max_bytes: int
    ) -> Response:
        pace = self._pace(address)
        meta: dict[str, object] = {
            "download_maxsize": max_bytes,
            "download_timeout": self._settings.timeout_seconds,
        }
        if is_loopback(address.origin):
            meta["proxy"] = None  # A proxy from the environment has another loopback.
        sent = {"User-Agent": self._user_agent, **headers}
        for attempt in range(ATTEMPTS):
            async with pace.turn():
                request = Request(str(address), headers=sent, meta=meta)
                try:
                    response = await self._crawler.engine.download_async(request)
                except Exception as error:
                    if not self._crawler.engine.running:
                        raise asyncio.CancelledError from error
                    # How Scrapy reports a body over the limit, before and after decompression.
                    if isinstance(error, DownloadCancelledError | IgnoreRequest):
                        raise Unfetched(Outcome.TOO_LARGE) from error
                    cause = first_line(error).rstrip(".")
                else:
                    if response.status < 500 and response.status not in (408, 429):
                        return response
                    cause = f"HTTP {response.status}"
                    self._obey_retry_after(address, response)
                pace.hold(max(pace.floor_seconds, 0.02) * 2 ** (attempt + 1))
        raise Unfetched(Outcome.FAILED, cause)

    def _obey_retry_after(self, address: Address, response: Response) -> None:
        if seconds := retry_after_seconds(header(response, "Retry-After")):
            self._pace(address).hold(seconds)
            require(
                seconds <= MAX_WAIT_SECONDS,
                f"{address.host} asks for a pause of {seconds / 60:,.0f} minutes. "
                "Crawl again after that to go on.",
            )
            logger.info("%s asks for a pause of %.0f seconds.", address.host, seconds)

    def _pace(self, address: Address) -> Pace:
        if address.site not in self._paces:
            self._paces[address.site] = Pace(least_delay_seconds(self._settings, address.origin))
        return self._paces[address.site]
