"""The one way out to a site: hosts, robots.txt, pauses, retries and redirects."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from crawler.config import ROBOT_NAME, CrawlSettings
from crawler.network.pacing import MAX_WAIT_SECONDS, Pace, least_delay_seconds, retry_after_seconds
from crawler.reading.headers import REDIRECTS, all_headers, header, redirect_target
from crawler.reading.robots import robots_text
from crawler.reading.sitemaps import MAX_SITEMAP_BYTES
from crawler.reservations import Reservation, RobotsSignals, TdmFile
from crawler.urls.addresses import Address, is_loopback, origin_of
from crawler.urls.rules import is_file
from crawler.urls.scope import Scope
from crawler.visits import Outcome, Role, Target
from meda_core.errors import UserError, first_line, require

logger = logging.getLogger(__name__)

MAX_REDIRECTS = 5
ATTEMPTS = 3
FAILURES_BEFORE_CHECK = 10
"""After so many failed pages in a row, robots.txt is asked whether the site is there at all."""
MAX_RULES_BYTES = 10 * 2**20
TDM_PATH = "/.well-known/tdmrep.json"


class Unfetched(Exception):
    """An address gave no reply to read."""

    def __init__(self, outcome: Outcome, cause: str = "") -> None:
        super().__init__(cause)
        self.outcome = outcome


@dataclass(slots=True)
class SiteRules:
    robots: Protego
    signals: RobotsSignals
    tdm: TdmFile | None = None
    """It is read before the first page."""


class Fetcher:
    def __init__(
        self,
        crawler: Crawler,
        scope: Scope,
        settings: CrawlSettings,
        paces: dict[str, Pace],
        confirm: Callable[[], None] = lambda: None,
    ) -> None:
        """`paces` is shared by the sources of a run, which may have a site in common.

        `confirm` is called right before each request, and raises if it may not be sent.
        """
        self._crawler, self._scope, self._settings, self._paces = crawler, scope, settings, paces
        self._source, self._confirm = scope.source, confirm
        self._headers = {"User-Agent": settings.user_agent.encode()}
        if language := self._source.language:
            self._headers["Accept-Language"] = language.encode()
        self._rules: dict[str, SiteRules | str] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._moved: dict[str, str] = {}
        self._failures_in_a_row = 0

    async def fetch(self, target: Target) -> tuple[Response, Reservation]:
        """The reply for `target`, which may be a redirect to another page. Raises `Unfetched`."""
        origin = origin_of(target.url)
        url = self._moved.get(origin, origin) + target.url.removeprefix(origin)
        for _ in range(MAX_REDIRECTS):
            address = await self._allowed(self._locate(url, target.role))
            reservation = await self._reservation(address, target.role)
            # Only the page itself can lift a reservation, so a 304 would not do.
            headers = {} if reservation else _conditions(target)
            response = await self._download_page(address, headers, self._max_bytes(target))
            link = None
            if response.status in REDIRECTS:
                url = redirect_target(response)
                link = self._scope.link(url)
            if link is None or link.url != target.url:
                # Where the site sends all requests to `www.` or https, go straight there.
                self._moved[origin] = address.origin
                reservation.read_headers(all_headers(response))
                return response, reservation
        raise Unfetched(Outcome.REDIRECT_LOOP)

    async def fetch_for_script(
        self, url: str, headers: dict[str, bytes], post: bytes | None
    ) -> Response:
        """What a page's script asks for, after any redirects. Raises `Unfetched`."""
        for _ in range(MAX_REDIRECTS):
            address = await self._allowed(self._locate(url))
            response = await self._download(address, headers, self._source.max_page_bytes, post)
            if response.status not in REDIRECTS:
                return response
            url, post = redirect_target(response), post if response.status > 303 else None
        raise Unfetched(Outcome.REDIRECT_LOOP)

    async def rules(self, origin: str) -> SiteRules:
        """The site's rules. Raises `Unfetched` when they cannot be known."""
        async with self._locks[origin]:
            if origin not in self._rules:
                try:
                    self._rules[origin] = await self._read_robots(origin)
                except Unfetched as error:
                    cause = str(error) or error.outcome.label
                    self._rules[origin] = f"{origin}/robots.txt cannot be fetched ({cause})"
        rules = self._rules[origin]
        if isinstance(rules, str):
            raise Unfetched(Outcome.CLOSED, rules)
        return rules

    def _locate(self, url: str, role: Role | None = None) -> Address:
        """Without a role it is no page, and only the hosts and the exclusions apply."""
        link, address = self._scope.link(url, role=role or Role.PAGE), self._scope.locate(url)
        if link is None or address is None:
            raise Unfetched(Outcome.OFF_SITE)
        if link.refusal and (role or link.refusal is Outcome.EXCLUDED):
            raise Unfetched(link.refusal)
        return address

    async def _allowed(self, address: Address) -> Address:
        if not (await self.rules(address.origin)).robots.can_fetch(str(address), ROBOT_NAME):
            raise Unfetched(Outcome.DISALLOWED)
        return address

    async def _reservation(self, address: Address, role: Role) -> Reservation:
        if self._source.permission or role is Role.SITEMAP:
            return Reservation(waived=True)
        rules = await self.rules(address.origin)
        by_robots = rules.signals.reserve(address.path)
        if by_robots and not rules.signals.has_exceptions:
            raise Unfetched(Outcome.RESERVED)
        async with self._locks[address.origin]:
            rules.tdm = rules.tdm or await self._read_tdm_file(address.origin)
        return Reservation(by_file=rules.tdm.reserves(address.path), by_robots=by_robots)

    async def _read_robots(self, origin: str) -> SiteRules:
        text = robots_text(await self._read_rules(f"{origin}/robots.txt"))
        robots = Protego.parse(text)
        if (delay := robots.crawl_delay(ROBOT_NAME)) and (home := self._scope.locate(origin)):
            require(
                delay <= MAX_WAIT_SECONDS,
                f"{home.host} asks for {delay:g} seconds between requests, which leaves no time "
                "for a crawl. Ask its owner for the text.",
            )
            logger.info("%s asks for %g seconds between requests.", home.host, delay)
            self._pace(home).raise_floor(delay)
        return SiteRules(robots, RobotsSignals(text))

    async def _read_tdm_file(self, origin: str) -> TdmFile:
        try:
            file = TdmFile(await self._read_rules(origin + TDM_PATH))
        except Unfetched as error:
            require(
                error.outcome is not Outcome.FAILED,
                f"{origin}{TDM_PATH} cannot be fetched ({error}), so it is not known whether the "
                "text is reserved. Crawl again later to go on.",
            )
            return TdmFile()
        if file.reserves("/"):
            logger.warning("%s reserves its text against mining, in %s.", origin, TDM_PATH)
        return file

    async def _read_rules(self, url: str) -> bytes:
        address = self._scope.locate(url)
        if address is None:
            raise Unfetched(Outcome.OFF_SITE)
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._download(address, {}, MAX_RULES_BYTES)
            if response.status not in REDIRECTS:
                # RFC 9309: a 4xx means that there are no rules.
                return response.body if response.status < 300 else b""
            address = self._locate(redirect_target(response))
        raise Unfetched(Outcome.REDIRECT_LOOP)

    def _max_bytes(self, target: Target) -> int:
        if target.role is Role.SITEMAP:
            return MAX_SITEMAP_BYTES
        return self._source.max_file_bytes if is_file(target.url) else self._source.max_page_bytes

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
            self._rules[address.origin] = await self._read_robots(address.origin)
        except Unfetched as error:
            raise UserError(
                f"{address.host} has stopped answering ({error}). Crawl again later to go on."
            ) from error

    async def _download(
        self, address: Address, headers: dict[str, bytes], max_bytes: int, post: bytes | None = None
    ) -> Response:
        pace = self._pace(address)
        meta: dict[str, object] = {
            "download_maxsize": max_bytes,
            "download_timeout": self._settings.timeout_seconds,
        }
        if is_loopback(address.origin):
            meta["proxy"] = None  # A proxy from the environment has another loopback.
        sent, method = headers | self._headers, "GET" if post is None else "POST"
        for attempt in range(ATTEMPTS):
            async with pace.turn():
                self._confirm()
                request = Request(str(address), method=method, headers=sent, body=post, meta=meta)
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


def _conditions(target: Target) -> dict[str, bytes]:
    if (known := target.validators) is None:
        return {}
    pairs = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    return {name: value.encode("latin-1") for name, value in pairs.items() if value}
