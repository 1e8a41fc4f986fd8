"""The language of a paragraph, where it is beyond doubt, and the language of a source."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.dedup.arrays import Indices
from corpus.dedup.lexicon import hash_words
from corpus.dedup.words import Words
from corpus.filters.common_words import COMMON_WORDS, DANISH, EITHER, NORWEGIAN
from corpus.settings.cleaning import ANY_LANGUAGE, AUTO_LANGUAGE
from meda_core.errors import require

MIN_WORDS = 8
"""Shorter paragraphs are never foreign: they are terms, names and table rows."""
FAIR_SHARE = 0.1
"""A source is Danish if this much of its text is."""
MIN_CONFIDENCE = 0.8
NAMES_SHARE = 0.6
"""With more capitalised words and numbers than this, a paragraph is an address or a list."""
SAMPLE_CHARACTERS = 1_000

CODE = np.dtype("S3")
_SAME_LANGUAGE = {"nn": "no", "nb": "no", "pcm": "en", "ext": "es", "an": "es", "lb": "de"}
"""The identifier's near relatives of a language, which it confuses with it."""
_NOT_PROSE = ("la", "zxx")
_NORWEGIAN_SPELLING = re.compile(r"sjon|øy|[gk]j[eø]|het(?:en|er)?\b|(?:kk|pp|tt)\b")
_SLOTS = 2**20


def languages(texts: Sequence[str], words: Words) -> NDArray[np.bytes_]:
    """A code for each paragraph, or an empty one in doubt.

    Common words settle most paragraphs. The identifier, which is ten times slower, gets the rest.
    """
    votes, codes = _votes(words), np.array(list(COMMON_WORDS), CODE)
    danish, either, foreign = votes[:, 0], votes[:, 1], votes[:, 2:]
    best, total = foreign.max(axis=1), foreign.sum(axis=1)
    is_clear = (best >= np.maximum(words.counts / 12, 3)) & (best >= 8 * (votes.sum(axis=1) - best))
    is_short = words.lengths() < MIN_WORDS
    result = np.select(
        [
            (danish > total) & (danish + either >= 2),
            (either >= np.where(is_short, 2, 1)) & (total == 0),
            is_short,
            is_clear,
        ],
        [DANISH.encode(), EITHER.encode(), b"", codes[2:][foreign.argmax(axis=1)]],
        b"?",
    ).astype(CODE)
    for index in np.flatnonzero((result == EITHER.encode()) & ~is_short).tolist():
        if _NORWEGIAN_SPELLING.search(texts[index]):
            result[index], foreign[index, 0] = b"?", 1
    for index in np.flatnonzero(result == b"?").tolist():
        own_votes = dict(zip(COMMON_WORDS, votes[index].tolist(), strict=True))
        result[index] = _identify(texts[index], own_votes)
    return result


def wanted_language(setting: str, words_by_language: Mapping[str, int]) -> str:
    """Left to itself, Danish if a fair share of a source is, and otherwise most of its text's."""
    if setting != AUTO_LANGUAGE:
        return setting
    words = Counter(words_by_language)
    total, either = words.total(), words.pop(EITHER, 0)
    words[NORWEGIAN if words[NORWEGIAN] > words[DANISH] + either else DANISH] += either
    if words[DANISH] >= FAIR_SHARE * total:
        return DANISH
    return max(sorted(words), key=words.__getitem__)


def is_foreign(code: str, wanted: str) -> bool:
    is_either = code == EITHER and wanted in (DANISH, NORWEGIAN)
    return code != "" and wanted not in (ANY_LANGUAGE, code) and not is_either


def known_code(typed: str) -> str:
    """The code that `languages` gives for the language that a user names."""
    code = _SAME_LANGUAGE.get(typed.lower(), typed.lower())
    require(
        code in (AUTO_LANGUAGE, ANY_LANGUAGE, DANISH)
        or (code in _identifier().labels and code not in _NOT_PROSE),
        f"'{typed}' is not a language that meda knows. Give auto, any or a code such as da or en.",
    )
    return code


def _identify(text: str, votes: dict[str, int]) -> str:
    """The identifier's answer, if the text is prose and its common words agree."""
    if len(text) > SAMPLE_CHARACTERS:  # From all over it, since it may open with a quotation.
        text = " ".join(text[n * len(text) // 5 :][: SAMPLE_CHARACTERS // 5] for n in range(5))
    pieces = text.split()
    if sum(not piece[0].isalpha() or piece.istitle() for piece in pieces) > NAMES_SHARE * len(
        pieces
    ):
        return ""
    ranked = [(_SAME_LANGUAGE.get(name, name), p) for name, p in _identifier().rank(text)[:3]]
    code: str = ranked[0][0]
    confidence = sum(probability for name, probability in ranked if name == code)
    own = votes.get(code, 0)
    danish = votes[DANISH] + (0 if code in (NORWEGIAN, "sv") else votes[EITHER])
    if code == DANISH:
        is_sure = danish > 0 or confidence >= MIN_CONFIDENCE
    elif code in votes:
        is_sure = own > 2 * danish and own * confidence >= MIN_CONFIDENCE
    else:
        is_sure = (
            code not in _NOT_PROSE and not any(votes.values()) and confidence >= MIN_CONFIDENCE
        )
    return code if is_sure else ""


def _votes(words: Words) -> Indices:
    """For each paragraph, how many of each language's common words it has."""
    slots, hashes, owners = _table()
    entries = slots.take((words.hashes % _SLOTS).view(np.int64))
    places = np.flatnonzero(hashes.take(entries) == words.hashes)
    paragraphs = np.repeat(np.arange(len(words.counts)), words.counts)[places]
    shape = len(words.counts), len(COMMON_WORDS)
    cells = paragraphs * shape[1] + owners[entries[places]]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


@cache
def _table() -> tuple[NDArray[np.uint16], NDArray[np.uint64], NDArray[np.int8]]:
    lists = [words.split() for words in COMMON_WORDS.values()]
    hashes = hash_words(word.casefold() for words in lists for word in words)
    slots = np.zeros(_SLOTS, np.uint16)
    slots[hashes % _SLOTS] = np.arange(len(hashes))
    return slots, hashes, np.repeat(np.arange(len(lists), dtype=np.int8), list(map(len, lists)))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
