"""The signals by which an owner reserves text against mining and the training of models."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from crawler.config import ROBOT_NAME
from crawler.urls.rules import begins_with

_TDM_VALUES = {"0": False, "1": True}
_PREFERENCE = re.compile(r"(?i)(?<![\w-])(?:ai-train|train-ai)\s*=\s*\"?(yes|no|y|n)\b")
_ROBOTS_TAG = re.compile(r"([\w-]+)\s*(:)?")
_TAGS_WITH_VALUES = ("max-", "unavailable_after")


class RobotsSignals:
    """`Content-Signal` and `Content-Usage` in robots.txt, which its parser passes over."""

    def __init__(self, text: str) -> None:
        own: list[tuple[str, bool]] = []
        general: list[tuple[str, bool]] = []
        for agents, value in _signal_lines(text):
            if (reserved := _preference([value])) is not None:
                rule = (unquote(value.split()[0]) if value.startswith("/") else "/", reserved)
                if ROBOT_NAME in agents:
                    own.append(rule)
                elif "*" in agents or not agents:
                    general.append(rule)
        # The longest path decides, and between equals the reservation.
        self._rules = sorted(own or general, key=lambda rule: (len(rule[0]), rule[1]), reverse=True)
        self.has_exceptions = not all(reserved for _, reserved in self._rules)

    def reserve(self, path: str) -> bool:
        return bool(_first_match(self._rules, path))


class TdmFile:
    """`/.well-known/tdmrep.json`. Whatever is not a rule in it says nothing."""

    def __init__(self, body: bytes = b"") -> None:
        try:
            rules = json.loads(body)
        except (ValueError, RecursionError):
            rules = []
        self._rules = [
            (unquote(rule["location"]), _TDM_VALUES.get(str(rule.get("tdm-reservation"))))
            for rule in (rules if isinstance(rules, list) else [rules])
            if isinstance(rule, dict) and isinstance(rule.get("location"), str)
        ]

    def reserves(self, path: str) -> bool:
        return bool(_first_match(self._rules, path))


class Reservation:
    """What has been said of one document so far.

    Under TDMRep a header overrides the site's file, and the document's metadata overrides both.
    No other signal can be overridden.
    """

    def __init__(
        self, *, by_file: bool = False, by_robots: bool = False, waived: bool = False
    ) -> None:
        self._tdm, self._other, self._waived = by_file, by_robots, waived

    def __bool__(self) -> bool:
        return (self._tdm or self._other) and not self._waived

    def read_tdm(self, reserved: bool | None) -> None:
        self._tdm = self._tdm if reserved is None else reserved

    def read_headers(self, headers: Mapping[str, Sequence[str]]) -> None:
        """`headers` has all the values of each name, which is in lower case."""
        for value in headers.get("tdm-reservation", ()):
            self.read_tdm(_TDM_VALUES.get(value.strip()))
        signals = [*headers.get("content-signal", ()), *headers.get("content-usage", ())]
        self._other |= bool(_preference(signals))
        self._other |= any(map(_says_noai, headers.get("x-robots-tag", ())))

    def read_page(self, tree: LexborHTMLParser) -> None:
        headers: dict[str, list[str]] = {}
        for node in tree.css("meta[name], meta[http-equiv]"):
            name = (node.attrs.sget("name") or node.attrs.sget("http-equiv")).strip().lower()
            name = "x-robots-tag" if name in ("robots", ROBOT_NAME) else name
            headers.setdefault(name, []).append(node.attrs.sget("content"))
        self.read_headers(headers)


def _first_match(rules: Iterable[tuple[str, bool | None]], path: str) -> bool | None:
    return next((value for start, value in rules if begins_with(unquote(path), start)), None)


def _preference(values: Iterable[str]) -> bool | None:
    """Whether training is refused. None when the values do not say."""
    answers = [answer.lower() for value in values for answer in _PREFERENCE.findall(value)]
    return any(answer.startswith("n") for answer in answers) if answers else None


def _says_noai(value: str) -> bool:
    """The words after "name:" are for the crawler of that name alone."""
    applies = True
    for word, colon in _ROBOTS_TAG.findall(value.lower()):
        if colon and word[0].isalpha() and not word.startswith(_TAGS_WITH_VALUES):
            applies = word in (ROBOT_NAME, "robots", "all")
        elif word == "noai" and applies:
            return True
    return False


def _signal_lines(text: str) -> Iterable[tuple[set[str], str]]:
    """Each signal with the agents of its group. One that stands apart from the groups has none."""
    agents: set[str] = set()
    has_rules = False
    for line in text.splitlines():
        name, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        if name.lower() == "user-agent":
            agents = (set() if has_rules else agents) | {value.lower().partition("/")[0]}
            has_rules = False
        elif name:
            has_rules = True
            if name.lower() in ("content-signal", "content-usage"):
                yield agents, value
        elif has_rules and not line.strip():
            agents = set()
