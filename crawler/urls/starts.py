"""Where a crawl begins."""

import logging
import re
from collections.abc import Iterable

from crawler.urls.addresses import read_list, with_scheme
from crawler.urls.scope import Scope
from crawler.urls.titles import article_path
from crawler.visits import Link, Role
from meda_core.errors import require

logger = logging.getLogger(__name__)

_SITEMAP = re.compile(r"(?i)[^?]*(?:\.xml|sitemap[^/]*\.txt)(?:\.gz)?(?:\?|$)")


def missing_start(scope: Scope) -> str:
    """What to give a source that has nowhere to begin. Empty for any other."""
    source = scope.source
    if source.urls or source.start_urls or source.sitemaps or source.categories:
        return ""
    known = "No list of its documents is known. " * bool(source.hosts)
    return (
        f"{known}Give it a file with an address a line, by --urls FILE or -a urls=FILE, "
        f"or set start_urls in [sources.{source.name}] of meda.toml."
    )


def start_points(scope: Scope) -> list[Link]:
    """The pages that the settings name. There are none where categories are to be listed."""
    source = scope.source
    if source.urls is not None:
        given, where = read_list(source.urls), source.urls
    elif missing := missing_start(scope):
        can_guess = source.base_url and source.protocol != "wikipedia"
        require(can_guess, f"{source.name} has nowhere to begin. {missing}")
        # A mirror's front page may well lead to all that it holds.
        given, where = [f"{scope.home}/" if source.hosts else str(source.base_url)], "base_url"
    elif source.protocol == "wikipedia":
        return []
    else:
        given, where = list(source.start_urls or source.sitemaps), "start_urls"
    if source.protocol == "wikipedia":
        links = articles(scope, given)
    else:
        links = [link for line in given if (link := _start_point(scope, line))]
    require(
        links,
        f"{where} holds no address on {', '.join(source.hosts) or 'any site'}. Give addresses "
        f"such as {scope.home or 'https://example.org'}/page, or change the source's hosts.",
    )
    if strays := len(given) - len(links):
        logger.warning("%s: left out %d that are no addresses of this source.", where, strays)
    return links


def articles(scope: Scope, titles: Iterable[str]) -> list[Link]:
    own = (title for title in titles if "://" not in title or scope.locate(title))
    return [link for title in own if (link := scope.link(scope.home + article_path(title)))]


def sitemaps(scope: Scope, origin: str, named_in_robots: Iterable[str]) -> list[Link]:
    """The sitemaps to try for the site at `origin`."""
    source = scope.source
    if source.urls is not None:
        return []
    found = (*named_in_robots, "/sitemap.xml", f"{scope.home}/sitemap.xml")
    urls = (*source.sitemaps, *(found if source.follow_links else ()))
    return [link for url in urls if (link := scope.link(url, origin, Role.SITEMAP))]


def _start_point(scope: Scope, line: str) -> Link | None:
    is_sitemap = _SITEMAP.match(line) or line in scope.source.sitemaps
    return scope.link(with_scheme(line), scope.home, Role.SITEMAP if is_sitemap else Role.PAGE)
