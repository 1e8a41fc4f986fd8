"""The web sources, as data. `[sources.NAME]` in `meda.toml` overrides any field but the name."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawler.urls.addresses import split_address
from meda_core.errors import UserError, require


@dataclass(frozen=True, kw_only=True, slots=True)
class Source:
    name: str
    hosts: tuple[str, ...]
    """The only hosts that are asked for anything. Each stands for its `www.` twin too."""
    start_urls: tuple[str, ...]
    sitemaps: tuple[str, ...] = ()
    """Sitemaps besides /sitemap.xml and those that robots.txt names."""
    base_url: str | None = None
    """A mirror that is crawled instead of the hosts."""
    urls: str | None = None
    """A file of addresses to start from, instead of the start URLs and the sitemaps."""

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
    remove_selectors: tuple[str, ...] = ()
    """CSS selectors for what is never text, such as adverts."""
    answer_selectors: tuple[str, ...] = ()
    """CSS selectors for the professional's answer, where the usual names and labels miss it."""
    licence: str = ""
    """Empty when none is stated, which counts as restricted."""

    max_depth: int = 100
    """The most links and redirects between a start point and a page."""
    max_urls: int = 500_000
    """The most addresses that are queued, which ends an endless space of addresses."""
    max_page_bytes: int = 10 * 2**20
    """The size of the largest page that is read, after decompression."""

    def __post_init__(self) -> None:
        require(self.hosts, "hosts is empty. Name at least one, such as 'example.org'.")
        for host in self.hosts:
            require(
                "/" not in host and split_address(f"https://{host}"),
                f"hosts holds '{host}'. Give the name alone, such as 'example.org'.",
            )
        for url in (*self.start_urls, *self.sitemaps):
            require(split_address(url), f"'{url}' is not an address. Begin it with https://.")
        if self.base_url is not None:
            require(
                split_address(self.base_url) and not set("@?#") & set(self.base_url),
                "The base URL must look like http://HOST:PORT or https://HOST/FOLDER, "
                "without a password or a query.",
            )
        words = (*self.excluded_words, *self.excluded_sections, *self.forum_words)
        for word in (*words, *self.question_words):
            require(any(map(str.isalnum, word)), f"The URL rule '{word}' holds no word. Remove it.")
        for selector in (*self.content_selectors, *self.remove_selectors, *self.answer_selectors):
            try:
                LexborHTMLParser("").css(selector)
            except SelectolaxError:
                raise UserError(f"'{selector}' is not a CSS selector. Correct it.") from None
        require(self.max_depth >= 0, "max_depth must be 0 or more.")
        require(self.max_urls > 0, "max_urls must be 1 or more.")
        require(self.max_page_bytes > 0, "max_page_bytes must be 1 or more.")


NETDOKTOR = Source(
    name="netdoktor",
    hosts=("netdoktor.dk",),
    start_urls=("https://netdoktor.dk/",),
    # Appendix A.1 of the MeDa-BERT paper, with the calculators and the word "forum" added.
    excluded_words=(
        "testdigselv",
        "behandlerguiden",
        "nyhedsbrev",
        "nyheder",
        "privacypolicy",
        "kontaktnetdoktor",
        "cookieinformation",
        "disclaimer",
        "sponsorindhold",
        "interactivetests",
    ),
    excluded_sections=("kultur", "interactive"),
    forum_words=("debat", "discussions", "forum"),
    question_words=("brevkasse",),
    remove_selectors=(".common-advert-bold",),
)

SOURCES = {source.name: source for source in (NETDOKTOR,)}
