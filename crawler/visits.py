"""The records that pass between the queue and the spider."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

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
    INDEX = "index"
    """A page that is read for its links alone."""
    REDIRECTED = "redirected"
    RETIRED = "retired"
    """Not found, where there was a document before."""
    # Never fetched.
    EXCLUDED = "excluded"
    OUTSIDE = "outside_paths"
    REMOVED = "removed_earlier"
    DISALLOWED = "disallowed_by_robots.txt"
    CLOSED = "robots.txt_unreachable"
    TOO_DEEP = "beyond_max_depth"
    TOO_MANY = "beyond_max_urls"
    COMBINED = "beyond_max_combinations"
    TOO_LONG = "address_too_long"
    ENDLESS = "address_repeats_itself"
    # Asked for, without a page in return.
    GONE = "not_found"
    REFUSED = "refused_by_the_server"
    FAILED = "server_or_network_error"
    LIST_FAILED = "list_of_documents_unavailable"
    OFF_SITE = "redirected_off_the_site"
    REDIRECT_LOOP = "redirect_loop"
    TOO_LARGE = "too_large"
    UNSUPPORTED = "unsupported_file_type"
    # Fetched, without text to keep.
    RESERVED = "reserved_against_text_mining"
    EXCLUDED_DEPARTMENT = "excluded_department"
    TOO_COMPLEX = "too_complex"
    UNREADABLE = "unreadable"
    LOGIN = "needs_a_login"
    SHELL = "needs_JavaScript"
    NO_TEXT = "no_text"
    NO_ANSWER = "answer_not_told_from_question"

    @property
    def label(self) -> str:
        return self.replace("_", " ")


NOT_SKIPPED = (Outcome.KEPT, Outcome.SITEMAP, Outcome.INDEX, Outcome.REDIRECTED, Outcome.RETIRED)
RETIRING = (Outcome.GONE, Outcome.RESERVED, Outcome.EXCLUDED, Outcome.EXCLUDED_DEPARTMENT)
"""What takes a stored document out of the corpus. No outage looks like one of these."""


class Format(StrEnum):
    """What a piece of HTML is."""

    PAGE = "page"
    RENDERED = "rendered"
    """A page whose scripts have run, or never will."""
    BODY = "body"
    """A document without a site around it, so that all of it is text."""


class Link(NamedTuple):
    url: str
    """The page's one address, as `Scope.link` spells it."""
    role: Role = Role.PAGE
    refusal: Outcome | None = None
    """Why it is counted and never fetched."""
    step: int = 1
    """How much deeper it lies than the page that has it. The pages of a list lie side by side."""


@dataclass(frozen=True, slots=True)
class Copy:
    """A page as it is stored for another extraction."""

    format: Format
    body: bytes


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
    copy: Copy | None = None
    cause: str = ""
    """Why there is no document, where the outcome does not say it all."""
