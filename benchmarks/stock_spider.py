"""The crawl that one would write with Scrapy's `CrawlSpider`, `LinkExtractor` and trafilatura.

python -m benchmarks.stock_spider URL DATABASE
"""

import sqlite3
import sys
from typing import Any
from urllib.parse import urlsplit

import trafilatura
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


def crawl(url: str, database: sqlite3.Connection) -> None:
    class Spider(CrawlSpider):
        name = "stock"
        start_urls = (url,)
        rules = (Rule(LinkExtractor(allow_domains=urlsplit(url).netloc), "store", follow=True),)

        def store(self, response: Response, **_: Any) -> None:
            text = trafilatura.extract(response.text, include_comments=False) or ""
            rows = [(response.url, line) for line in text.splitlines()]
            database.executemany("INSERT INTO paragraphs VALUES (?, ?)", rows)

    quiet = {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False, "LOG_LEVEL": "ERROR"}
    process = AsyncCrawlerProcess({**quiet, "DOWNLOAD_DELAY": 0, "COOKIES_ENABLED": False})
    process.crawl(Spider)
    process.start()


if __name__ == "__main__":
    # One transaction and no index, which is the least that storing can cost.
    with sqlite3.connect(sys.argv[2]) as connection:
        connection.execute("CREATE TABLE paragraphs (url, text)")
        crawl(sys.argv[1], connection)
