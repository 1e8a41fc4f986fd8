"""What describes a web source. `[sources.NAME]` in `meda.toml` sets any field but the name."""

import re
from dataclasses import dataclass
from typing import Literal

from selectolax.lexbor import LexborHTMLParser

from corpus.html.parsing import select
from crawler.urls.addresses import split_address
from meda_core.errors import require

PETSCAN_URL = "https://petscan.wmcloud.org/"


@dataclass(frozen=True, kw_only=True, slots=True)
class Source:
    name: str
    protocol: Literal["html", "domino", "wikipedia"] = "html"
    """Domino is the JSON of e-Dok and VIP. Wikipedia's pages are listed by category."""
    language: str = ""
    """The language that the site is asked for, and the Wikipedia that is crawled."""
    licence: str = ""
    """Empty when none is stated, which counts as restricted."""
    permission: str = ""
    """Who allowed text mining, and when. With it, the site's reservations are passed over."""

    hosts: tuple[str, ...] = ()
    """The only hosts that are asked for anything. Unset, those of the start points."""
    start_urls: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()
    """Sitemaps besides /sitemap.xml and those that robots.txt names."""
    base_url: str | None = None
    """A mirror that is crawled instead of the hosts."""
    urls: str | None = None
    """A file of addresses to start from, instead of the start URLs and the sitemaps."""
    follow_links: bool = True

    paths: tuple[str, ...] = ()
    """If set, only pages whose path begins with one of these. `*` and a final `$` may be used."""
    excluded_paths: tuple[str, ...] = ()
    index_paths: tuple[str, ...] = ()
    """Pages that are read for their links alone."""
    excluded_words: tuple[str, ...] = ()
    """An address that holds one of these anywhere is never fetched."""
    excluded_sections: tuple[str, ...] = ()
    """The same for words with other meanings: they count only where they name a section."""
    forum_words: tuple[str, ...] = ()
    """As `excluded_words`, and teasers that link to such an address are left out of other pages."""
    question_words: tuple[str, ...] = ()
    """An address that holds one of these is a reader's question. Only the answer is kept."""

    content_selectors: tuple[str, ...] = ()
    """CSS selectors for the main text. It is found without them where none matches."""
    keep_selectors: tuple[str, ...] = ()
    """CSS selectors for what is always text, beside whatever else is found."""
    remove_selectors: tuple[str, ...] = ()
    """CSS selectors for what is never text, such as adverts."""
    image_selectors: tuple[str, ...] = ()
    """CSS selectors for images whose `alt` is text."""
    title_selectors: tuple[str, ...] = ()
    answer_selectors: tuple[str, ...] = ()
    """CSS selectors for the professional's answer, where the usual names and labels miss it."""
    remove_lines: tuple[str, ...] = ()
    """Links and paragraphs that say just this are left out."""
    remove_headings: tuple[str, ...] = ()
    """Headings that are left out with all that stands under them."""
    render: Literal["auto", "always", "never"] = "auto"
    """Which pages have their scripts run in Chromium. Auto takes those that are empty without."""
    store_pages: bool = True

    excluded_departments: tuple[str, ...] = ()
    department_selectors: tuple[str, ...] = ()
    department_labels: tuple[str, ...] = ()
    """What stands before the department that a document belongs to."""
    audience_labels: tuple[str, ...] = ()
    """What stands before the departments that it applies to."""

    categories: tuple[str, ...] = ()
    excluded_categories: tuple[str, ...] = ()
    category_depth: int = 5
    excluded_titles: str | None = None
    """A file of articles to leave out."""
    petscan_url: str = PETSCAN_URL

    max_depth: int = 100
    """The most links and redirects between a start point and a page."""
    max_urls: int = 500_000
    """The most addresses that are queued."""
    max_combinations: int = 2000
    """A section that has so many addresses made of the same few parts is taken for endless."""
    max_page_bytes: int = 10 * 2**20
    """The size of the largest page that is read, after decompression."""
    max_file_bytes: int = 100 * 2**20
    """The same for an address that ends as a PDF or Word file's does."""

    def __post_init__(self) -> None:
        self._check_addresses()
        words = (*self.excluded_words, *self.excluded_sections, *self.forum_words)
        for word in (*words, *self.question_words):
            require(any(map(str.isalnum, word)), f"The URL rule '{word}' holds no word. Remove it.")
        for path in (*self.paths, *self.excluded_paths, *self.index_paths):
            require(path.startswith(("/", "*")), f"The path '{path}' must begin with / or *.")
        for line in (*self.categories, *self.excluded_categories):
            # PetScan drops a line with any other ending, and says nothing.
            require(
                re.fullmatch(r"[^|\n]+(?:\|[0-9]+)?", line),
                f"Write the category '{line}' as a name, or with its depth as 'Name|3'.",
            )
        empty = LexborHTMLParser("")
        for field in self.__dataclass_fields__:
            for selector in getattr(self, field) if field.endswith("_selectors") else ():
                select(empty, selector)
        require(
            re.fullmatch(
                "[A-Za-z-]+" if self.protocol == "wikipedia" else "[A-Za-z-]*", self.language
            ),
            "language must be a code such as 'da'.",
        )
        for field in ("max_depth", "category_depth"):
            require(getattr(self, field) >= 0, f"{field} must be 0 or more.")
        for field in ("max_urls", "max_combinations", "max_page_bytes", "max_file_bytes"):
            require(getattr(self, field) > 0, f"{field} must be 1 or more.")

    def _check_addresses(self) -> None:
        for host in self.hosts:
            require(
                "/" not in host and split_address(f"https://{host}"),
                f"hosts holds '{host}'. Give the name alone, such as 'example.org'.",
            )
        for url in (*self.start_urls, *self.sitemaps, self.petscan_url):
            require(split_address(url), f"'{url}' is not an address. Begin it with https://.")
        if self.base_url is not None:
            require(
                split_address(self.base_url) and not set("@?#") & set(self.base_url),
                "The base URL must look like http://HOST:PORT or https://HOST/FOLDER, "
                "without a password or a query.",
            )
