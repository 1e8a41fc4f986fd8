"""The post-processing of the DisTEMIST paper (section 3.2.4 and Table 3), by language."""

import re
from dataclasses import dataclass, replace

from training.ner.mentions import Mention

_MARKS = ".,;:\N{EN DASH}-"
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
_LOOSE_SPACE = re.compile(r" +(?=[-)])|(?<=[-(]) +")


@dataclass(frozen=True, slots=True)
class Rules:
    function_words: frozenset[str]
    """None of them is a mention on its own."""
    dangling_words: frozenset[str]
    """None of them ends a mention. A capital one may: `hepatitis Y`."""

    def apply(self, text: str, mentions: list[Mention]) -> list[Mention]:
        kept = (self._trimmed(each) for each in _merged(text, mentions))
        return [_tidied(each) for each in kept if self._has_content(each.span)]

    def _has_content(self, span: str) -> bool:
        return any(map(str.isalnum, span)) and span.lower() not in self.function_words

    def _trimmed(self, mention: Mention) -> Mention:
        span = mention.span
        while words := span.rsplit(maxsplit=1):
            if words[-1] in self.dangling_words:
                span = span.removesuffix(words[-1]).rstrip()
            elif span[-1] in _MARKS:
                span = span[:-1].rstrip()
            else:
                break
        return replace(mention, off1=mention.off0 + len(span), span=span)


_DANGLING_IN_SPANISH = frozenset({"y", "de", "en", "por", "con"})
RULES = {
    "es": Rules(
        _DANGLING_IN_SPANISH
        | {
            "a",
            "al",
            "del",
            "el",
            "la",
            "las",
            "lo",
            "los",
            "o",
            "para",
            "que",
            "sin",
            "un",
            "una",
        },
        _DANGLING_IN_SPANISH,
    )
}


def _merged(text: str, mentions: list[Mention]) -> list[Mention]:
    """Mentions of one type that are at most a character apart become one."""
    merged: list[Mention] = []
    for mention in mentions:
        if merged and merged[-1].label == mention.label and mention.off0 - merged[-1].off1 <= 1:
            last = merged.pop()
            span, confidence = (
                text[last.off0 : mention.off1],
                min(last.confidence, mention.confidence),
            )
            merged.append(replace(mention, off0=last.off0, span=span, confidence=confidence))
        else:
            merged.append(mention)
    return merged


def _tidied(mention: Mention) -> Mention:
    """Only the printed span changes, so that the offsets stay true."""
    return replace(mention, span=_LOOSE_SPACE.sub("", _LINE_BREAK.sub(" ", mention.span)))
