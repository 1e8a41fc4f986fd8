"""Which addresses belong to a source, and where they are fetched from."""

import re
from functools import lru_cache
from urllib.parse import urljoin

from crawler.sources import Source
from crawler.urls import domino
from crawler.urls.addresses import Address, origin_of, read_list, split_address, with_scheme
from crawler.urls.rules import Paths, Sections, Words, is_file, is_media, readable, repeats_itself
from crawler.urls.titles import article_title
from crawler.visits import Link, Outcome, Role

MAX_URL_CHARACTERS = 2000
MAX_HREF_CHARACTERS = 5 * MAX_URL_CHARACTERS
"""The rest of a link, which may hold a whole picture, is neither judged nor remembered."""

# Most addresses need no respelling, and the standard library takes long to find that out.
_PLAIN = re.compile(r"(https?://[a-z0-9.:-]+)((?:/[\w~-][\w.~-]*)*/?)", re.ASCII)
_ORIGIN = re.compile(r"https?://[a-z0-9.:-]+(?=/)")


class Scope:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._excluded = Words((*source.excluded_words, *source.forum_words))
        self._sections = Sections(source.excluded_sections)
        self._questions = Words(source.question_words)
        self._private = Words((*source.forum_words, *source.question_words))
        self._paths, self._index_paths = Paths(source.paths), Paths(source.index_paths)
        self._excluded_paths = Paths(source.excluded_paths)
        self._titles = {article_title(t).casefold() for t in read_list(source.excluded_titles)}
        self._mirror = split_address(source.base_url or "")
        self.mirror = self._mirror.origin if self._mirror else ""
        """The mirror's origin, or nothing for the real site."""
        self._folder = self._mirror.path.rstrip("/") if self._mirror else ""
        self._origins = _origins_of(source)
        self.sites = [self._mirror.site] if self._mirror else list(self._origins)
        """All that may get a request."""
        self.home = self.mirror + self._folder or next(iter(self._origins.values()), "")
        """What a path of the source is added to. Empty when nothing says where the source is."""
        self._starts = {self._folder + a.path for a in map(split_address, source.start_urls) if a}
        if self._mirror and not source.start_urls:
            self._starts.add(self._mirror.path)
        # Most links of a page are the menus of every other page.
        self._link = lru_cache(maxsize=8192)(self._judge)
        self._root = lru_cache(maxsize=1024)(self.locate)
        self.is_private_item = lru_cache(maxsize=8192)(self._is_private_item)

    def locate(self, url: str) -> Address | None:
        """Where `url` may be fetched from, which with a mirror is never the real host."""
        address = split_address(url)
        if address is None or (self._mirror and address.site == self._mirror.site):
            return address
        if address.site not in self._origins:
            return None
        if self._mirror:
            return self._mirror._replace(path=self._folder + address.path)
        return address

    def link(self, href: str, base: str = "", role: Role = Role.PAGE) -> Link | None:
        """The page that `href` on the page `base` leads to. None when that is off the site."""
        href = href.strip()[:MAX_HREF_CHARACTERS].partition("#")[0]
        if href.startswith(("http://", "https://")):
            base = ""
        elif href[:1] == "/" and href[:2] != "//":
            base = "/".join(base.split("/", 3)[:3])
        return self._link(href, base, role)

    def is_question(self, url: str) -> bool:
        return self._questions.found_in(readable(url.removeprefix(self.mirror)))

    def is_index(self, url: str) -> bool:
        """Whether only the page's links are wanted, as of a start point outside the paths."""
        path = self._own_path("/" + url.split("/", 3)[3])
        return self._index_paths.match(path) or self._is_outside(path)

    def _judge(self, href: str, base: str, role: Role) -> Link | None:
        if (address := self._resolve(href, base)) is None:
            return None
        if self.source.protocol == "domino":
            path = address.path.removeprefix(self._folder)
            if (call := domino.call_for(path)) != path:
                return self._judge(self.home + call, "", role)
        url = (self.mirror or self._origins[address.site]) + address.path
        return Link(url, role, self._refusal(address, url, role))

    def _resolve(self, href: str, base: str) -> Address | None:
        whole = base + href if href[:1] == "/" and href[:2] != "//" else href
        if plain := _PLAIN.fullmatch(whole):
            root = self._root(plain[1])
            return root and Address(root.scheme, root.host, root.path[:-1] + (plain[2] or "/"))
        if (origin := _ORIGIN.match(href)) and self._root(origin[0]) is None:
            return None
        try:
            return self.locate(urljoin(base, href))
        except ValueError:
            return None

    def _refusal(self, address: Address, url: str, role: Role) -> Outcome | None:
        # What a mirror is called says nothing about its pages.
        host, path = "" if self.mirror else address.host, self._own_path(address.path)
        if (
            self._excluded.found_in(host + path)
            or self._sections.found_in(host, path)
            or self._excluded_paths.match(path)
            or (self._titles and article_title(url).casefold() in self._titles)
        ):
            return Outcome.EXCLUDED
        if len(url) > MAX_URL_CHARACTERS:
            return Outcome.TOO_LONG
        if repeats_itself(path):
            return Outcome.ENDLESS
        if is_media(path) and self.source.protocol != "wikipedia":  # "Node.js" is an article.
            return Outcome.UNSUPPORTED
        if self._is_outside(path) and role is not Role.SITEMAP and address.path not in self._starts:
            return Outcome.OUTSIDE
        return None

    def _own_path(self, path: str) -> str:
        """The path as the rules see it, without the folder that a mirror keeps the site in."""
        in_folder = path.startswith(f"{self._folder}/")
        return readable(path.removeprefix(self._folder) if in_folder else path)

    def _is_outside(self, path: str) -> bool:
        # Sites keep their attachments in a folder of their own.
        return bool(self._paths.patterns) and not self._paths.match(path) and not is_file(path)

    def _is_private_item(self, url: str) -> bool:
        """Whether `url` is one reader's question or one forum thread."""
        return self._private.lead_to_item(readable(url.removeprefix(origin_of(url))))


def _origins_of(source: Source) -> dict[str, str]:
    """For each of the source's sites, the scheme and host that its documents are named by."""
    hosts, starts = source.hosts, [*source.start_urls, *source.sitemaps]
    if source.protocol == "wikipedia":
        hosts = hosts or (f"{source.language.lower()}.wikipedia.org",)
    elif not starts:
        # A line such as a column's heading must not be taken for a host.
        looks_whole = re.compile(r"(?i)https?://|[\w-]+(?:\.[\w-]+)+/").match
        starts = [with_scheme(line) for line in read_list(source.urls) if looks_whole(line)]
    origins = {a.site: a.origin for a in (split_address(f"https://{h}") for h in hosts) if a}
    begun = {a.site: a.origin for a in map(split_address, reversed(starts)) if a}
    if not origins:
        return dict(reversed(begun.items()))
    return {site: begun.get(site, origin) for site, origin in origins.items()}
