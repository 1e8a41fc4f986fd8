"""`scrapy list`. Sources are data, so Scrapy's search for spider classes finds none."""

import argparse

from scrapy.commands import ScrapyCommand

from crawler.config import load_crawl_settings
from meda_core.errors import UserError


class Command(ScrapyCommand):
    requires_project = True
    requires_crawler_process = False

    def short_desc(self) -> str:
        return "List the sources"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            print(*load_crawl_settings(None)[1], sep="\n")
        except UserError as error:
            raise SystemExit(f"Error: {error}") from None
