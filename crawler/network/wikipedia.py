"""Which of Wikipedia's articles to crawl: PetScan's answer, or a walk through the MediaWiki API.

Both are APIs, so their usage policies apply and not robots.txt.
"""

import json
import logging
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import requests
from urllib3.exceptions import HTTPError

from crawler.config import CrawlSettings
from crawler.network.pacing import MAX_WAIT_SECONDS, least_delay_seconds, retry_after_seconds
from crawler.sources import PETSCAN_URL
from crawler.urls.addresses import is_loopback
from crawler.urls.scope import Scope
from crawler.urls.titles import article_title
from meda_core.errors import UserError, require
from meda_core.progress import progress

logger = logging.getLogger(__name__)

ATTEMPTS = 4
REST_SECONDS = 5.0
"""Wikimedia asks for this after a refusal, and after a reply that took over a second."""
PETSCAN_TIMEOUTS = 5
"""PetScan answers when its whole search is done, so it gets several times the usual wait."""
MAX_REPLY_BYTES = 100 * 2**20
"""PetScan takes about 200 bytes for an article."""
MAX_CATEGORIES = 100_000
MAX_BATCHES = 10_000
"""Of one category, at 500 members each."""

_ARTICLE, _CATEGORY = 0, 14
_PREFIX = re.compile(r"(?i)^(?:kategori|category):")
_ODD_REPLY = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


class _Unavailable(Exception):
    def __init__(self, cause: str, wait_seconds: float | None = None) -> None:
        super().__init__(cause)
        self.wait_seconds = wait_seconds
        """What the server asks for. None when another try is of no use."""


def require_contact(settings: CrawlSettings) -> None:
    require(
        re.search(r"\S@\S+\.\w|https?://\S+\.\w", settings.contact),
        "Wikipedia requires a way to reach whoever runs a crawler. Give your e-mail or web address "
        "as contact under [crawl] in meda.toml, or in MEDA_CONTACT.",
    )


def list_titles(
    scope: Scope, settings: CrawlSettings, confirm: Callable[[], None] = lambda: None
) -> list[str]:
    """`confirm` is called right before each request, and raises if it may not be sent."""
    source = scope.source
    with requests.Session() as session:
        lister = _Lister(session, scope, settings, confirm)
        try:
            titles = lister.ask_petscan(source.categories, source.excluded_categories)
        except _Unavailable as down:
            logger.warning("PetScan is not available (%s). Walking the categories instead.", down)
            try:
                titles = lister.walk(source.categories) - lister.walk(source.excluded_categories)
            except _Unavailable as error:
                raise UserError(
                    f"{source.name}: neither PetScan ({down}) nor the MediaWiki API ({error}) gave "
                    "the articles. Try again later, or give a file of titles with --urls FILE."
                ) from error
        empty = [c for c in (*source.categories, *source.excluded_categories) if lister.is_empty(c)]
    for category in empty:
        logger.warning("The category '%s' has no members. Check its spelling.", category)
    require(titles, f"The categories hold no articles. Check them in [sources.{source.name}].")
    logger.info("The categories hold %s articles.", f"{len(titles):,}")
    return sorted(titles)


class _Lister:
    def __init__(
        self,
        session: requests.Session,
        scope: Scope,
        settings: CrawlSettings,
        confirm: Callable[[], None],
    ) -> None:
        self._session, self._source, self._settings = session, scope.source, settings
        self._confirm = confirm
        self._api = f"{scope.home}/w/api.php"
        is_default = scope.source.petscan_url == PETSCAN_URL
        self._petscan = (
            f"{scope.home}/" if scope.mirror and is_default else scope.source.petscan_url
        )
        self._delay_seconds = least_delay_seconds(settings, scope.home)
        self._not_before = 0.0
        self._has_members: dict[str, bool] = {}
        self._api_is_down = False
        session.trust_env = not is_loopback(scope.home)
        agent = f"{settings.user_agent} python-requests/{requests.__version__}"
        session.headers["User-Agent"] = agent.encode()

    def ask_petscan(self, categories: tuple[str, ...], excluded: tuple[str, ...] = ()) -> set[str]:
        query = {
            "language": self._source.language,
            "project": "wikipedia",
            "categories": "\n".join(_PREFIX.sub("", line) for line in categories),
            "negcats": "\n".join(_PREFIX.sub("", line) for line in excluded),
            "depth": str(self._source.category_depth),
            "combination": "union",  # The default is an intersection.
            "ns[0]": "1",
            "show_redirects": "no",
            "show_disambiguation_pages": "no",
            "format": "json",
            "doit": "1",
        }
        reply = self._get(self._petscan, query, PETSCAN_TIMEOUTS * self._settings.timeout_seconds)
        try:
            pages = reply["*"][0]["a"]["*"]
            return {article_title(p["title"]) for p in pages if p.get("namespace", 0) == _ARTICLE}
        except _ODD_REPLY:
            raise _Unavailable("the reply holds no list of pages") from None

    def walk(self, categories: tuple[str, ...]) -> set[str]:
        """The articles that PetScan would find. Categories form cycles."""
        titles: set[str] = set()
        pending: dict[int, list[str]] = {}
        for name, depth in map(self._name_and_depth, categories):
            pending.setdefault(depth, []).append(name)
        seen: set[str] = set()
        with progress("Categories read") as meter:
            while pending:
                # A category that is reached in two ways is read where the most levels are left.
                depth = max(pending)
                for name in sorted(set(pending.pop(depth)) - seen):
                    seen.add(name)
                    require(
                        len(seen) <= MAX_CATEGORIES,
                        f"There are over {MAX_CATEGORIES:,} categories. Lower category_depth.",
                    )
                    for namespace, title in self._members(name):
                        if namespace == _ARTICLE:
                            titles.add(article_title(title))
                        elif namespace == _CATEGORY and depth:
                            pending.setdefault(depth - 1, []).append(title.partition(":")[2])
                    meter.advance(note=f"{len(titles):,} articles")
        return titles

    def is_empty(self, category: str) -> bool:
        """PetScan takes a misspelt name without a word, so each is looked up alone."""
        name, _ = self._name_and_depth(category)
        if name not in self._has_members and not self._api_is_down:
            try:
                next(self._members(name), None)
            except _Unavailable:
                self._api_is_down = True
        if name in self._has_members:
            return not self._has_members[name]
        try:
            return not self.ask_petscan((name,))
        except _Unavailable:
            logger.warning("It is not known whether the category '%s' has members.", name)
            return False

    def _name_and_depth(self, line: str) -> tuple[str, int]:
        name, _, depth = _PREFIX.sub("", line).partition("|")
        return article_title(name), int(depth) if depth.isdecimal() else self._source.category_depth

    def _members(self, name: str) -> Iterator[tuple[int, str]]:
        prefix = "Kategori" if self._source.language == "da" else "Category"
        query = {"action": "query", "list": "categorymembers", "cmtitle": f"{prefix}:{name}"}
        query |= {"cmtype": "page|subcat", "cmlimit": "500", "maxlag": "5", "format": "json"}
        tokens: list[dict[str, str]] = [{}]
        while len(tokens) <= MAX_BATCHES:
            reply = self._ask_api(query | tokens[-1])
            try:
                members = [(m["ns"], str(m["title"])) for m in reply["query"]["categorymembers"]]
                token = dict(reply.get("continue", {}))
            except _ODD_REPLY:
                raise _Unavailable("the reply holds no list of members") from None
            self._has_members[name] = self._has_members.get(name, False) or bool(members)
            yield from members
            if token in tokens:
                return
            tokens.append(token)
        raise _Unavailable("the list of members does not end")

    def _ask_api(self, query: dict[str, str]) -> Any:
        for _ in range(ATTEMPTS - 1):
            try:
                return self._get(self._api, query, self._settings.timeout_seconds)
            except _Unavailable as error:
                seconds = error.wait_seconds
                if seconds is None or seconds > MAX_WAIT_SECONDS:
                    raise
                self._not_before = max(self._not_before, time.monotonic() + seconds)
        return self._get(self._api, query, self._settings.timeout_seconds)

    def _get(self, url: str, query: dict[str, str], timeout_seconds: float) -> Any:
        time.sleep(max(self._not_before - time.monotonic(), 0))
        self._confirm()
        started, body = time.monotonic(), bytearray()
        rest_seconds = REST_SECONDS if self._delay_seconds or not is_loopback(url) else 0.0
        try:
            with self._session.get(
                url, params=query, timeout=timeout_seconds, allow_redirects=False, stream=True
            ) as response:
                # `iter_content` waits for a full chunk, however slowly it comes.
                while chunk := response.raw.read1(2**16, decode_content=True):
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES or time.monotonic() > started + timeout_seconds:
                        raise _Unavailable("the reply does not end")
        except (requests.RequestException, HTTPError) as error:
            raise _Unavailable(type(error).__name__, rest_seconds) from error
        finally:
            was_slow = time.monotonic() - started > 1
            self._not_before = time.monotonic() + max(self._delay_seconds, rest_seconds * was_slow)
        wait = retry_after_seconds(response.headers.get("Retry-After", "")) or rest_seconds
        if response.status_code != 200:
            is_passing = response.status_code == 429 or response.status_code >= 500
            raise _Unavailable(f"HTTP {response.status_code}", wait if is_passing else None)
        try:
            reply = json.loads(body)
            problem = reply.get("error")
        except _ODD_REPLY:
            raise _Unavailable(f"it says {bytes(body[:60]).decode(errors='replace')!r}") from None
        if problem:
            # A lagging server refuses with status 200.
            is_lag = isinstance(problem, dict) and problem.get("code") == "maxlag"
            raise _Unavailable(repr(problem)[:200], wait if is_lag else None)
        return reply
