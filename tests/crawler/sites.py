"""Sites on loopback, the pieces that they are made of, and reading a reply without a site."""

import hashlib
import json
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from scrapy.http import Response

from crawler.reading.replies import Reader
from crawler.reservations import Reservation
from crawler.urls.scope import Scope
from crawler.visits import Target
from meda_core.workers import Worker

HTML = {"Content-Type": "text/html"}
TDM_FILE = "/.well-known/tdmrep.json"


@dataclass
class Seen:
    path: str
    headers: dict
    at: float


class Site(ThreadingHTTPServer):
    """A site on loopback. A page is HTML, `(status, headers, body)` or a function giving either.

    The function at a path that ends in "?" answers any query, which it gets as a dict.
    """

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
        path, _, query = self.path.partition("?")
        page = self.server.pages.get(self.path, (404, {}, b""))
        page = page() if callable(page) else page
        if query and (api := self.server.pages.get(f"{path}?")):
            page = api(dict(parse_qsl(query)))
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

    do_POST = do_GET

    def log_message(self, *_):
        pass


def page(text, *links):
    menu = "".join(f'<a href="{link}">videre</a>' for link in links)
    return f"<html><body><nav>{menu}</nav><main><p>{text}</p></main></body></html>"


def redirect(location):
    return 301, {"Location": location}, b""


def sitemap(root, *urls):
    return f"<{root}>{''.join(f'<x><loc>{url}</loc></x>' for url in urls)}</{root}>".encode()


def as_json(value, **headers):
    return 200, {"Content-Type": "application/json", **headers}, json.dumps(value).encode()


def pdf(text, xmp=""):
    content = f"BT /F1 12 Tf 72 700 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Metadata 5 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F1"
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        f"<</Type/Metadata/Subtype/XML/Length {len(xmp)}>>stream\n{xmp}\nendstream",
    ]
    body = "".join(f"{n} 0 obj{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("cp1252")


def read(source, url, body, headers=HTML, status=200):
    """The visit that a reply makes."""
    body = body.encode() if isinstance(body, str) else body
    reply = Response(url, status=status, headers=headers, body=body)
    with Worker() as worker:
        return Reader(Scope(source), worker).read(Target(url), reply, Reservation())


def texts(visit):
    return [paragraph.text for paragraph in visit.document.paragraphs]
