"""`scrapy list`. Sources are data, so Scrapy's search for spider classes finds none."""

import argparse

from scrapy.commands import ScrapyCommand

from crawler.sources import SOURCES


class Command(ScrapyCommand):
    requires_project = True
    requires_crawler_process = False

    def short_desc(self) -> str:
        return "List the sources"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        print(*SOURCES, sep="\n")
