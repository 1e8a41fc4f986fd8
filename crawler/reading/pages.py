"""From a reply to what the corpus and the queue take from it."""

import dataclasses
import logging
import re
from urllib.parse import urljoin

from scrapy.http import HtmlResponse, Response
from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.document import Document, Kind, Paragraph
from corpus.html.content import main_content
from corpus.html.parsing import PageTooComplex, parse, title_of
from crawler.network.fetching import REDIRECTS, header, redirect_target
from crawler.reading.answers import answers_of, is_correspondence
from crawler.reading.sitemaps import read_sitemap
from crawler.reading.teasers import remove_teasers
from crawler.sources import Source
from crawler.urls.scope import Scope
from crawler.visits import Link, Outcome, Role, Target, Validators, Visit
from meda_core.normal_form import normalise

logger = logging.getLogger(__name__)

MAX_LINK_CHARACTERS = 300
"""A longer paragraph is text, even inside a link."""

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)", re.IGNORECASE)
_HEADER_VALUE = re.compile(r"[ -~\x80-\xff]{1,500}")


def read_reply(source: Source, scope: Scope, target: Target, response: Response) -> Visit:
    if response.status == 304 and target.validators:
        return Visit(target, target.validators.outcome, validators=target.validators)
    if response.status in (404, 410):
        return Visit(target, Outcome.GONE)
    if response.status in REDIRECTS:
        return _read_redirect(scope, target, response)
    if response.status not in (200, 203):
        return Visit(target, Outcome.REFUSED, validators=target.validators)
    visit = _read_body(source, scope, target, response)
    etag, modified = (_validator(response, name) for name in ("ETag", "Last-Modified"))
    cacheable = (etag or modified) and visit.outcome is not Outcome.UNREADABLE
    validators = Validators(etag, modified, visit.outcome) if cacheable else None
    return dataclasses.replace(visit, validators=validators)


def _validator(response: Response, name: str) -> str | None:
    value = header(response, name)
    return value if _HEADER_VALUE.fullmatch(value) else None


def _read_redirect(scope: Scope, target: Target, response: Response) -> Visit:
    # The new address joins the queue, where it meets the same rules as any link.
    link = scope.link(redirect_target(response), role=target.role)
    if link is None:
        return Visit(target, Outcome.OFF_SITE)
    if link.role is Role.PAGE and scope.is_question(target.url):
        link = dataclasses.replace(link, role=Role.QUESTION)
    return Visit(target, Outcome.REDIRECTED, links=(link,))


def _read_body(source: Source, scope: Scope, target: Target, response: Response) -> Visit:
    if sitemap := read_sitemap(response.body):
        role, urls = sitemap
        listed = (scope.link(url, response.url, role) for url in urls)
        return Visit(target, Outcome.SITEMAP, links=tuple(filter(None, listed)))
    if target.role is Role.SITEMAP:
        return Visit(target, Outcome.NO_TEXT)
    content_type = header(response, "Content-Type")
    if not (content_type.lower().startswith(_HTML_TYPES) or _HTML_START.match(response.body)):
        return Visit(target, Outcome.NOT_HTML)
    if response.body.startswith(b"%PDF"):
        return Visit(target, Outcome.NOT_HTML)
    html = HtmlResponse(response.url, headers=response.headers, body=response.body).text
    try:
        return _read_page(source, scope, target, html)
    except PageTooComplex:
        return Visit(target, Outcome.TOO_COMPLEX)
    except Exception as error:
        # The page would be first in the queue of every later run, and end each of them.
        logger.warning("%s cannot be read, which is a fault in meda: %r", target.url, error)
        return Visit(target, Outcome.UNREADABLE)


def _read_page(source: Source, scope: Scope, target: Target, html: str) -> Visit:
    tree = parse(html)
    anchors = _anchors(tree, scope, target.url)
    links = tuple(link for _, link in anchors)
    is_question = target.role is Role.QUESTION or scope.is_question(target.url)
    private = [
        node for node, link in anchors if scope.is_private_item(link.url) and link.url != target.url
    ]
    if is_question:
        title = ""  # It is the reader's own, or sums up the reader's story.
        paragraphs = answers_of(
            tree, private, selectors=source.answer_selectors, remove=source.remove_selectors
        )
    else:
        title = title_of(tree)
        remove_teasers(private)
        paragraphs = main_content(
            tree, content=source.content_selectors, remove=source.remove_selectors
        )
        if source.question_words and is_correspondence(tree, paragraphs):
            return _read_page(source, scope, dataclasses.replace(target, role=Role.QUESTION), html)
        if _is_only_navigation(tree, paragraphs):
            paragraphs = ()
    if not paragraphs:
        return Visit(target, Outcome.NO_ANSWER if is_question else Outcome.NO_TEXT, links=links)
    document = Document(
        source=source.name,
        url=target.url,
        title=title,
        licence=source.licence,
        paragraphs=paragraphs,
    )
    return Visit(target, Outcome.KEPT, document, links)


def _is_only_navigation(tree: LexborHTMLParser, paragraphs: tuple[Paragraph, ...]) -> bool:
    """Whether there is nothing but headings and links, which must not hide a crawl without text."""
    texts = {paragraph.text for paragraph in paragraphs if paragraph.kind is not Kind.HEADING}
    if any(len(text) > MAX_LINK_CHARACTERS for text in texts):
        return False
    labels = [normalise(node.text()) for node in tree.css("a[href]")]
    # Links that stand side by side make one paragraph.
    run_together = "".join(labels).replace(" ", "")
    return all(text.replace(" ", "") in run_together for text in texts)


def _anchors(tree: LexborHTMLParser, scope: Scope, url: str) -> list[tuple[LexborNode, Link]]:
    """Each link that stays on the site, with its element."""
    if base := tree.css_first("base[href]"):
        try:
            url = urljoin(url, base.attrs["href"] or "")
        except ValueError:
            return []
    return [
        (node, link)
        for node in tree.css("a[href], area[href]")
        if (link := scope.link(node.attrs["href"] or "", url))
    ]
