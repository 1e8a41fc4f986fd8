"""The row that any tagger has to beat: looking the training mentions up."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from training.ner.mentions import Document, Mention

_WORD = re.compile(r"\w+|\S")


@dataclass(slots=True)
class _Node:
    """The words of a mention so far."""

    next: dict[str, "_Node"] = field(default_factory=dict)
    labels: Counter[str] = field(default_factory=Counter)


class Dictionary:
    """Whole words in any letter case. The longest entry wins, with its commonest type."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._root = _Node()
        for mention in (each for document in documents for each in document.mentions):
            node = self._root
            for word in _WORD.findall(mention.span):
                node = node.next.setdefault(word.casefold(), _Node())
            node.labels[mention.label] += 1

    def find(self, text: str) -> Iterator[Mention]:
        words, start = list(_WORD.finditer(text)), 0
        while start < len(words):
            node, labels, end = self._root, None, start
            for last in range(start, len(words)):
                if not (onward := node.next.get(words[last][0].casefold())):
                    break
                node = onward
                if node.labels:
                    labels, end = node.labels, last
            if labels:
                off0, off1 = words[start].start(), words[end].end()
                yield Mention(off0, off1, labels.most_common(1)[0][0], text[off0:off1])
            start = end + 1
