"""From the probabilities of each word's tags to mentions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from training.ner.mentions import Mention, without_overlaps
from training.ner.rules import RULES
from training.ner.settings import Reading
from training.ner.tags import BEGINS, INSIDES, runs_of
from training.ner.words import Words

Spans = dict[tuple[int, int, str], float]
"""The probability of each `(off0, off1, label)`."""

UNLIKELY = 0.01


def likely_spans(
    words: Words, probabilities: NDArray[np.float32], types: Sequence[str], least: float = 0
) -> Spans:
    """A span opens, goes on from word to word, and closes. Its probability is the product.

    A word's `I` says that the word before it is in a mention that goes on. So what is left of
    the earlier word's `B` and `I` says that it closes, and a rise in `I` that a mention opens.
    """
    inside, tagged = probabilities[:, INSIDES], probabilities[:, INSIDES] + probabilities[:, BEGINS]
    carried = np.minimum(inside[1:], tagged[:-1])
    nothing = np.zeros((1, len(types)), np.float32)
    opens = tagged - np.concatenate([nothing, carried])[: len(words)]
    goes_on = np.concatenate([carried / tagged[:-1].clip(1e-9), nothing])
    spans: Spans = {}
    least = max(least, UNLIKELY)
    for first, kind in np.argwhere(opens >= least).tolist():
        reached, last = float(opens[first, kind]), first
        while reached >= least:
            further = reached * float(goes_on[last, kind])
            if reached - further >= least:
                spans[int(words.off0[first]), int(words.off1[last]), types[kind]] = (
                    reached - further
                )
            reached, last = further, last + 1
    return spans


def tagged_spans(words: Words, probabilities: NDArray[np.float32], types: Sequence[str]) -> Spans:
    """The runs of each word's likeliest tag, with the mean probability of those tags."""
    best = probabilities.max(axis=1)
    return {
        (int(words.off0[first]), int(words.off1[stop - 1]), types[kind]): float(
            best[first:stop].mean()
        )
        for first, stop, kind in runs_of(probabilities.argmax(axis=1).tolist())
    }


def find_mentions(text: str, opinions: Sequence[Spans], reading: Reading) -> list[Mention]:
    """The spans whose mean probability over the taggers is enough. The likelier wins an overlap."""
    means = {
        span: sum(spans.get(span, 0) for spans in opinions) / len(opinions)
        for span in set().union(*opinions)
    }
    found = without_overlaps(
        Mention(off0, off1, label, text[off0:off1], min(mean, 1.0))
        for (off0, off1, label), mean in sorted(means.items(), key=lambda pair: (-pair[1], pair[0]))
        if mean >= reading.threshold
    )
    return RULES[reading.rules].apply(text, found) if reading.rules else found
