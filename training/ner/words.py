"""A text as the words that get a tag, each with its subwords and its place in the text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from meda_core.normal_form import normalise
from meda_core.tokenizer import TextEncoder
from training.packing import spread
from training.runtime import Indices

MOST_SUBWORDS = 32
"""A longer word, such as a gene sequence, is known by this many, or by half a window."""

_LETTER = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_WORD = regex.compile(
    rf"{_LETTER}(?:(?!(?<=\p{{Ll}})\p{{Lu}})[{_LETTER}\p{{M}}\xad\u200c\u200d\u2060])*+"
    r"|\d+|[^\s\p{Cc}\p{Cf}\p{Cs}][\p{M}\p{Emoji_Modifier}]*",
    regex.VERSION1,
)
"""Letters up to a new capital, digits, or one other character, as in scripts without spaces."""
_SPACE = regex.compile(r"[\s\x1c-\x1f]")
_LINE_BREAK = regex.compile(r"[\n\r\v\f\x85\u2028\u2029]")
_STOPS = frozenset(".!?。")


@dataclass(frozen=True, slots=True)
class Words:
    ids: Indices
    edges: Indices
    """Word `n` has `ids[edges[n]:edges[n + 1]]`."""
    off0: Indices
    off1: Indices
    sentences: Indices
    """The words that start a sentence, other than the first."""

    def __len__(self) -> int:
        return len(self.off0)


def split_words(
    texts: Sequence[str], encoder: TextEncoder, *, spacing: bool, room: int
) -> list[Words]:
    """The model meets text in the corpus's normal form. Offsets are those of the text as given."""
    prepared = [_Prepared(text, spacing) for text in texts]
    encoded = encoder.encode_with_offsets([each.text for each in prepared])
    most = min(MOST_SUBWORDS, room // 2)
    return [each.words(*tokens, most) for each, tokens in zip(prepared, encoded, strict=True)]


class _Prepared:
    def __init__(self, text: str, spacing: bool) -> None:
        parts, rows, length, last, last_end = [], [], 0, "", 0
        for match in _WORD.finditer(text):
            word, gap = normalise(match[0]), text[last_end : match.start()]
            spaced = bool(gap and _SPACE.search(gap))
            opens = spaced and _opens_sentence(last, gap, word)
            if last and (spaced or _are_kept_apart(last, word, spacing)):
                parts.append(" ")
                length += 1
            parts.append(word)
            rows.append((length, length := length + len(word), *match.span(), opens))
            last, last_end = word, match.end()
        self.text = "".join(parts)
        self._rows = np.array(rows, np.int64).reshape(-1, 5)

    def words(self, token_ids: list[int], offsets: list[tuple[int, int]], most: int) -> Words:
        """Words that share a subword become one, and a word without any is left out."""
        starts, ends, off0, off1, opens = self._rows.T
        token_starts, token_ends = np.array(offsets, np.int64).reshape(-1, 2).T
        # A subword that is only a space belongs to the next word.
        first = np.searchsorted(ends, token_starts, "right").clip(max=len(starts) - 1)
        last = np.maximum.accumulate(np.maximum(np.searchsorted(starts, token_ends) - 1, first))
        is_first = first > np.concatenate([[-1], last])[:-1]
        heads = np.flatnonzero(is_first)
        tails = np.append(heads, len(first))[1:] - 1
        sizes = tails - heads + 1
        return Words(
            ids=np.array(token_ids, np.int64)[spread(sizes)[1] < most],
            edges=np.concatenate([[0], sizes.clip(max=most).cumsum()]),
            off0=off0[first[heads]],
            off1=off1[last[tails]],
            sentences=np.flatnonzero(opens[first[heads]]),
        )


def _are_kept_apart(left: str, right: str, spacing: bool) -> bool:
    """Some tokenizers have one subword for `).`, but a mention can end between the two."""
    marks = (not left[-1].isalnum()) + (not right[0].isalnum())
    return marks == 2 or (spacing and marks == 1)


def _opens_sentence(last: str, gap: str, word: str) -> bool:
    if not last or word[0].islower():
        return False
    return bool(_LINE_BREAK.search(gap)) or (last in _STOPS and not word[0].isdigit())
