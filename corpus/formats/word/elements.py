"""WordprocessingML by local names, since its strict and transitional forms differ in namespace."""

from collections.abc import Iterable, Iterator

from corpus.formats.package import Element

Settings = dict[str, Element]
"""The children of an element that holds properties, by name."""

_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo")


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str = "val") -> str:
    namespace, brace, _ = str(element.tag).rpartition("}")
    return str(element.get(f"{namespace}{brace}{name}", ""))


def properties(element: Element, holder: str) -> Settings:
    """The settings in a child such as `rPr`. What they were before a tracked change lies deeper."""
    return settings_in(next(element.iterchildren(f"{{*}}{holder}"), ()))


def settings_in(holder: Iterable[Element]) -> Settings:
    return {name_of(child): child for child in holder}


def value(settings: Settings, name: str) -> str:
    return attribute(settings[name]) if name in settings else ""


def number(settings: Settings, name: str, default: int = 0) -> int:
    text = value(settings, name)
    return int(text) if text.removeprefix("-").isdecimal() else default


def is_on(settings: Settings, name: str) -> bool:
    return name in settings and value(settings, name) not in ("0", "false", "off")


def children(element: Element, name: str) -> Iterator[Element]:
    """The rows of a table or the cells of a row, also those inside content controls."""
    for child in element:
        if name_of(child) == name:
            yield child
        elif name_of(child) in _WRAPPERS:
            yield from children(child, name)
