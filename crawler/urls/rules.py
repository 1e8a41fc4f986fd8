"""Telling from an address which part of a site it belongs to."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

MAX_REPEATS = 5
"""How many of an address's folders and query pairs may repeat an earlier one."""

_NOT_A_LETTER = re.compile(r"[\W_]+")
_FILE_ENDING = re.compile(r"\.(?:s?html?|php\d?|aspx?|jsp|cfm)$")
_NEVER = "^(?!)"
_FILE = re.compile(r"[^?]*\.(?:pdf|docx?|rtf|odt)(?:\?|$)", re.IGNORECASE)
_MEDIA = re.compile(
    r"[^?]*\.(?:avif|bmp|css|exe|gif|ico|jpe?g|js|mov|mp[34]|png|pptx?|svg|tiff?|web[mp]|xlsx?|zip)"
    r"(?:\?|$)"
)
_PARTS = re.compile(r"(?<=[/?&])[^/?&]+")


def readable(address: str) -> str:
    """An address as the rules see it. Redirects and share links escape an address twice."""
    return unquote(unquote(address)).casefold().replace("\\", "/")


def is_file(address: str) -> bool:
    """Whether the address names a document that the file readers take."""
    return bool(_FILE.match(address))


def is_media(path: str) -> bool:
    """Whether the address names a file that is neither a page nor such a document."""
    return bool(_MEDIA.match(path))


def repeats_itself(path: str) -> bool:
    """Relative links and filters that add to the address make a space without an end."""
    parts = _PARTS.findall(path)
    return len(parts) - len(set(parts)) > MAX_REPEATS


def begins_with(path: str, pattern: str) -> bool:
    """Matching as in robots.txt, where `*` is any text and a final `$` is the end.

    A regular expression could take for ever over a pattern that a site supplies.
    """
    first, *rest = pattern.removesuffix("$").split("*")
    if pattern.endswith("$"):
        if not rest:
            return path == first
        if not path.endswith(last := rest.pop()):
            return False
        path = path.removesuffix(last)
    position = len(first)
    for piece in rest:
        if (position := path.find(piece, position)) < 0:
            return False
        position += len(piece)
    return path.startswith(first)


class Paths:
    """Beginnings of paths, in any letter case."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = [readable(pattern) for pattern in patterns]

    def match(self, path: str) -> bool:
        return any(begins_with(path, pattern) for pattern in self.patterns)


def _letters(word: str) -> str:
    return _NOT_A_LETTER.sub("", word.casefold())


class Words:
    """Words that mean the same wherever in an address they stand.

    `testdigselv` matches inside a longer word, and as the whole words `test-dig-selv`. Hyphens are
    not simply ignored, which would find `debat` in `gode-batterier`.
    """

    def __init__(self, words: Iterable[str]) -> None:
        patterns = [
            rf"{word}|(?<![^\W_]){'[-_+. ]?'.join(word)}(?![^\W\d_])"
            for word in map(_letters, words)
        ]
        self._pattern = re.compile("|".join(patterns) or _NEVER)

    def found_in(self, address: str) -> bool:
        return bool(self._pattern.search(address))

    def lead_to_item(self, path: str) -> bool:
        """Whether the path goes on past the word, to one item and not a section's front page."""
        match = self._pattern.search(path)
        rest = _FILE_ENDING.sub("", path[match.end() :]) if match else ""
        return bool(re.search(r"\d|[\W_](?!index$)\w", rest))


class Sections:
    """Words that name a section in some places and a subject in others.

    `kultur` is a section as a subdomain, a whole folder or file name, a query value, or a word in
    the name of a top folder with pages below it. In `kultur-af-bakterier.htm` it is a subject.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._words = frozenset(map(_letters, words))

    def found_in(self, host: str, path: str) -> bool:
        if not self._words:
            return False
        path, _, query = path.partition("?")
        segments = [segment.partition(";")[0] for segment in path.split("/") if segment]
        names = [*host.split(".")[:-2], *segments, *re.split("[&=/]", query)]
        if len(segments) > 1:
            names += _NOT_A_LETTER.split(segments[0])
        return any(_letters(_FILE_ENDING.sub("", name)) in self._words for name in names)
