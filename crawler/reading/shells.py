"""Pages without text of their own: lists of links, login forms and shells that a script fills."""

import re

from selectolax.lexbor import LexborHTMLParser

from corpus.document import Kind, Paragraph
from corpus.html.naming import CERTAIN, telling_words
from corpus.html.parsing import parse
from crawler.visits import Outcome
from meda_core.normal_form import normalise

SHELL_CHARACTERS = 500
"""A shell's own text, such as a footer or a notice on cookies, is shorter than this."""
ARTICLE_CHARACTERS = 150
"""So much text under a heading may be all that there is."""
HUB_LINKS = 10
"""A page with so many links outside its menus is a list, and not waiting for its text."""

_PLACEHOLDER = re.compile(
    r"(?i)(?:(?:siden|dokumentet|indhold(?:et)?) )?"
    r"(?:indlæs(?:er|es)|henter|hentes|loader|loading|laddar|laster|cargando|chargement|lädt"
    r"|wird geladen|vent (?:venligst|et øjeblik)|et øjeblik|please wait|arbejder på det)"
    r"(?: (?:indhold|dokument|side|data|content|page)\w*|[ ,.]+(?:vent venligst|please wait))*"
    r"(?:\W*|[\w ]{0,30}(?:\.\.\.|…))"
    r"|(?=.*\b(?:java ?script|scripts)\b).{0,200}"
    r"\b(?:aktiv[eé]r|slå|kræver|understøt|enabl|requir|disabl|turn on|activ|habilit).{0,200}"
    r"|(?:\{\{[^{}]*\}\}\W*)+"
)
_LOGIN = re.compile(r"(?i)\blog[ -]?(?:ind?|on|på)\b|logge|adgang|kodeord|password|sign in|sesión")
_SCRIPT = 'script:not([type*="json" i])'
_MOUNTS = "#app, #root, #__next, #__nuxt, app-root, [ng-view], [ui-view], main, #content"
_POSSIBLE_MOUNTS = "article, " + ", ".join(
    f'div[{attribute}*="{word}" i]' for attribute in ("id", "class") for word in ("content", "main")
)
_OUTSIDE_MENUS = ":not(nav *, header *, footer *, aside *)"


def without_spinners(paragraphs: tuple[Paragraph, ...]) -> tuple[Paragraph, ...]:
    """A script hides its "Loading…" and leaves it in the page."""
    return tuple(
        p for p in paragraphs if not (p.text.endswith(("...", "…")) and _is_placeholder(p.text))
    )


def emptiness_of(html: str, paragraphs: tuple[Paragraph, ...], may_render: bool) -> Outcome | None:
    """Why the paragraphs that were found in `html` are no document. None if they are one."""
    prose = [p.text for p in paragraphs if p.kind is not Kind.HEADING]
    if sum(len(text) for text in prose if ". " in text or text.endswith(".")) > SHELL_CHARACTERS:
        return None
    tree = parse(html)  # Extraction has taken its own tree apart.
    # Links that stand side by side make one paragraph.
    labels = "".join(normalise(node.text()) for node in tree.css("a[href]")).replace(" ", "")
    own = (text for text in prose if text.replace(" ", "") not in labels)
    characters = sum(len(text) for text in own if not _is_placeholder(text))
    if characters > SHELL_CHARACTERS:
        return None
    speaks_of_login = not characters or any(_LOGIN.search(p.text) for p in paragraphs)
    if speaks_of_login and tree.css_first(f'input[type="password" i]{_OUTSIDE_MENUS}'):
        return Outcome.LOGIN
    may_be_filled = may_render and tree.body is not None and tree.css_first(_SCRIPT)
    if may_be_filled and _awaits_text(tree, paragraphs, has_text=characters > 0):
        return Outcome.SHELL
    return None if characters else Outcome.NO_TEXT


def is_still_loading(html: str, paragraphs: tuple[Paragraph, ...]) -> bool:
    return not _is_like_an_article(paragraphs) and _has_placeholder(_shown(parse(html)))


def _is_like_an_article(paragraphs: tuple[Paragraph, ...]) -> bool:
    characters = sum(len(p.text) for p in paragraphs if p.kind is not Kind.HEADING)
    return characters > ARTICLE_CHARACTERS and any(p.kind is Kind.HEADING for p in paragraphs)


def _is_placeholder(text: str) -> bool:
    return len(text) < 300 and _PLACEHOLDER.fullmatch(text) is not None


def _shown(tree: LexborHTMLParser) -> LexborHTMLParser:
    """Many whole pages have a notice in `<noscript>`."""
    tree.strip_tags(["script", "style", "template", "noscript"])
    return tree


def _has_placeholder(tree: LexborHTMLParser) -> bool:
    return any(_is_placeholder(line.strip()) for line in tree.text(separator="\n").splitlines())


def _awaits_text(
    tree: LexborHTMLParser, paragraphs: tuple[Paragraph, ...], *, has_text: bool
) -> bool:
    mounts = _shown(tree).css(_MOUNTS if has_text else f"{_MOUNTS}, {_POSSIBLE_MOUNTS}")
    texts = (node.text().strip() for node in mounts)
    if any(not text or _is_placeholder(text) for text in texts):
        return True
    if has_text and _is_like_an_article(paragraphs):
        # A placeholder outside its text is a widget's.
        return any(_is_placeholder(paragraph.text) for paragraph in paragraphs)
    if has_text:
        return _has_placeholder(_without_widgets(tree))
    return _has_placeholder(tree) or len(tree.css(f"a[href]{_OUTSIDE_MENUS}")) < HUB_LINKS


def _without_widgets(tree: LexborHTMLParser) -> LexborHTMLParser:
    """Share buttons, adverts and the like have placeholders too, and bring no text."""
    for node in tree.css("body [class]"):
        if telling_words(node.attrs.sget("class")) & CERTAIN and node.css_first("h1") is None:
            node.decompose(recursive=False)
    return tree
