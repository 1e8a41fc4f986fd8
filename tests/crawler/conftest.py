import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from crawler.reading.copies import html_of
from crawler.visits import Copy
from tests.crawler.sites import Site


@pytest.fixture(autouse=True)
def _no_ambient_contact(monkeypatch):
    monkeypatch.delenv("MEDA_CONTACT", raising=False)


@pytest.fixture
def serve():
    sites = []

    def start(pages):
        sites.append(site := Site(pages))
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        return site

    yield start
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def scrapy(tmp_path):
    """Runs Scrapy's command line in `tmp_path`, which gets a `scrapy.cfg`."""
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = crawler.settings\n")

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "scrapy", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture
def corpus(tmp_path):
    """The paragraphs of each live document in `tmp_path`, by the path of its address."""

    def read(source="%"):
        query = """SELECT url, text FROM documents JOIN paragraphs ON documents.id = document_id
                   WHERE retired_at IS NULL AND source LIKE ? ORDER BY url, position"""
        found = {}
        with closing(sqlite3.connect(tmp_path / "meda.db")) as connection:
            for url, text in connection.execute(query, [source]):
                found.setdefault("/" + url.split("/", 3)[3], []).append(text)
        return found

    return read


@pytest.fixture
def stored_pages(tmp_path):
    """The HTML of each page that is stored in `tmp_path`, by the path of its address."""

    def read():
        with closing(sqlite3.connect(tmp_path / "meda.db")) as connection:
            rows = connection.execute("SELECT url, format, body FROM stored_pages").fetchall()
        return {"/" + url.split("/", 3)[3]: html_of(Copy(*copy)) for url, *copy in rows}

    return read
