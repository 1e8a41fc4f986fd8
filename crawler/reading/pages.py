"""From HTML, just fetched or stored earlier, to a document and links."""

import dataclasses

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.document import Document, Paragraph
from corpus.html.parsing import PageTooComplex, parse
from crawler.reading.answers import answers_of, is_correspondence
from crawler.reading.copies import Original
from crawler.reading.departments import departments_of
from crawler.reading.links import anchors_of, follow, frames_of, refresh_target
from crawler.reading.shells import emptiness_of, without_spinners
from crawler.reading.teasers import remove_teasers
from crawler.reading.text import text_of, title_by
from crawler.reservations import Reservation
from crawler.sources import Source
from crawler.urls.rules import is_file
from crawler.urls.scope import Scope
from crawler.visits import Format, Outcome, Role, Target, Visit

MAX_ELEMENTS = 250_000
"""10 MiB of real markup has about so many. As bare tags it has millions, and takes gigabytes."""


def read_page(
    scope: Scope, target: Target, html: str, format: Format, reservation: Reservation
) -> Visit:
    """The outcome is `SHELL` only for a `Format.PAGE`, whose scripts may still be run."""
    if html.count("<") - html.count("</") > MAX_ELEMENTS:
        return Visit(target, Outcome.TOO_COMPLEX, cause=f"It has over {MAX_ELEMENTS:,} elements.")
    try:
        return _read_page(scope, target, html, format, reservation)
    except PageTooComplex as error:
        return Visit(target, Outcome.TOO_COMPLEX, cause=str(error))


def kept(
    source: Source,
    target: Target,
    title: str,
    paragraphs: tuple[Paragraph, ...],
    department: str = "",
) -> Visit:
    if not paragraphs:
        return Visit(target, Outcome.NO_TEXT)
    document = Document(
        source=source.name,
        url=target.url,
        title=title,
        department=department,
        licence=source.licence,
        paragraphs=paragraphs,
    )
    return Visit(target, Outcome.KEPT, document)


def _read_page(
    scope: Scope, target: Target, html: str, format: Format, reservation: Reservation
) -> Visit:
    source, tree = scope.source, parse(html)
    if format is not Format.BODY and (elsewhere := refresh_target(tree, scope, target.url)):
        return follow(scope, target, elsewhere)
    anchors, frames = anchors_of(tree, scope, target.url), frames_of(tree, scope, target)
    links = (*(link for _, link in anchors), *frames) if source.follow_links else ()
    reservation.read_page(tree)
    if reservation:
        return Visit(target, Outcome.RESERVED, links=links)
    may_render = format is Format.PAGE and source.render != "never"
    if may_render and source.render == "always":
        return Visit(target, Outcome.SHELL, links=links)
    departments = departments_of(tree, source)
    if departments.is_excluded and not scope.is_index(target.url):
        # Its attachments are that department's too.
        shown = set(frames)
        pages = tuple(link for link in links if not is_file(link.url) and link not in shown)
        return Visit(target, Outcome.EXCLUDED_DEPARTMENT, links=pages, cause=departments.name)
    private = [
        node for node, link in anchors if scope.is_private_item(link.url) and link.url != target.url
    ]
    if target.role is Role.QUESTION or scope.is_question(target.url):
        return dataclasses.replace(_read_question(source, target, tree, private), links=links)

    original = Original(tree) if source.store_pages and not private else None
    title = title_by(tree, source)
    remove_teasers(private)
    paragraphs = text_of(tree, source, format)
    if source.question_words and is_correspondence(tree, paragraphs):
        question = dataclasses.replace(target, role=Role.QUESTION)
        return _read_page(scope, question, html, format, reservation)

    empty = None if format is Format.BODY else emptiness_of(html, paragraphs, may_render)
    if empty is not Outcome.SHELL and (scope.is_index(target.url) or (empty and frames)):
        return Visit(target, Outcome.INDEX, links=links)
    if empty in (Outcome.SHELL, Outcome.LOGIN):
        return Visit(target, empty, links=links)
    paragraphs = () if empty else without_spinners(paragraphs)
    return dataclasses.replace(
        kept(source, target, title, paragraphs, departments.name),
        links=links,
        copy=original.copy(format, title, paragraphs) if original else None,
    )


def _read_question(
    source: Source, target: Target, tree: LexborHTMLParser, private: list[LexborNode]
) -> Visit:
    paragraphs = answers_of(
        tree, private, selectors=source.answer_selectors, remove=source.remove_selectors
    )
    # The title is the reader's own, or sums up the reader's story.
    return kept(source, target, "", paragraphs) if paragraphs else Visit(target, Outcome.NO_ANSWER)
