"""How long the pages of `meda serve` take, asked over HTTP as a browser asks.

python -m benchmarks.serving --words 134000000
python -m benchmarks.serving --db postgresql://…   (a corpus of your own; it gets a search index)
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import requests
import sqlalchemy as sa

from benchmarks.commands import meda
from benchmarks.generated_text import write_corpus
from benchmarks.real_data import data_folder
from corpus.search_index import catch_up
from db.crawl_tables import crawl_urls, crawls
from db.database import Database
from db.tables import documents, paragraphs, totals

SOURCES = 5
LIMIT_MS = 200


def build(folder: Path, words: int, url: str) -> None:
    """Five sources, a book with a fiftieth of the words, and a crawl with an address a document."""
    data = data_folder() or sys.exit("Set MEDA_TEST_DATA, or give --db.")
    write_corpus(folder / "text", data, words, files=SOURCES * 10)
    book, *files = sorted((folder / "text").iterdir())
    text = "\n".join(json.loads(line)["text"] for line in book.read_bytes().splitlines())
    book.write_text(json.dumps({"id": "book", "text": text}))
    parts = {"book": [book]} | {f"source-{n}": files[n::SOURCES] for n in range(SOURCES)}
    for name, own in parts.items():
        meda("import", *own, "--source", name, "--db", url)
    print(f"clean: {meda('clean', '--db', url)}")
    with Database(url) as database, database.write() as connection:
        site = {"source": "source-0", "mirror": ""}
        started = connection.scalar(sa.select(sa.func.min(documents.c.retrieved_at)))
        progress = {"started_at": started, "succeeded": False, "stored": 0, "retired": 0}
        connection.execute(crawls.insert(), site | progress | {"rules": "", "start": ""})
        outcome = sa.case((documents.c.id % 20 == 0, "not_found"), else_="kept")
        constants = map(sa.literal, (*site.values(), "page", 0))
        rows = sa.select(*documents.c["id", "url"], outcome, *constants)
        columns = ["id", "url", "outcome", *site, "role", "depth"]
        connection.execute(crawl_urls.insert().from_select(columns, rows))


def pages(database: Database) -> dict[str, list[str]]:
    """The addresses of each kind of page. Documents differ, so that none is cached."""
    with database.read() as connection:
        ids = connection.scalars(sa.select(documents.c.id)).all()
        last = connection.scalar(sa.select(sa.func.max(paragraphs.c.id)))
        longest = sa.select(*paragraphs.c["document_id", "position"])
        book, end = connection.execute(
            longest.order_by(paragraphs.c.position.desc()).limit(1)
        ).one()
        sums = connection.execute(sa.select(totals).where(totals.c.paragraphs > 0)).all()
    sources = sorted({row.source for row in sums})
    reasons = [row for row in sums if row.verdict not in ("kept", "excluded")]

    def search(*queries: str, **more: object) -> list[str]:
        return [f"/search?{urlencode({'q': query, **more})}" for query in queries]

    return {
        "overview": ["/?"],
        "search, common word": search("og", "i", "at"),
        "search, two words": search("og i", "warfarin blødning", "dosis børn"),
        "search, phrase": search('"af de"', '"forhøjet blodtryk"'),
        "search, no hit": search("findesikke", "og findesikke"),
        "search, common words in no phrase": search('"og og og og"'),
        "search, one source": [url for name in sources for url in search("og", source=name)],
        "search, deep page": search("og", "dosis", start=last * 9 // 10),
        "documents of a source": [f"/documents?{urlencode({'source': name})}" for name in sources],
        "document": [f"/documents/{key}?" for key in random.Random(0).choices(ids, k=30)],
        f"document of {end + 1:,} paragraphs": [f"/documents/{book}?at={at}" for at in (0, end)],
        "dropped paragraphs": [
            f"/dropped?{urlencode({'source': row.source, 'reason': row.verdict})}"
            for row in reasons
        ],
        "crawl errors": ["/crawls/1?outcome=not_found"],
        "review": ["/review?"],
        "exports and runs": ["/outputs?"],
    }


@contextmanager
def served(url: str, folder: Path) -> Iterator[list[str]]:
    """Yields the server's origin, and the query that holds its token."""
    command = [sys.executable, "-m", "meda", "serve", "--port=0", f"--db={url}"]
    with subprocess.Popen([*command, f"--folder={folder}"], stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip().split("/?")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=134_000_000)
    parser.add_argument("--db", help="A corpus to use. If it is empty, it is filled and kept.")
    parser.add_argument(
        "--repeats", type=int, default=10, help="The least requests a kind of page."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        url = options.db or f"sqlite:///{folder}/meda.db"
        with Database(url) as database:
            with database.read() as connection:
                is_empty = connection.scalar(sa.select(documents.c.id).limit(1)) is None
            if is_empty:
                build(folder, options.words, url)
            catch_up(database)
            kinds = pages(database)
        with served(url, folder) as (origin, token), requests.Session() as session:
            print(f"{'page':40}{'median':>10}{'worst':>10}")
            for kind, paths in filter(lambda item: item[1], kinds.items()):
                times, is_partial = [], False
                for path in paths * -(-options.repeats // len(paths)):
                    started = time.perf_counter()
                    response = session.get(f"{origin}{path}&{token}")
                    times.append(1000 * (time.perf_counter() - started))
                    response.raise_for_status()
                    is_partial |= "This search is slow" in response.text
                note = "  over the limit" * (max(times) > LIMIT_MS) + "  cut short" * is_partial
                print(f"{kind:40}{statistics.median(times):7.0f} ms{max(times):7.0f} ms{note}")


if __name__ == "__main__":
    main()
