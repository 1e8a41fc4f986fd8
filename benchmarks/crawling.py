"""Crawl to database: `meda crawl` beside `CrawlSpider` + `LinkExtractor` + trafilatura.

The site is made of real pages from `MEDA_TEST_DATA`, whose links are aimed at each other. Each
crawler is timed as a whole process, start-up included. The server's time is not counted.
Chromium's is, and meda's log says how many pages it rendered, if any.

python -m benchmarks.crawling [--pages 3000] [--memory [PAGES ...]]
"""

import argparse
import gzip
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from benchmarks.real_data import data_folder
from meda.loopback import serve

MENU_PAGES = 60
_LINK = re.compile(rb"""(?i)(<a\s[^>]*?\bhref\s*=\s*)(?:"[^"]*"|'[^']*'|[^\s>]+)""")
# These would lead meda to addresses that the peer does not follow, or have it skip the page.
_DETOURS = re.compile(rb"(?i)<(?:base|iframe|embed|object|area)\b[^>]*>|<meta[^>]*refresh[^>]*>")


@contextmanager
def site(templates: list[bytes], pages: int) -> Iterator[str]:
    """Two thirds of a page's links are a menu. The rest go anywhere, and two to its children."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            match = re.fullmatch(r"/(?:emne/side-(\d+)\.html)?", self.path)
            body = page(int(match[1] or 0)) if match else b""
            self.send_response(200 if match else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    def address(number: int) -> bytes:
        return b'"/emne/side-%d.html"' % (number % pages)

    def page(number: int) -> bytes:
        draw = random.Random(number).randrange
        menu = min(MENU_PAGES, pages)
        html = _LINK.sub(
            lambda link: link[1] + address(draw(menu if draw(3) else pages)),
            templates[number % len(templates)],
        )
        return b"%s<a href=%s></a><a href=%s></a>" % (
            html,
            *map(address, (2 * number, 2 * number + 1)),
        )

    with serve(Handler) as url:
        yield url


def run(*arguments: str, folder: str) -> tuple[float, float]:
    """The CPU-seconds and the peak megabytes of a Python process."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "MEDA_DB": ""}
    command = [sys.executable, "-m", *arguments]
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(name: str, templates: list[bytes], pages: int) -> float:
    with site(templates, pages) as url, tempfile.TemporaryDirectory() as folder:
        if name == "meda":
            seconds, megabytes = run("meda", "crawl", "site", "--base-url", url, folder=folder)
        else:
            seconds, megabytes = run("benchmarks.stock_spider", url, "meda.db", folder=folder)
        page = "document_id" if name == "meda" else "url"
        with closing(sqlite3.connect(Path(folder, "meda.db"))) as database:
            query = f"SELECT count(DISTINCT {page}), sum(length(text)) FROM paragraphs"
            documents, characters = database.execute(query).fetchone()
    print(
        f"| {name} | {pages:,} | {seconds:.1f} | {pages / seconds:.0f} | {documents:,} "
        f"| {characters / documents:,.0f} | {megabytes:.0f} |",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--collection", choices=["articles", "snippets"], default="articles")
    parser.add_argument(
        "--memory", type=int, nargs="*", help="meda alone, at these sizes (5000 50000)"
    )
    options = parser.parse_args()
    if (data := data_folder()) is None:
        sys.exit("Set MEDA_TEST_DATA to the folder that holds web_pages.")
    files = sorted((data / "web_pages" / options.collection / "html").glob("*.gz"))
    templates = [_DETOURS.sub(b"", gzip.decompress(file.read_bytes())) for file in files]
    links = sum(len(_LINK.findall(html)) for html in templates) / len(templates)
    print(f"{len(templates)} real pages, with {links:.0f} links each on average\n")
    print("| crawler | pages | CPU s | pages/CPU s | documents | characters each | peak MB |")
    print("|---" * 7 + "|")
    if options.memory is not None:
        for pages in options.memory or (5_000, 50_000):
            measure("meda", templates, pages)
        return
    own, peer = (measure(name, templates, options.pages) for name in ("meda", "CrawlSpider"))
    print(f"\nmeda is {peer / own:.1f}x as fast.")


if __name__ == "__main__":
    main()
