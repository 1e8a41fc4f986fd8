"""`scrapy crawl`. Scrapy's own prints a traceback for a mistake, and exits with 0 on no text."""

import argparse
import sys
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from meda_core.errors import UserError, require
from meda_core.logs import log_to_stderr
from meda_core.settings import refuse_unknown

_ARGUMENTS = ("base_url", "urls", "db", "settings")


class Command(ScrapyCommand):
    requires_project = True
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] <source>..."

    def short_desc(self) -> str:
        return "Crawl web sources into meda's database"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-a",
            dest="arguments",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="base_url=URL, urls=FILE, db=URL or settings=FILE (may be repeated)",
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if not args:
            raise UsageError("Name a source, as in `scrapy crawl netdoktor`.")
        if options := [argument for argument in args if argument.startswith("-")]:
            raise UsageError(f"{options[0]} is not an option of this command.")
        log_to_stderr()
        try:
            self._crawl(args, opts.arguments)
        except (UserError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            self.exitcode = 1

    def _crawl(self, names: list[str], arguments: list[str]) -> None:
        from crawler.runner import crawl

        require(all("=" in pair for pair in arguments), "Write each argument as -a NAME=VALUE.")
        given = dict(pair.split("=", 1) for pair in arguments)
        refuse_unknown(given, _ARGUMENTS, "-a")
        summaries = crawl(
            names,
            database_url=given.get("db"),
            settings_path=Path(given["settings"]) if "settings" in given else None,
            base_url=given.get("base_url"),
            urls=given.get("urls"),
            scrapy_settings=self.settings,
        )
        for summary in summaries:
            print(summary)
