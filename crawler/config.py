"""The `[crawl]` and `[sources.NAME]` tables of the settings file."""

import dataclasses
import difflib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from crawler.catalogue import SITE, SOURCES
from crawler.sources import Source
from meda_core import __version__
from meda_core.errors import require
from meda_core.settings import build, read_settings, refuse_unknown

DEFAULT_PATH = Path("meda.toml")
ROBOT_NAME = "meda"


@dataclass(frozen=True, kw_only=True, slots=True)
class CrawlSettings:
    sources: tuple[str, ...] = ()
    """The sources that `meda run` crawls."""
    contact: str = ""
    """An e-mail or web address where a site's owner can reach you. Unset, it is `MEDA_CONTACT`."""
    delay_seconds: float | None = None
    """The least pause between two requests to a site. Unset, it is 1, and 0 on loopback."""
    timeout_seconds: float = 60.0
    """How long one reply may take."""
    takeover_seconds: float = 20.0
    """On PostgreSQL: how long this crawler may be silent before another takes its sources."""
    chromium: str = ""
    """The browser's program. Unset, it is looked for on PATH, and then among Playwright's own."""

    def __post_init__(self) -> None:
        require(self.contact.isprintable(), "contact must be one line of text.")
        require(0 <= (self.delay_seconds or 0) <= 3600, "delay_seconds must be from 0 to 3600.")
        require(0 < self.timeout_seconds <= 3600, "timeout_seconds must be above 0, up to 3600.")
        require(1 <= self.takeover_seconds <= 3600, "takeover_seconds must be from 1 to 3600.")

    @property
    def user_agent(self) -> str:
        about = "; ".join(filter(None, ["text corpus for language models", self.contact]))
        return f"{ROBOT_NAME}/{__version__} ({about})"


def load_crawl_settings(path: Path | None) -> tuple[CrawlSettings, dict[str, Source]]:
    """The crawl settings and every source, with the file's overrides and its own sites.

    Without a path, the file is `meda.toml` in the current folder, if there is one.
    """
    tables = read_settings(path or DEFAULT_PATH) if path or DEFAULT_PATH.exists() else {}
    path = path or DEFAULT_PATH
    settings = build(CrawlSettings, tables.get("crawl", {}), f"{path} [crawl]")
    contact = settings.contact.strip() or os.environ.get("MEDA_CONTACT", "").strip()
    overrides = tables.get("sources", {})
    require(isinstance(overrides, dict), f"{path}: list the sources to crawl under [crawl].")
    sources = SOURCES | {name: _source(name, table, path) for name, table in overrides.items()}
    refuse_unknown(settings.sources, sources, f"{path} [crawl] sources")
    return dataclasses.replace(settings, contact=contact), sources


def choose_sources(
    names: Iterable[str], path: Path | None, base_url: str | None = None, urls: object = None
) -> tuple[CrawlSettings, list[Source]]:
    """The named sources, with what a command line adds to the file."""
    settings, known = load_crawl_settings(path)
    refuse_unknown(names := list(dict.fromkeys(names)), known, "Sources")
    sources = [known[name] for name in names]
    if base_url is not None:
        sources = [dataclasses.replace(source, base_url=base_url) for source in sources]
    if urls is not None:
        sources = [dataclasses.replace(source, urls=str(urls)) for source in sources]
    return settings, sources


def _source(name: str, table: object, path: Path) -> Source:
    where = f"{path} [sources.{name}]"
    defaults = SOURCES.get(name) or dataclasses.replace(SITE, name=name)
    source = build(Source, table, where, defaults=defaults)
    require(source.name == name, f"{where}: a source cannot be renamed. Remove `name`.")
    if name not in SOURCES and not (source.start_urls or source.hosts or source.sitemaps):
        if difflib.get_close_matches(name.lower(), SOURCES, cutoff=0.8):
            refuse_unknown([name], SOURCES, f"{path} [sources]")
        require(
            source.base_url or source.urls or source.categories,
            f"{where}: '{name}' is not known. For a site of your own, give start_urls.",
        )
    require(re.fullmatch(r"\w[\w.-]*", name), f"{where}: use letters, digits and - in the name.")

    def locate(file: str | None) -> str | None:
        return None if file is None else str(path.parent / Path(file).expanduser())

    return dataclasses.replace(
        source, urls=locate(source.urls), excluded_titles=locate(source.excluded_titles)
    )
