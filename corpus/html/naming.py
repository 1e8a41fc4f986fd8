"""What a page's own classes and ids say that an element is."""

import re
from functools import lru_cache

from corpus.html.parsing import names

# Names are matched as whole words of a class or an id, so "adrenalin" is no "ad".
COOKIES = names("cookie cookiebanner cookiebar cookiebot cookieconsent cookies onetrust")
COMMENTS = names(
    "comment commentlist comments comentarios commentaires disqus kommentar kommentare kommentarer"
)
INSERTS = names(
    "ads advert adverts advertisement advertising annonce annoncer anzeige editsection glyph "
    "reklame reklamer werbung"
)
"""These are no part even of a sentence that they stand in."""
CERTAIN = INSERTS | names(
    "addthis authorbox breadcrumb breadcrumbs brodkrumme broedkrumme byline copyright msotoc "
    "navbar navbox newsletter nyhedsbrev outbrain pagination postmeta pullquote recentcomments "
    "relatedposts sharedaddy sharing skiplink skiplinks sponsored taboola"
)
AMBIGUOUS = names(
    "ad bio consent contact date kontakt meta next promotion rating related relaterede social tools"
)
"""These also occur in medicine, as in "social-angst", "ad-libitum" and "informed-consent"."""
DOUBTFUL = AMBIGUOUS | names(
    "address advertorial aside author authors autor banner btn button buttons carousel contactbox "
    "credit credits cta dateline datestamp disclosure donate donation feedback footer login "
    "masthead menu metadata modal nav navi navigation noprint overlay pager paywall placeholder "
    "popular popup prev print privacy promo rail recirc recommended respond rollover search share "
    "shares sidebar sidefod sidepanel signup skip slider socials spenden sponsor subscribe "
    "subscription tags teasers timestamp toc toolbar trending unseen upsell vcard widget"
)
"""Mostly furniture, but text is put in sidebars and sliders too."""
CLOSING = COMMENTS | names(
    "author authorbox bio footer related relatedposts relaterede share sharedaddy sharing sidefod "
    "social tags"
)
"""What is often the first thing after a text."""
CAPTIONS = names("caption figcaption gallery slideshow")
DIALOGUE = names("answer question spoergsmaal sporgsmal spørgsmål svar")
FACTS = names("advarsel dosering dosis factbox fakta faktaboks faktabox")
PLAIN = "-"
"""Among the words if a name holds nothing but telling words and layout, as "share-box" does."""

_TELLING = COOKIES | COMMENTS | CERTAIN | DOUBTFUL | CAPTIONS | DIALOGUE | FACTS | {"teaser"}
_LAYOUT = names(
    "area article bar block blog body bottom box c col container content description entry icons "
    "info inner item js left link links list main module news page post posts right section single "
    "site slot story text top wrap wrapper"
)
_STATES = names("allow category closed enabled has is no open tag with without")
"""A class such as "has-comments" or "tag-cookies" describes an element and does not name it."""
_IDIOMS = {
    name: word
    for word, spellings in {
        "noprint": "no-print no_print noPrint d-print-none hidden-print hide-for-print",
        "unseen": "sr-only visually-hidden visuallyhidden screen-reader-text element-invisible",
        "glyph": "material-icons material-symbols-outlined",
        "msotoc": "MsoToc1 MsoToc2 MsoToc3 MsoToc4",
    }.items()
    for name in spellings.split()
}
"""Names from style libraries and from Word, which mean something only as a whole."""
BODY = re.compile(r"(?i)(?:article|artikel|blog|entry|news|post|story)[-_]*(?:body|content|text)\b")
"""What publishing systems call the element that holds a text and nothing else."""
_HUMP = re.compile(r"(?=[A-Z](?:(?<=[a-z].)|[a-z]))")
_SPACES = bytes(code if code > 127 or chr(code).isalpha() else ord(" ") for code in range(256))
"""Splits words several times faster than a pattern does."""
_NOTHING: frozenset[str] = frozenset()


@lru_cache(maxsize=8192)
def telling_words(given: str) -> frozenset[str]:
    """The words of a `class` or an `id` that any rule asks about."""
    found = _NOTHING
    if _TELLING.isdisjoint(_words(given)) and _IDIOMS.keys().isdisjoint(given.split()):
        return found
    if "hentry" in given.split():
        return found  # A blog post has a class for each of its subjects.
    for name in given.split():
        words = _words(_IDIOMS.get(name, name))
        if (telling := _TELLING.intersection(words)) and _STATES.isdisjoint(words):
            found |= telling | {PLAIN} if set(words) - telling <= _LAYOUT else telling
    return found


def _words(given: str) -> list[str]:
    spaced = given if given.islower() else _HUMP.sub(" ", given).lower()
    return spaced.encode(errors="ignore").translate(_SPACES).decode().split()
