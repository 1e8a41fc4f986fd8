"""Text that belongs to a site and not to its pages.

Recurring is not enough: "Kvalme" and "Tal med lægen, hvis du får bivirkninger" recur too. The
text must also speak of the site, or frame its web pages without speaking of medicine.
"""

import re

import numpy as np
from numpy.typing import NDArray

from corpus.dedup.arrays import Flags, Indices, is_first, mix, ranges, starts_of
from corpus.dedup.survivors import FetchTexts
from corpus.document import Kind
from corpus.profiles import KINDS, Corpus

MIN_DOCUMENTS = 3
SITE_SHARE = 0.1
"""Of a source's documents, for text that speaks of the site."""
FRAME_DOCUMENTS, FRAME_SHARE = 5, 0.5
FRAME_PARAGRAPHS = 5
"""A longer shared opening or ending is a template, or another version of the same page."""
FRAME_WORDS = 4
MAX_WORDS = 150

_OF_THE_SITE = re.compile(
    r"cookie|©|copyright|ophavsret|rettigheder forbeholdes|rights reserved|derechos reservados"
    r"|javascript|browser|nyhedsbrev|newsletter|(?:privatlivs|persondata)politik|privacy policy"
    r"|tilgængelighedserklæring|\b(?:følg|find|like) os\b|\bfollow us\b|\blog (?:ind|på|in)\b"
    r"|facebook|twitter|linkedin|instagram|\bcvr\b|til toppen|back to top|til (?:hoved)?indhold\b"
    r"|\b(?:del|udskriv|print|share) (?:denne |this )?(?:side|artik|page|article)"
    r"|fandt du,? (?:det|hvad)|\bvar (?:denne )?(?:side|artik)\w+ (?:nyttig|brugbar)"
    r"|^\W*(?:læs (?:mere|også|op)(?: her)?|se også|annonce|reklame|read more|udskriv|print)\W*$",
    re.IGNORECASE,
)
_OF_MEDICINE = re.compile(
    r"læge|medicin|bivirkning|dos[ie]|tablet|behandl|symptom|sygdom|gravid|allergi|apotek|opbevar"
    r"|smert|feber|blod|akut|\b112\b|\d ?(?:mg|ml|g)\b"
    r"|doctor|side effect|treatment|médic|tratamiento",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*[.)]? [^\W\d]")
"""A section's title or a step, which a page may have as a plain paragraph."""
_TITLE = re.compile(r"¿?[^\W\d_]+(?:[,-]? ?\b[^\W\d_]+){,11}[?:]?")
"""A few words without a full stop, a figure or the signs that divide a menu."""


def find_boilerplate(corpus: Corpus, fetch_texts: FetchTexts) -> Flags:
    """Headings are never boilerplate, and list items and table rows never frame a page."""
    rows, groups, document_counts, shares = _recurring(corpus)
    kinds, words = corpus.profiles["kind"][rows], corpus.profiles["words"][rows]
    is_usual = (document_counts >= FRAME_DOCUMENTS) & (shares >= FRAME_SHARE)
    texts = fetch_texts(rows[is_first(groups)])
    opens, ends = _in_frame(corpus, rows[is_usual[groups]])[:, rows]
    # What stands above a page's own heading is the site's, however it looks.
    heads_text = corpus.profiles["kind"].take(rows + 1, mode="clip") != KINDS[Kind.HEADING]
    is_title = np.array(list(map(_looks_like_title, texts)), bool)[groups] & heads_text
    frames = 2 * np.bincount(groups, ends | (opens & ~is_title)) > np.bincount(groups)

    of_site = np.array([bool(_OF_THE_SITE.search(text)) for text in texts], bool)
    is_content = np.array([bool(_OF_MEDICINE.search(t) or _NUMBERED.match(t)) for t in texts], bool)
    of_site &= (document_counts >= MIN_DOCUMENTS) & (shares >= SITE_SHARE)
    is_prose = (kinds == KINDS[Kind.TEXT]) & (words >= FRAME_WORDS)
    found = of_site[groups] | ((frames & ~is_content)[groups] & is_prose)
    result = np.zeros(len(corpus.profiles), bool)
    result[rows] = found & (kinds != KINDS[Kind.HEADING]) & (words <= MAX_WORDS)
    return result


def _looks_like_title(text: str) -> bool:
    """A site's name and a menu have capitals among their words."""
    return (text[2:].islower() or text.isupper()) and bool(_TITLE.fullmatch(text))


def _recurring(corpus: Corpus) -> tuple[Indices, Indices, Indices, NDArray[np.float64]]:
    """The paragraphs whose text may be frequent in their source, and a number for each text.

    Then for each text, in how many documents it stands and what share of the source that is.
    Identical documents count once.
    """
    contents, sources = corpus.documents["content"], corpus.documents["source"]
    _, originals = np.unique(mix(contents + sources), return_index=True)
    sizes = np.bincount(sources[originals])
    keys = corpus.profiles["fingerprint"]["digest"] + mix(sources.astype(np.uint64))[corpus.owners]
    rows = np.argsort(keys)
    opens = np.flatnonzero(is_first(keys[rows]))
    counts, totals = np.diff(opens, append=len(rows)), sizes[sources[corpus.owners[rows[opens]]]]
    often = counts >= np.maximum(MIN_DOCUMENTS, SITE_SHARE * totals)
    rows = rows[ranges(opens[often], counts[often])]
    groups = np.repeat(np.arange(often.sum()), counts[often])
    _, once = np.unique(keys[rows] + mix(contents[corpus.owners[rows]]), return_index=True)
    document_counts = np.bincount(groups[once])
    return rows, groups, document_counts, document_counts / totals[often]


def _in_frame(corpus: Corpus, usual: Indices) -> Flags:
    """Which paragraphs are in a short run of usual ones that opens a web page, or ends it."""
    is_usual = np.zeros(len(corpus.profiles), bool)
    in_frame = np.zeros((2, len(is_usual)), bool)
    is_usual[usual] = True
    sizes, is_page = corpus.documents["paragraphs"], corpus.documents["is_page"]
    firsts, sizes = starts_of(sizes)[is_page], sizes[is_page]
    for side, edges, step in ((0, firsts, 1), (1, firsts + sizes - 1, -1)):
        lengths = np.zeros_like(edges)
        for _ in range(FRAME_PARAGRAPHS + 1):
            lengths += is_usual.take(edges + step * lengths, mode="clip")
        lengths[(lengths > FRAME_PARAGRAPHS) | (lengths >= sizes)] = 0
        in_frame[side, ranges(edges if step == 1 else edges - lengths + 1, lengths)] = True
    return in_frame
