"""Word's equations, as HTML on one line."""

from html import escape

from corpus.formats.package import Element
from corpus.formats.word.elements import name_of, properties, value

_FORMS = {
    "sup": "<sup>{}</sup>",
    "sub": "<sub>{}</sub>",
    "deg": "<sup>{}</sup>",
    "num": "({})/",
    "den": "({})",
    "fName": "{} ",
    "mr": "{}; ",
    "del": "",
    "moveFrom": "",
}


def equation_markup(element: Element) -> str:
    name = name_of(element)
    if name == "t":
        return escape(element.text or "")
    parts = [equation_markup(child) for child in element if not name_of(child).endswith("Pr")]
    if name == "d":
        signs = properties(element, "dPr")
        begin, between, end = (
            escape(value(signs, key)) if key in signs else default
            for key, default in (("begChr", "("), ("sepChr", "|"), ("endChr", ")"))
        )
        return begin + between.join(parts) + end
    if name == "rad" and parts:
        return f"{''.join(parts[:-1])}√({parts[-1]})"
    if name == "nary":
        return escape(value(properties(element, "naryPr"), "chr") or "∫") + "".join(parts)
    return _FORMS.get(name, "{}").format((" " if name in ("mr", "eqArr") else "").join(parts))
