"""Splitting off validation documents, and keeping scored text out of what is learnt from."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from meda_core.errors import require
from training.ner.formats.offsets import unspaced
from training.ner.mentions import Document

LONG_SENTENCE = 6
"""In words. Shorter ones, such as `Ingen kendte allergier.`, recur in any new text too."""


def text_key(text: str) -> str:
    """The same for texts that differ only in letter case and spacing."""
    return unspaced(text).casefold()


def split_off(documents: Sequence[Document], share: float) -> tuple[list[Document], list[Document]]:
    """Train and validation. The latter has the documents whose names have the lowest hashes."""
    equal = defaultdict(list)
    for document in sorted(documents, key=lambda each: hashlib.sha256(each.name.encode()).digest()):
        equal[text_key(document.text)].append(document)
    require(
        len(equal) > 1,
        "There is only one text, and validation needs another. "
        "Add more documents, or split the text into several.",
    )
    # 0.07 * 100 is just over 7 in floating point.
    wanted = math.ceil(round(share * len(documents), 9))
    held = set[str]()
    for key in list(equal)[:-1]:
        if wanted > 0:
            held.add(key)
            wanted -= len(equal[key])
    annotated = [key for key, group in equal.items() if any(each.mentions for each in group)]
    if len(annotated) > 1 and held.isdisjoint(annotated):
        held.add(annotated[0])
    if annotated and held.issuperset(annotated):
        held.remove(annotated[-1])
        held = held or {next(key for key in equal if key != annotated[-1])}
    train, validation = list[Document](), list[Document]()
    for document in documents:
        (validation if text_key(document.text) in held else train).append(document)
    return train, validation


def without_texts_of(later: Sequence[Document], documents: Sequence[Document]) -> list[Document]:
    taken = {text_key(document.text) for document in later}
    return [document for document in documents if text_key(document.text) not in taken]


def without_sentences_of(
    later: Sequence[Document], documents: Sequence[Document]
) -> tuple[list[Document], int]:
    """For CoNLL, whose documents have a sentence to a line. Also gives the number removed."""
    lines = (line for document in later for line in document.text.split("\n"))
    taken = {text_key(line) for line in lines if len(line.split()) >= LONG_SENTENCE}
    kept, removed = [], 0
    for document in documents:
        sentences, mentions, start, cut = [], [], 0, 0
        waiting = list(reversed(document.mentions))
        for line in document.text.split("\n"):
            start, own = start + len(line) + 1, []
            while waiting and waiting[-1].off0 < start:
                own.append(waiting.pop())
            if text_key(line) in taken:
                cut, removed = cut + len(line) + 1, removed + 1
            else:
                sentences.append(line)
                mentions += [replace(m, off0=m.off0 - cut, off1=m.off1 - cut) for m in own]
        if sentences:
            kept.append(Document(document.name, "\n".join(sentences), tuple(mentions)))
    return kept, removed
