"""The professional's answer on a reader's question page, and nothing of the question.

The question is a private person's health story, so every doubt is settled by leaving text out.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.document import Kind, Paragraph
from corpus.html.blocks import paragraphs_of
from corpus.html.boilerplate import find_boilerplate
from corpus.html.parsing import select, title_of
from crawler.reading.dialogue import Mark, turns_of
from crawler.reading.teasers import find_teasers

ECHO_WORDS = 6
"""So many words in a row that also stand outside the answer are a quotation."""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_GREETING = _pattern(r"(?:kære|hej|hejsa|goddag)\b(?:[^,.!:]{0,60}(?:[,.!:]\s*|$))?")
_TO_ANYONE = _pattern(r"\w+(?: (?:spørger|læser|du))?\W*")
_TO_THE_EXPERT = _pattern(r"(?:kære|hej)\W+(?:\w+ )?\w*(?:læge|doktor|brevkasse|ekspert)")
_SIGNED = _pattern(
    r"(?:med )?(?:de |mange )?(?:venlig\w* |bedste |kærlig\w* )?hils(?:en|ner)\b|m?vh\b"
)
_ENDS_ANSWER = _pattern(
    rf"{_SIGNED.pattern}"
    r"|(?:mange |tusind )?tak for (?:dit |det |jeres )?(?:\w+ )?svar|(?:hej|kære \w+) igen\b"
    r"|(?:god bedring|held og lykke)\W*(?:\w+\W*){0,2}$|opfølgning ?:"
    r"|(?!(?:tak for|til|ad) )(?:\w+ ){0,2}spørgsmål(?:et)?(?: \d+| fra [^:]{1,60})? ?(?::|$)"
    r"|(?:læs|se) også(?! (?:efter|om|på|til|at)\b)\b|relaterede\b"
    r"|(?:\w+ ){1,3}(?:spørger|skriver)(?: igen)? ?:"
)
_QUOTES_THE_READER = _pattern(r"^>|\bdu (?:skriver|skrev|spørger)(?: ?:|,? [\"“”„»'‘])")
_QUOTED = re.compile(r"[\"“”„»«]([^\"“”„»«]+)[\"“”„»«]")
_OWN_STORY = _pattern(
    r"\bjeg er (?:\w+ ){0,4}\d+[ -]*år|\bjeg (?:lider|sover|fik|døjer|skriver, fordi)\b"
    r"|\bjeg (?:er|blev|har) (?:\w+ ){0,3}(?:bange|bekymret|gravid|opereret|ondt|fået|haft)\b"
    r"|\b(?:min|vores) (?:mand|kone|kæreste|søn|datter|mor|far)\b|\bpå forhånd tak"
)
_READER = _pattern(
    rf"{_OWN_STORY.pattern}|\b(?:jeg|mig|min|mit|mine)\b[^.!?]{{0,200}}\?|\b(?:min|vores) læge\b"
)
_BYLINE = _pattern(r"(?:(?:besvaret|skrevet|publiceret|opdateret)\b|af \w*læge\b).{0,120}$")
_PERHAPS_READER = _pattern(r"\?|\b(?:jeg|mig|min|mit|mine)\b")


def answers_of(
    tree: LexborHTMLParser,
    private_links: Iterable[LexborNode] = (),
    *,
    selectors: Sequence[str] = (),
    remove: Sequence[str] = (),
) -> tuple[Paragraph, ...]:
    """The answers on the page, or nothing if they cannot be told from the questions.

    `private_links` lead to other questions and to forum threads. This changes the tree.
    """
    if (body := tree.body) is None:
        return ()
    page = [title_of(tree), *(paragraph.text for paragraph in paragraphs_of(body))]
    unwanted = [*find_boilerplate(body), *(n for css in remove for n in select(tree, css))]
    turns = turns_of(
        body,
        answers={node.mem_id for css in selectors for node in select(tree, css)},
        muted={node.mem_id for node in unwanted},
        teasers={node.mem_id for node in find_teasers(private_links)},
    )
    answers, question_found = _collect(list(turns))
    kept = _without_echoes([p for answer in answers for p in _trim(answer)], page)
    # Where no question was seen before it, what looks like the answer may be both.
    doubt = (_READER,) if question_found else (_READER, _PERHAPS_READER)
    if any(_TO_THE_EXPERT.match(p.text) or any(d.search(p.text) for d in doubt) for p in kept):
        return ()
    kept = [paragraph for paragraph in map(_without_name, kept) if paragraph.text]
    while kept and kept[-1].kind is Kind.HEADING:
        kept.pop()
    return tuple(kept)


def is_correspondence(tree: LexborHTMLParser, paragraphs: Sequence[Paragraph]) -> bool:
    """Whether a page holds a reader's letter to the doctor, whatever its address says."""
    if any(_TO_THE_EXPERT.match(paragraph.text) for paragraph in paragraphs):
        return True
    # An editor's list of common questions has the same markup, but nobody's own story.
    if not any(_OWN_STORY.search(p.text) or _SIGNED.match(p.text) for p in paragraphs):
        return False
    body = tree.clone().body
    turns = turns_of(body, answers=set(), muted=set(), teasers=set()) if body else ()
    return any(turn in (Mark.QUESTION, Mark.ANSWER, Mark.LABEL) for turn in turns)


def _collect(turns: list[Mark | Paragraph]) -> tuple[list[list[Paragraph]], bool]:
    """Each answer's paragraphs, and whether a question came before the first."""
    # Where the markup names the answer, a label elsewhere may be the reader's.
    opening = Mark.ANSWER if Mark.ANSWER in turns else Mark.LABEL
    answers: list[list[Paragraph]] = []
    current: list[Paragraph] | None = None
    question_found = in_question = labelled = False
    for turn in turns:
        if isinstance(turn, Paragraph):
            if current is not None:
                current.append(turn)
            elif not answers and turn.kind is not Kind.HEADING:
                question_found |= in_question or bool(_PERHAPS_READER.search(turn.text))
        elif turn in (opening, Mark.INNER_LABEL):
            if current and labelled:
                # Between two labels stands either an unmarked follow-up or the question itself.
                return [], False
            if current:
                current.clear()
            current, labelled = [], turn is not Mark.ANSWER
            answers.append(current)
        elif turn is Mark.END and any(answers):
            break
        else:
            current, in_question = None, turn is Mark.QUESTION
    return answers, question_found


def _trim(answer: list[Paragraph]) -> Iterable[Paragraph]:
    """An answer up to its signature, or to where someone else speaks."""
    begun = False
    for paragraph in answer:
        quotes = _QUOTES_THE_READER.search(paragraph.text)
        if quotes and paragraph.text.endswith(":"):
            return  # The quotation follows, and nothing says where it ends.
        if quotes or (not begun and _BYLINE.match(paragraph.text)):
            continue
        if _ENDS_ANSWER.match(paragraph.text) or (begun and _GREETING.match(paragraph.text)):
            return
        begun |= paragraph.kind is not Kind.HEADING
        yield paragraph


def _without_echoes(answer: list[Paragraph], page: list[str]) -> list[Paragraph]:
    """Drop each paragraph that repeats what stands outside the answer."""
    inside, everywhere = [_words(p.text) for p in answer], [_words(text) for text in page]
    outside = _count_runs(everywhere) - _count_runs(inside)
    all_inside, whole_page = ("|".join(f" {' '.join(w)} " for w in t) for t in (inside, everywhere))

    def is_echo(paragraph: Paragraph, words: list[str]) -> bool:
        # A paragraph that is too short for a run is compared whole, as is a marked quotation.
        phrases = (_words(text) for text in (paragraph.text, *_QUOTED.findall(paragraph.text)))
        spelt = (f" {' '.join(phrase)} " for phrase in phrases if 1 < len(phrase) < ECHO_WORDS)
        return any(run in outside for run in _count_runs([words])) or any(
            whole_page.count(phrase) > all_inside.count(phrase) for phrase in spelt
        )

    return [p for p, words in zip(answer, inside, strict=True) if not is_echo(p, words)]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _count_runs(texts: list[list[str]]) -> Counter[tuple[str, ...]]:
    return Counter(
        tuple(words[start : start + ECHO_WORDS])
        for words in texts
        for start in range(len(words) - ECHO_WORDS + 1)
    )


def _without_name(paragraph: Paragraph) -> Paragraph:
    """A greeting names the reader, unless it is one that fits anyone."""
    greeting = _GREETING.match(paragraph.text)
    if greeting is None or _TO_ANYONE.fullmatch(greeting[0]):
        return paragraph
    return Paragraph(paragraph.text[greeting.end() :], paragraph.kind)
