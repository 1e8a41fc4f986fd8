"""Cutting a text into plain and marked pieces. The templates escape each piece."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, takewhile

from corpus.search_index import placed_words

Pieces = list[tuple[str, bool]]

SNIPPET_CHARACTERS = 700
CONTEXT_WORDS = 20
MAX_COMPARED_WORDS = 2_000
"""Comparing takes quadratic time, so a longer stretch between two differences is marked whole."""


def highlights(text: str, phrases: Sequence[str]) -> Pieces:
    """Marks the phrases. A long text is cut down to the surroundings of the first."""
    text = _snippet(text, phrases[0])
    placed = placed_words(text)
    words = [word for word, _, _ in placed]
    found = [
        (placed[place][1], placed[place + len(phrase) - 1][2])
        for phrase in map(str.split, phrases)
        for place, word in enumerate(words)
        if word == phrase[0] and words[place : place + len(phrase)] == phrase
    ]
    return _pieces(text, sorted(found))


def differences(first: str, second: str) -> tuple[Pieces, Pieces]:
    """Each text, with the words that the other lacks marked."""
    ours, theirs = first.split(" "), second.split(" ")
    start = _shared_start(ours, theirs)
    tail = _shared_start(ours[start:][::-1], theirs[start:][::-1])
    a, b = ours[start : len(ours) - tail], theirs[start : len(theirs) - tail]
    changes = [(0, len(a), 0, len(b))]
    if 0 < min(len(a), len(b)) <= max(len(a), len(b)) <= MAX_COMPARED_WORDS:
        steps = SequenceMatcher(None, a, b).get_opcodes()
        changes = [(i, j, k, m) for step, i, j, k, m in steps if step != "equal"]
    return (
        _marked_words(ours, [(start + i, start + j) for i, j, _, _ in changes]),
        _marked_words(theirs, [(start + k, start + m) for _, _, k, m in changes]),
    )


def abridged(pieces: Pieces, limit: int) -> Pieces:
    """A text of over `limit` characters loses what is far from any mark, and then its end."""
    if sum(len(text) for text, _ in pieces) <= limit:
        return pieces
    kept: Pieces = []
    for text, is_marked in pieces:
        if not is_marked and len(words := text.split(" ")) > 3 * CONTEXT_WORDS:
            text = " ".join([*words[:CONTEXT_WORDS], "…", *words[-CONTEXT_WORDS:]])
        if len(text) > limit:
            return [*kept, (text[:limit].rsplit(" ", 1)[0], is_marked), (" …", False)]
        kept.append((text, is_marked))
        limit -= len(text)
    return kept


def _shared_start(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _snippet(text: str, phrase: str) -> str:
    if len(text) <= SNIPPET_CHARACTERS:
        return text
    words = r"[\W_]+".join(map(re.escape, phrase.split()))
    found = re.search(rf"(?<![^\W_]){words}(?![^\W_])", text, re.IGNORECASE)
    start = max(found.start() - SNIPPET_CHARACTERS // 3, 0) if found else 0
    end = start + SNIPPET_CHARACTERS + len(phrase)
    # Cut at spaces, since half of a dose reads as another dose.
    snippet = text[start:end]
    snippet = f"… {snippet.split(' ', 1)[-1]}" if start else snippet
    return f"{snippet.rsplit(' ', 1)[0]} …" if end < len(text) else snippet


def _marked_words(words: list[str], ranges: Iterable[tuple[int, int]]) -> Pieces:
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    return _pieces(" ".join(words), [(starts[i], starts[j] - 1) for i, j in ranges if i < j])


def _pieces(text: str, spans: Iterable[tuple[int, int]]) -> Pieces:
    """`spans` are in order, and may overlap."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [(text[done:start], False), (text[max(start, done) : end], True)]
        done = max(done, end)
    return [piece for piece in (*pieces, (text[done:], False)) if piece[0]]
