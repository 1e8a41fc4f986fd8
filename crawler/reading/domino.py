"""The replies of e-Dok and VIP: documents and collections in JSON, and a paged list in HTML."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from corpus.html.parsing import parse
from crawler.reading.departments import META_NAME
from crawler.reading.pages import read_page
from crawler.reservations import Reservation
from crawler.urls.domino import document_path, is_document, next_list_page
from crawler.urls.scope import Scope
from crawler.visits import Format, Link, Outcome, Target, Visit
from meda_core.normal_form import normalise

_NOT_FOUND = re.compile(
    r"(?i)not (?:be )?found|not exist|findes ikke|ikke (?:fundet|findes)|slettet"
)


class DominoReader:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._lists_seen: dict[int, str] = {}

    def read(self, target: Target, text: str, reservation: Reservation) -> Visit | None:
        """None for a reply that is an ordinary page."""
        if following := next_list_page(target.url):
            return self._read_list(target, text, following)
        try:
            reply = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            refused = Visit(target, Outcome.REFUSED, cause="The reply is not JSON.")
            return refused if is_document(target.url) else None
        if not is_document(target.url):
            return Visit(target, Outcome.INDEX, links=self._links(_collection(reply)))
        fields = reply if isinstance(reply, dict) else {}
        if not fields.get("success") or not isinstance(fields.get("data"), dict):
            is_gone = _NOT_FOUND.search(str(fields.get("error")))
            return Visit(target, Outcome.GONE if is_gone else Outcome.REFUSED)
        return read_page(self._scope, target, _as_page(fields["data"]), Format.BODY, reservation)

    def _read_list(self, target: Target, text: str, following: str) -> Visit:
        anchors = (item.css_first("a[href]") for item in parse(text).css("ol > li"))
        hits = [self._hit(anchor.attrs.sget("href"), target.url) for anchor in anchors if anchor]
        links = tuple(filter(None, hits))
        # A server that answers any index with its last page would never end the list.
        if hits and self._lists_seen.setdefault(hash(links), target.url) == target.url:
            links += (Link(following, step=0),)
        return Visit(target, Outcome.INDEX, links=links)

    def _hit(self, href: str, base: str) -> Link | None:
        link = self._scope.link(href, base)
        if link is None or is_document(link.url):
            return link
        path = link.url.removeprefix(self._scope.home).partition("?")[0].rstrip("/")
        database, _, document = path.rpartition("/")
        return self._scope.link(self._scope.home + document_path(database, document))

    def _links(self, paths: Iterable[str]) -> tuple[Link, ...]:
        return tuple(filter(None, (self._scope.link(self._scope.home + path) for path in paths)))


def _collection(tree: object) -> Iterator[str]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            if node.get("docid") and node.get("dbfilepath"):
                yield document_path(str(node["dbfilepath"]), str(node["docid"]))
            pending += node.values()
        elif isinstance(node, list):
            pending += node


def _as_page(data: dict[str, Any]) -> str:
    """The chosen fields as HTML. The others name staff and hold private notes, and end here."""

    def field(name: str) -> str:
        value = data.get(name)
        values = value if isinstance(value, list) else [value]
        text = "¤".join(each for each in values if isinstance(each, str))
        return text.encode(errors="ignore").decode()  # JSON can hold half a surrogate pair.

    tree, title = parse(f"<body>{field('BodyWeb')}"), normalise(html.unescape(field("Afsnit")))
    for node in tree.css(".collapsible-item-title"):
        if node.css_first("h1, h2, h3, h4, h5, h6") is None:
            node.inner_html = f"<h2>{node.inner_html}</h2>"
    body = tree.body.inner_html if tree.body else ""
    has_title = any(normalise(node.text()) == title for node in tree.css("h1, h2")[:1])
    placement = html.unescape(f"{field('PublisherDisplay')}¤{field('LevelDisplay')}")
    return (
        f"<title>{html.escape(title)}</title>"
        f'<meta name="{META_NAME}" content="{html.escape(placement)}"><body>'
        + (f"<h1>{html.escape(title)}</h1>" if not has_title and tree.text().strip() else "")
        + (body or "")
    )
