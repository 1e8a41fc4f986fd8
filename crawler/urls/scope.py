"""Which addresses belong to a source, and where they are fetched from."""

import logging
import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import urljoin

from crawler.sources import Source
from crawler.urls.addresses import Address, origin_of, read_addresses, split_address
from crawler.urls.rules import Sections, Words, readable
from crawler.visits import Link, Outcome, Role
from meda_core.errors import require

logger = logging.getLogger(__name__)

MAX_URL_CHARACTERS = 2000
_NOT_HTML = re.compile(
    r"[^?]*\.(?:avif|css|docx?|gif|ico|jpe?g|js|mov|mp[34]|pdf|png|pptx?|svg|web[mp]|xlsx?|zip)"
    r"(?:\?|$)"
)


class Scope:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._excluded = Words((*source.excluded_words, *source.forum_words))
        self._sections = Sections(source.excluded_sections)
        self._questions = Words(source.question_words)
        self._private = Words((*source.forum_words, *source.question_words))
        self._mirror = split_address(source.base_url or "")
        self.mirror = self._mirror.origin if self._mirror else ""
        """The mirror's origin, or nothing for the real site."""
        hosts = filter(None, (split_address(f"https://{host}") for host in source.hosts))
        self._origins = {host.site: host.origin for host in hosts}
        for start in filter(None, map(split_address, source.start_urls)):
            if start.site in self._origins:
                self._origins[start.site] = start.origin
        # Most links of a page are the menus of every other page.
        self._link = lru_cache(maxsize=8192)(self._judge)
        self.is_private_item = lru_cache(maxsize=8192)(self._is_private_item)

    def locate(self, url: str) -> Address | None:
        """Where `url` may be fetched from, which with a mirror is never the real host."""
        address = split_address(url)
        if address is None or (self._mirror and address.site == self._mirror.site):
            return address
        if address.site not in self._origins:
            return None
        if self._mirror:
            return self._mirror._replace(path=self._mirror.path.rstrip("/") + address.path)
        return address

    def link(self, href: str, base: str = "", role: Role = Role.PAGE) -> Link | None:
        """The page that `href` on the page `base` leads to. None when that is off the site."""
        href = href.strip().partition("#")[0]
        if href.startswith(("http://", "https://")):
            base = ""
        elif href.startswith("/"):
            base = "/".join(base.split("/", 3)[:3])
        return self._link(href, base, role)

    def is_question(self, url: str) -> bool:
        return self._questions.found_in(readable(url.removeprefix(self.mirror)))

    def start_points(self) -> list[Link]:
        """The pages that a crawl begins with."""
        source = self._source
        if source.urls is None:
            given, where = list(source.start_urls), "start_urls"
        else:
            given, where = read_addresses(Path(source.urls)), source.urls
        home = next(iter(self._origins.values()))
        # Browsers show, and people copy, addresses without their scheme.
        whole = (url if re.match("(?i)/|https?://", url) else f"//{url}" for url in given)
        links = [link for url in whole if (link := self.link(url, home))]
        require(
            links,
            f"{where} holds no address on {', '.join(source.hosts)}. "
            f"Give addresses such as {home}/page, or change the source's hosts.",
        )
        if strays := len(given) - len(links):
            logger.warning("%s: left out %d that are no addresses of this source.", where, strays)
        return links

    def sitemaps(self, origin: str, named_in_robots: list[str]) -> list[Link]:
        """The sitemaps to try for the site at `origin`."""
        if self._source.urls is not None:
            return []
        folder = self._mirror.path.rstrip("/") if self._mirror else ""
        urls = (*self._source.sitemaps, *named_in_robots, f"{folder}/sitemap.xml")
        return [link for url in urls if (link := self.link(url, origin, Role.SITEMAP))]

    def _judge(self, href: str, base: str, role: Role) -> Link | None:
        try:
            address = self.locate(urljoin(base, href))
        except ValueError:
            return None
        if address is None:
            return None
        url = (self.mirror or self._origins[address.site]) + address.path
        # What a mirror is called says nothing about its pages.
        host, path = "" if self.mirror else address.host, readable(address.path)
        if self._excluded.found_in(host + path) or self._sections.found_in(host, path):
            return Link(url, role, Outcome.EXCLUDED)
        if len(url) > MAX_URL_CHARACTERS:
            return Link(url, role, Outcome.TOO_LONG)
        return Link(url, role, Outcome.NOT_HTML if _NOT_HTML.match(path) else None)

    def _is_private_item(self, url: str) -> bool:
        """Whether `url` is one reader's question or one forum thread."""
        return self._private.lead_to_item(readable(url.removeprefix(origin_of(url))))
