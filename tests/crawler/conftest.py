import hashlib
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Seen:
    path: str
    headers: dict
    at: float


class Site(ThreadingHTTPServer):
    """A site on loopback. A page is HTML, `(status, headers, body)` or a function giving either."""

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.seen = pages, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def paths(self):
        return sorted(request.path for request in self.seen)

    def handle_error(self, *_):
        """Crawlers that are killed, or that refuse a large page, hang up."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(Seen(self.path, dict(self.headers), time.monotonic()))
        page = self.server.pages.get(self.path, (404, {}, b""))
        page = page() if callable(page) else page
        if isinstance(page, str):
            etag = f'"{hashlib.sha256(page.encode()).hexdigest()}"'
            headers = {"Content-Type": "text/html; charset=utf-8", "ETag": etag}
            same = self.headers["If-None-Match"] == etag
            page = (304, headers, b"") if same else (200, headers, page.encode())
        status, headers, body = page
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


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

    def read():
        query = """SELECT url, text FROM documents JOIN paragraphs ON documents.id = document_id
                   WHERE retired_at IS NULL ORDER BY url, position"""
        found = {}
        with closing(sqlite3.connect(tmp_path / "meda.db")) as connection:
            for url, text in connection.execute(query):
                found.setdefault("/" + url.split("/", 3)[3], []).append(text)
        return found

    return read
