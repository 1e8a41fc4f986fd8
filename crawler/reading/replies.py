"""From a reply to what the corpus and the queue take from it."""

import dataclasses
import logging
import re
from functools import partial
from urllib.parse import unquote

from scrapy.http import Response

from corpus.formats.extraction import extract, seconds_for
from corpus.html.parsing import decode_page
from crawler.reading.domino import DominoReader
from crawler.reading.headers import REDIRECTS, header, redirect_target, validators_of
from crawler.reading.links import follow
from crawler.reading.pages import kept, read_page
from crawler.reading.sitemaps import SitemapTooLarge, read_sitemap
from crawler.reservations import Reservation
from crawler.urls.rules import is_file
from crawler.urls.scope import Scope
from crawler.visits import Format, Outcome, Role, Target, Visit
from meda_core.errors import UserError
from meda_core.workers import Worker, WorkerLost

logger = logging.getLogger(__name__)

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_HTML_START = re.compile(
    rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|frameset)"
)
_PACKAGES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILE_TYPE = re.compile("(?i)application/(?:msword|.*wordprocessingml|.*opendocument.text)")
_FILE_NAME = re.compile(r"(?i)filename\*?=(?:utf-8'')?\"?([^\";]+)")
_ASK_AGAIN = (
    *(Outcome.UNREADABLE, Outcome.FAILED, Outcome.SHELL),
    *(Outcome.RESERVED, Outcome.GONE, Outcome.REFUSED),
)
"""These may change while the reply stays the same."""


def holds_file(response: Response) -> bool:
    """Whether the reply is for the file readers, which may take a while."""
    body = response.body
    if body.startswith(_PACKAGES):  # Spreadsheets and slides begin in the same way.
        is_typed = _FILE_TYPE.match(header(response, "Content-Type"))
        return bool(is_typed) or is_file(_file_name(response)) or b"word/document.xml" in body
    return body.startswith(b"{\\rtf") or (b"%PDF-" in body[:1024] and not _HTML_START.match(body))


def text_of(response: Response) -> str:
    return decode_page(response.body, header(response, "Content-Type"))


class Reader:
    def __init__(self, scope: Scope, worker: Worker) -> None:
        """Files are read in `worker`, so that none can hang or crash the crawl."""
        self._scope, self._worker = scope, worker
        self._domino = DominoReader(scope) if scope.source.protocol == "domino" else None

    def read(self, target: Target, response: Response, reservation: Reservation) -> Visit:
        """`reservation` holds what the site's files and the reply's headers say."""
        if response.status == 304 and target.validators:
            if reservation and target.validators.outcome is Outcome.KEPT:
                return Visit(target, Outcome.RESERVED)
            return Visit(target, target.validators.outcome, validators=target.validators)
        if response.status in (404, 410):
            return Visit(target, Outcome.GONE)
        if response.status in REDIRECTS:
            return follow(self._scope, target, redirect_target(response))
        if response.status not in (200, 203):
            cause = f"HTTP {response.status}"
            return Visit(target, Outcome.REFUSED, validators=target.validators, cause=cause)
        # A 304 could not say whether the page still lifts a reservation.
        was_reserved = bool(reservation)
        visit = self._read_body(target, response, reservation)
        if was_reserved or visit.outcome in _ASK_AGAIN:
            return visit
        return dataclasses.replace(visit, validators=validators_of(response, visit.outcome))

    def _read_body(self, target: Target, response: Response, reservation: Reservation) -> Visit:
        scope = self._scope
        try:
            sitemap = read_sitemap(response.body)
        except SitemapTooLarge:
            return Visit(target, Outcome.TOO_LARGE)
        if sitemap:
            role, urls = sitemap
            listed = (scope.link(url, response.url, role) for url in urls if url.strip())
            return Visit(target, Outcome.SITEMAP, links=tuple(filter(None, listed)))
        if target.role is Role.SITEMAP:
            return Visit(target, Outcome.NO_TEXT)
        if holds_file(response):
            return self._read_file(target, response, reservation)
        if self._domino and (visit := self._domino.read(target, text_of(response), reservation)):
            return visit
        # Word saves web pages under the name .doc, but these are an error or a login.
        if re.match(r"(?i)[^?]*\.(?:pdf|docx)(?:\?|$)", target.url):
            return Visit(target, Outcome.UNREADABLE, cause="Something else came in its place.")
        is_html = header(response, "Content-Type").lower().startswith(_HTML_TYPES)
        text = text_of(response) if is_html else ""
        # A script that hands out pictures and archives often leaves its type as HTML.
        if not ((is_html and "\0" not in text[:16]) or _HTML_START.match(response.body)):
            return Visit(target, Outcome.UNSUPPORTED)
        return read_page(scope, target, text or text_of(response), Format.PAGE, reservation)

    def _read_file(self, target: Target, response: Response, reservation: Reservation) -> Visit:
        if target.role is Role.QUESTION or self._scope.is_question(target.url):
            return Visit(target, Outcome.NO_ANSWER)
        read, body = partial(extract, name=_file_name(response)), response.body
        try:
            file = self._worker.call(read, body, seconds_for(len(body)))
        except WorkerLost as lost:
            # A resumed crawl tries again: the signal that stops a crawl may also end the worker.
            cause = "It took its reader too long." if lost.timed_out else "Its reader died."
            logger.warning("%s: %s", target.url, cause)
            return Visit(target, Outcome.FAILED, cause=cause)
        except UserError as error:
            logger.warning("%s: %s", target.url, error)
            return Visit(target, Outcome.UNREADABLE, cause=str(error))
        reservation.read_tdm(file.tdm_reserved)
        if reservation:
            return Visit(target, Outcome.RESERVED)
        return kept(self._scope.source, target, file.title, file.paragraphs)


def _file_name(response: Response) -> str:
    given = _FILE_NAME.search(header(response, "Content-Disposition"))
    return unquote(given[1] if given else response.url.partition("?")[0]).rpartition("/")[2]
