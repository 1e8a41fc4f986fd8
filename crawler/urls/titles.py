"""Wikipedia's titles and their addresses."""

from urllib.parse import quote, unquote, urlsplit

from meda_core.normal_form import normalise


def article_title(line: str) -> str:
    """A title in Wikipedia's own spelling, from a title as typed or from an article's address."""
    if "/wiki/" in line:
        line = unquote(urlsplit(line).path.partition("/wiki/")[2])
    title = normalise(line.replace("_", " "))
    return title[:1].upper() + title[1:]


def article_path(line: str) -> str:
    return "/wiki/" + quote(article_title(line).replace(" ", "_"), safe=";@$!*(),/:")
