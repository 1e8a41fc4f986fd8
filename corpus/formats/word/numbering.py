"""The numbers that Word shows before list items and headings. Texts refer to steps by them."""

import re
from collections import defaultdict

from corpus.formats.package import Element
from corpus.formats.word.elements import Settings, attribute, is_on, number, settings_in, value
from corpus.html.lists import numeral

_KINDS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_LEVEL = re.compile("%([1-9])")
_MAX_PATTERN_CHARACTERS = 100


class Numbering:
    """Lists with one definition count on from each other, unless they state a start."""

    def __init__(self, root: Element | None) -> None:
        self._lists = _by(root, "num", "numId")
        self._definitions = _by(root, "abstractNum", "abstractNumId")
        self._known: dict[str, tuple[str, dict[int, Settings], dict[int, int]]] = {}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)

    def label(self, item: Settings) -> str:
        """Such as "2.1" or "c)", for the next paragraph with this `numPr`. Empty for a bullet."""
        key, depth = value(item, "numId"), number(item, "ilvl")
        if key not in self._lists:
            return ""
        if key not in self._known:
            self._known[key] = self._read(self._lists[key])
        definition, levels, starts = self._known[key]
        if (level := levels.get(depth)) is None:
            return ""
        counts = self._counts[definition]
        for outer in range(depth):
            counts.setdefault(outer, starts.pop(outer, number(levels.get(outer, {}), "start")))
        following = counts[depth] + 1 if depth in counts else number(level, "start")
        counts[depth] = starts.pop(depth, following)
        for inner in [each for each in counts if each > depth]:
            if depth < number(levels.get(inner, {}), "lvlRestart", inner):
                del counts[inner]

        def written(place: re.Match[str]) -> str:
            index = int(place[1]) - 1
            form = "" if is_on(level, "isLgl") else value(levels.get(index, {}), "numFmt")
            return numeral(counts.get(index, 1), _KINDS.get(form, "1"))

        if value(level, "numFmt") in ("bullet", "none"):
            return ""
        return _LEVEL.sub(written, value(level, "lvlText")[:_MAX_PATTERN_CHARACTERS]).strip()

    def _read(self, listing: Element) -> tuple[str, dict[int, Settings], dict[int, int]]:
        """Its definition's id, its levels, and the starts that hold at its first use."""
        definition = value(settings_in(listing), "abstractNumId")
        levels = _by(self._definitions.get(definition), "lvl", "ilvl")
        starts = {}
        for depth, override in _by(listing, "lvlOverride", "ilvl").items():
            changes = settings_in(override)
            if "lvl" in changes:
                levels[depth] = changes["lvl"]
            if "startOverride" in changes:
                starts[int(depth)] = number(changes, "startOverride")
        found = {depth: settings_in(levels.get(str(depth), ())) for depth in range(9)}
        return definition, found, starts


def _by(parent: Element | None, name: str, key: str) -> dict[str, Element]:
    found = () if parent is None else parent.iterfind(f"{{*}}{name}")
    return {attribute(each, key): each for each in found}
