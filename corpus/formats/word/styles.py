"""What a paragraph or a run inherits from its style."""

import re

from corpus.formats.package import Element
from corpus.formats.word.elements import Settings, attribute, number, properties, settings_in, value

_BODY_LEVEL = 9


class Styles:
    """Goes by styles' names, which are English in every language. Their ids are translated."""

    def __init__(self, root: Element | None) -> None:
        found = () if root is None else root.iterfind("{*}style")
        self._styles = {attribute(style, "styleId"): style for style in found}
        self._known: dict[tuple[str, str], Settings] = {}

    def tag_of(self, own: Settings) -> str | None:
        """The HTML element for a paragraph with these settings. None for a table of contents."""
        key = value(own, "pStyle")
        settings = self._inherited(key, "pPr") | own
        name = (value(settings, "name") or key).lower()
        if re.fullmatch(r"toc ?\d|table of figures", name):
            return None
        is_heading = re.fullmatch(r"heading ?\d|title|subtitle", name)
        if is_heading or number(settings, "outlineLvl", _BODY_LEVEL) < _BODY_LEVEL:
            return "h2"
        if "numPr" in settings:
            return "p" if value(settings_in(settings["numPr"]), "numId") == "0" else "li"
        return "li" if re.match("list ?(bullet|number)", name) else "p"

    def list_of(self, own: Settings) -> Settings:
        """The list that a paragraph is in, and its level. Either may come from the style."""
        inherited = self._inherited(value(own, "pStyle"), "pPr")
        return settings_in(inherited.get("numPr", ())) | settings_in(own.get("numPr", ()))

    def of_run(self, own: Settings, paragraph_style: str) -> Settings:
        inherited = self._inherited(paragraph_style, "rPr")
        return inherited | self._inherited(value(own, "rStyle"), "rPr") | own

    def _inherited(self, key: str, holder: str) -> Settings:
        if (key, holder) not in self._known:
            self._known[key, holder] = {}  # Styles may be based on each other in a ring.
            if (style := self._styles.get(key)) is not None:
                head = settings_in(style)
                base = self._inherited(value(head, "basedOn"), holder)
                named = {"name": head["name"]} if "name" in head else {}
                self._known[key, holder] = base | named | properties(style, holder)
        return self._known[key, holder]
