"""The records that pass between the queue and the spider."""

from dataclasses import dataclass
from enum import StrEnum

from corpus.document import Document


class Role(StrEnum):
    """What an address is expected to hold."""

    PAGE = "page"
    QUESTION = "question"
    """A page that a reader's question redirects to, whatever its own address says."""
    SITEMAP = "sitemap"


class Outcome(StrEnum):
    """What became of an address. The summary prints the values, with spaces."""

    KEPT = "kept"
    SITEMAP = "sitemap"
    REDIRECTED = "redirected"
    # Never fetched.
    EXCLUDED = "excluded"
    DISALLOWED = "disallowed_by_robots.txt"
    CLOSED = "robots.txt_unreachable"
    TOO_DEEP = "beyond_max_depth"
    TOO_MANY = "beyond_max_urls"
    TOO_LONG = "address_too_long"
    # Asked for, without a page in return.
    GONE = "not_found"
    REFUSED = "refused_by_the_server"
    FAILED = "server_or_network_error"
    OFF_SITE = "redirected_off_the_site"
    REDIRECT_LOOP = "redirect_loop"
    TOO_LARGE = "too_large"
    NOT_HTML = "not_HTML"
    # Fetched, without text to keep.
    TOO_COMPLEX = "too_complex"
    UNREADABLE = "unreadable"
    NO_TEXT = "no_text"
    NO_ANSWER = "answer_not_told_from_question"


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    """The page's one address, as `Scope.link` spells it."""
    role: Role = Role.PAGE
    refusal: Outcome | None = None
    """Why it is counted and never fetched."""


@dataclass(frozen=True, slots=True)
class Validators:
    """What lets a server answer that nothing has changed."""

    etag: str | None
    last_modified: str | None
    outcome: Outcome
    """What became of the reply that they describe."""


@dataclass(frozen=True, slots=True)
class Target:
    """An address taken from the queue."""

    url: str
    role: Role = Role.PAGE
    depth: int = 0
    validators: Validators | None = None


@dataclass(frozen=True, slots=True)
class Visit:
    """All that one address gave. It is committed whole or not at all."""

    target: Target
    outcome: Outcome
    document: Document | None = None
    links: tuple[Link, ...] = ()
    validators: Validators | None = None
