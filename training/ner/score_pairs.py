"""Which prediction answers which gold mention, and what is wrong with it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate
from typing import NamedTuple

from training.ner.mentions import Mention

ERRORS = {
    "truncated": "the prediction is only a part of the mention",
    "extended": "the prediction holds the mention and more",
    "shifted": "each reaches beyond the other",
    "wrong_type": "the prediction overlaps the mention but has another type",
    "missed": "no prediction touches the mention",
    "merged": "the mention is touched only by predictions that answer other mentions",
    "spurious": "the prediction touches no mention",
    "split": "the prediction touches only mentions that other predictions answer",
}


class Pair(NamedTuple):
    kind: str
    """`correct`, or one of `ERRORS`."""
    gold: Mention | None
    predicted: Mention | None

    @property
    def mention(self) -> Mention:
        """The gold mention, or the prediction if it answers none."""
        mention = self.gold or self.predicted
        assert mention
        return mention


_ROUNDS: tuple[Callable[[Mention], Hashable], ...] = (
    lambda each: (each.off0, each.off1, each.label),
    lambda each: (each.off0, each.off1),
    lambda each: each.label,
    lambda each: None,
)
"""What two mentions that overlap must share to be paired, from the best match to the worst."""


def pair_up(gold: Sequence[Mention], predicted: Sequence[Mention]) -> list[Pair]:
    """One document's mentions, each in exactly one pair, in text order. None may be repeated."""
    pairs = []
    left = set(gold), set(predicted)
    for shared in _ROUNDS:
        groups = defaultdict[Hashable, list[tuple[int, Mention]]](list)
        for side, mentions in enumerate(left):
            for mention in mentions:
                groups[shared(mention)].append((side, mention))
        for group in groups.values():
            for true, guess in _matching(group):
                pairs.append(Pair(_kind(true, guess), true, guess))
                left[0].remove(true)
                left[1].remove(guess)
    found, grounded = _toucher(predicted), _toucher(gold)
    pairs += [Pair("merged" if found(each) else "missed", each, None) for each in left[0]]
    pairs += [Pair("split" if grounded(each) else "spurious", None, each) for each in left[1]]
    return sorted(pairs, key=lambda pair: (pair.mention, pair.kind))


def _matching(sided: Iterable[tuple[int, Mention]]) -> Iterator[tuple[Mention, Mention]]:
    """As many overlapping (gold, predicted) as there can be; side 0 is the gold.

    The mention that ends first takes, of the other side's that have begun, the one that ends first.
    """
    events = sorted(
        (place, begins, side, mention)
        for side, mention in sided
        for place, begins in ((mention.off0, True), (mention.off1, False))
    )
    begun: tuple[list[tuple[int, Mention]], ...] = ([], [])
    for _, begins, side, mention in events:
        if begins:
            heappush(begun[side], (mention.off1, mention))
        elif begun[side] and begun[side][0][1] is mention:
            heappop(begun[side])
            if begun[1 - side]:
                other = heappop(begun[1 - side])[1]
                yield (other, mention) if side else (mention, other)


def _kind(true: Mention, guess: Mention) -> str:
    if true.label != guess.label:
        return "wrong_type"
    within = true.off0 <= guess.off0 and guess.off1 <= true.off1
    around = guess.off0 <= true.off0 and true.off1 <= guess.off1
    if within:
        return "correct" if around else "truncated"
    return "extended" if around else "shifted"


def _toucher(mentions: Iterable[Mention]) -> Callable[[Mention], bool]:
    """Tells whether a mention overlaps any of `mentions`."""
    spans = sorted((each.off0, each.off1) for each in mentions)
    furthest = [0, *accumulate((end for _, end in spans), max)]
    return lambda mention: furthest[bisect_left(spans, (mention.off1,))] > mention.off0
