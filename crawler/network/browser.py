"""Running a page's scripts in Chromium.

The browser has no network of its own. What a script asks for is fetched by the crawl's `Fetcher`,
under the same hosts, robots.txt, pauses and limits as a page.
"""

from __future__ import annotations

import asyncio
import html
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from scrapy.http import Response

from crawler.config import CrawlSettings
from crawler.network.fetching import Fetcher, Unfetched
from crawler.reading.headers import header
from crawler.visits import Outcome
from meda_core.errors import UserError, first_line

if TYPE_CHECKING:
    from playwright import async_api as playwright

logger = logging.getLogger(__name__)

MAX_REQUESTS = 100
"""The most requests that the scripts of one page may make."""
MAX_CACHE_BYTES = 64 * 2**20
"""Scripts are the same on every page, and are fetched once."""
POLL_SECONDS = 0.15
PATIENCE_SECONDS = 3.0
"""How long a page that asks for nothing may take to show its text."""

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]
_WANTED = ("script", "xhr", "fetch")
_PASSED_ON = ("accept", "content-type", "x-")


class Browser:
    """It starts when the first page needs it, and shows one page at a time."""

    def __init__(self, fetcher: Fetcher, settings: CrawlSettings, max_bytes: int) -> None:
        self._fetcher, self._settings, self._max_bytes = fetcher, settings, max_bytes
        self._chromium: playwright.Browser | None = None
        self._open = AsyncExitStack()
        self._turn = asyncio.Lock()
        self._scripts: dict[str, Response] = {}
        self._rendered = 0
        self.trouble = ""
        """Why pages that needed the browser did not get it, with the remedy."""

    async def start(self) -> bool:
        """Whether the browser is running."""
        async with self._turn:
            if not self.trouble and not (self._chromium and self._chromium.is_connected()):
                try:
                    self._chromium = await self._launch()
                except UserError as error:
                    self.trouble = f"Pages need JavaScript, {error}"
        return not self.trouble

    async def close(self) -> None:
        if self._rendered:
            logger.info("Pages rendered in Chromium: %s", f"{self._rendered:,}")
        # Ctrl-C reaches the browser too, and may have ended it.
        with suppress(Exception):
            await asyncio.wait_for(self._open.aclose(), 10)

    async def render(self, url: str, shell: str, is_ready: Callable[[str], bool]) -> str:
        """The HTML of the page `shell` once it has come to rest. Raises `Unfetched`."""
        from playwright.async_api import Error

        assert self._chromium
        async with self._turn:
            try:
                context = await self._chromium.new_context(
                    user_agent=self._settings.user_agent,
                    service_workers="block",
                    accept_downloads=False,
                )
                try:
                    tab = _Tab(self._fetcher, self._scripts, shell, self._settings.timeout_seconds)
                    rendered = await tab.show(context, url, is_ready)
                    self._rendered += 1
                finally:
                    await context.close()
            except (Error, TimeoutError) as error:
                raise Unfetched(Outcome.SHELL, f"Chromium failed: {first_line(error)}") from error
        if len(rendered) > self._max_bytes:
            raise Unfetched(Outcome.TOO_LARGE)
        return rendered

    async def _launch(self) -> playwright.Browser:
        if find_spec("playwright") is None:
            raise UserError(
                "which takes the browser extra: run `pip install '.[browser]'` in meda's clone, "
                "and install Chromium."
            )
        from playwright.async_api import Error, async_playwright

        driver = await self._open.enter_async_context(async_playwright())
        given = self._settings.chromium
        found = next(filter(None, map(shutil.which, [given] if given else _PROGRAMS)), given)
        # The sandbox cannot be had as root, nor in many containers.
        for sandbox in (True, False) if os.name != "posix" or os.geteuid() else (False,):
            try:
                chromium = await driver.chromium.launch(
                    executable_path=found or None, args=_NO_NETWORK, chromium_sandbox=sandbox
                )
            except Error as error:
                cause = first_line(error)
            else:
                logger.info("Rendering pages in Chromium%s.", "" if sandbox else ", unsandboxed")
                self._open.push_async_callback(chromium.close)
                return chromium
        raise UserError(
            f"but Chromium does not start ({cause}). Install it, or set chromium under [crawl]."
        )


class _Tab:
    def __init__(
        self, fetcher: Fetcher, scripts: dict[str, Response], shell: str, timeout_seconds: float
    ) -> None:
        self._fetcher, self._scripts, self._timeout_seconds = fetcher, scripts, timeout_seconds
        self._shell: str | None = shell
        self._requests = self._under_way = 0
        self._sent_to = ""
        self._failure: Unfetched | None = None
        self._fatal: UserError | None = None

    async def show(
        self, context: playwright.BrowserContext, url: str, is_ready: Callable[[str], bool]
    ) -> str:
        await context.route("**/*", self._answer)
        await context.route_web_socket("**/*", lambda socket: None)
        self._page = await context.new_page()
        await self._page.goto(url, wait_until="commit")
        content, quiet_seconds, own_seconds = "", 0.0, 0.0
        # The time that requests wait for their turn does not count.
        while quiet_seconds < PATIENCE_SECONDS and own_seconds < 3 * PATIENCE_SECONDS:
            requests = self._requests
            await asyncio.sleep(POLL_SECONDS)
            if self._fatal:
                raise self._fatal
            if self._under_way:
                continue
            if self._sent_to:
                return f'<meta http-equiv="refresh" content="0;{html.escape(self._sent_to)}">'
            earlier = content
            content = await asyncio.wait_for(self._page.content(), self._timeout_seconds)
            own_seconds += POLL_SECONDS
            if content != earlier or self._requests != requests:
                quiet_seconds = 0
            elif not quiet_seconds and is_ready(content):
                return content
            else:
                quiet_seconds += POLL_SECONDS
        if self._failure:  # Half a page must not take the place of a whole one.
            raise self._failure
        return content

    async def _answer(self, route: playwright.Route) -> None:
        from playwright.async_api import Error

        request = route.request
        self._under_way += 1
        # The tab may be closed while a request waits, and a pop-up's request has no frame.
        with suppress(Error):
            try:
                if self._shell is not None:
                    shell, self._shell = self._shell, None
                    await route.fulfill(body=shell, content_type="text/html; charset=utf-8")
                elif response := await self._fetch(request):
                    kind = header(response, "Content-Type") or None
                    await route.fulfill(
                        status=response.status, content_type=kind, body=response.body
                    )
                else:
                    await route.abort("aborted")
                    if request.is_navigation_request() and request.frame == self._page.main_frame:
                        self._sent_to = request.url
            finally:
                self._under_way -= 1

    async def _fetch(self, request: playwright.Request) -> Response | None:
        if request.resource_type not in _WANTED or request.method not in ("GET", "POST"):
            return None
        if request.url in self._scripts:
            return self._scripts[request.url]
        if self._requests == MAX_REQUESTS:
            return None
        self._requests += 1
        headers = {k: v.encode() for k, v in request.headers.items() if k.startswith(_PASSED_ON)}
        post = (request.post_data_buffer or b"") if request.method == "POST" else None
        try:
            response = await self._fetcher.fetch_for_script(request.url, headers, post)
        except Unfetched as error:
            if error.outcome is Outcome.FAILED:
                self._failure = error
            return None
        except UserError as error:
            self._fatal = error
            return None
        if request.resource_type == "script" and response.status == 200:
            if sum(len(script.body) for script in self._scripts.values()) > MAX_CACHE_BYTES:
                self._scripts.clear()
            self._scripts[request.url] = response
        return response
