"""The `[crawl]` and `[sources.NAME]` tables of the settings file."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from crawler.sources import SOURCES, Source
from meda_core.errors import require
from meda_core.settings import build, read_settings, refuse_unknown

DEFAULT_PATH = Path("meda.toml")


@dataclass(frozen=True, kw_only=True, slots=True)
class CrawlSettings:
    sources: tuple[str, ...] = ()
    """The sources that `meda run` crawls."""
    contact: str = ""
    """An e-mail or web address where a site's owner can reach you. It goes in the user agent."""
    delay_seconds: float | None = None
    """The least pause between two requests to a site. Unset, it is 1, and 0 on loopback."""
    timeout_seconds: float = 60.0
    """How long one reply may take."""

    def __post_init__(self) -> None:
        require(self.contact.isprintable(), "contact must be one line of text.")
        require(0 <= (self.delay_seconds or 0) <= 3600, "delay_seconds must be from 0 to 3600.")
        require(0 < self.timeout_seconds <= 3600, "timeout_seconds must be above 0, up to 3600.")


def load_crawl_settings(path: Path | None) -> tuple[CrawlSettings, dict[str, Source]]:
    """The crawl settings and every source, with the file's overrides.

    Without a path, the file is `meda.toml` in the current folder, if there is one.
    """
    if path is None and not DEFAULT_PATH.exists():
        return CrawlSettings(), dict(SOURCES)
    path = path or DEFAULT_PATH
    tables = read_settings(path)
    settings = build(CrawlSettings, tables.get("crawl", {}), f"{path} [crawl]")
    overrides = tables.get("sources", {})
    require(isinstance(overrides, dict), f"{path}: list the sources to crawl under [crawl].")
    refuse_unknown(overrides, SOURCES, f"{path} [sources]")
    sources = dict(SOURCES)
    for name, table in overrides.items():
        where = f"{path} [sources.{name}]"
        source = build(Source, table, where, defaults=SOURCES[name])
        require(source.name == name, f"{where}: a source cannot be renamed. Remove `name`.")
        if source.urls is not None:
            file = path.parent / Path(source.urls).expanduser()
            source = dataclasses.replace(source, urls=str(file))
        sources[name] = source
    refuse_unknown(settings.sources, sources, f"{path} [crawl] sources")
    return settings, sources
