"""Which crawls a database has seen, and under which settings."""

import dataclasses
from typing import Any

import sqlalchemy as sa

from crawler.sources import Source
from crawler.urls.addresses import read_list
from db.crawl_tables import crawls
from db.database import Database
from meda_core.files import value_checksum

EXTRACTION_VERSION = 2
"""Raise it when the code gets other text or links from the same page, so that none is a 304."""

CrawlRow = sa.Row[*tuple[Any, ...]]

_START_FIELDS = ("start_urls", "sitemaps", "categories", "excluded_categories", "category_depth")
_PLACES = ("base_url", "urls", "excluded_titles", "petscan_url")


def is_up_to_date(database: Database, source: Source) -> bool:
    """Whether the latest crawl of `source` finished well, with the settings that it has now."""
    with database.read() as connection:
        latest = latest_crawl(connection, crawls.c.source == source.name)
    return (
        latest is not None
        and latest.succeeded
        and (latest.rules, latest.start) == (rules_digest(source), start_digest(source))
    )


def latest_crawl(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> CrawlRow | None:
    query = sa.select(crawls).where(*conditions).order_by(crawls.c.id.desc()).limit(1)
    return connection.execute(query).first()


def rules_digest(source: Source) -> str:
    """Stands for everything that decides what is taken from a page."""
    fields = dataclasses.asdict(source).items()
    rules = {name: value for name, value in fields if name not in (*_START_FIELDS, *_PLACES)}
    return value_checksum([EXTRACTION_VERSION, rules, read_list(source.excluded_titles)])


def start_digest(source: Source) -> str:
    """Stands for where a crawl begins. A file of addresses counts by its content."""
    starts = [getattr(source, name) for name in _START_FIELDS]
    return value_checksum([starts, (source.base_url or "").rstrip("/"), read_list(source.urls)])
