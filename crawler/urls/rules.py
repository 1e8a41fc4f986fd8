"""Telling from an address which part of a site it belongs to."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_NOT_A_LETTER = re.compile(r"[\W_]+")
_FILE_ENDING = re.compile(r"\.(?:s?html?|php\d?|aspx?|jsp|cfm)$")
_NEVER = "(?!)"


def readable(address: str) -> str:
    """An address as the rules see it. Redirects and share links escape an address twice."""
    return unquote(unquote(address)).casefold().replace("\\", "/")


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
        path, _, query = path.partition("?")
        segments = [segment.partition(";")[0] for segment in path.split("/") if segment]
        names = [*host.split(".")[:-2], *segments, *re.split("[&=/]", query)]
        if len(segments) > 1:
            names += _NOT_A_LETTER.split(segments[0])
        return any(_letters(_FILE_ENDING.sub("", name)) in self._words for name in names)
