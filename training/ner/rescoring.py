"""A second opinion on each span, from the habits of the training data and the rest of its text.

A network sees one window and blurs what it has met. Counts do neither, and a logistic regression
on the validation data says how far to trust them.
"""

import heapq
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from meda_core.errors import UserError
from meda_core.files import write_text
from training.ner.decoding import Spans
from training.ner.habits import Habits, Role, forms_of
from training.ner.mentions import Document
from training.ner.settings import RESCORING
from training.ner.words import Words

FEATURES = ("network", "bias", "phrase", "known", "elsewhere", "first", "last", "after")
_UNCHANGED = np.eye(len(FEATURES))[0]
"""The weights that leave the network's probability as it is. With little data, they stay so."""
_PRIOR_STRENGTH = 3.0
_SUREST = 0.995

Rows = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Rescorer:
    habits: Habits
    weights: Rows

    @classmethod
    def fit(cls, habits: Habits, texts: Iterable[tuple[Document, Words, Spans]]) -> Self:
        parts, truths = [], []
        for document, words, spans in texts:
            parts.append(_features(habits, document.text, words, spans))
            gold = {(each.off0, each.off1, each.label) for each in document.mentions}
            truths += [span in gold for span in spans]
        return cls(habits, _regress(np.concatenate(parts), np.array(truths, float)))

    def rescore(self, text: str, words: Words, spans: Spans) -> Spans:
        scores = expit(_features(self.habits, text, words, spans) @ self.weights)
        return dict(zip(spans, scores.tolist(), strict=True))

    def save(self, folder: Path) -> None:
        weights = dict(zip(FEATURES, self.weights.tolist(), strict=True))
        counts = {f"{key:016x}": count for key, count in sorted(self.habits.counts.items())}
        write_text(folder / RESCORING, json.dumps({"weights": weights, "counts": counts}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / RESCORING).read_bytes())
            counts = {int(key, 16): int(count) for key, count in stored["counts"].items()}
            return cls(Habits(counts), np.array([float(stored["weights"][n]) for n in FEATURES]))
        except (FileNotFoundError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise UserError(
                f"{folder / RESCORING} is missing or damaged. Copy the whole folder again."
            ) from error


def _features(habits: Habits, text: str, words: Words, spans: Spans) -> Rows:
    forms, count = forms_of(text, words), habits.count
    firsts = np.searchsorted(words.off0, [off0 for off0, _, _ in spans]).tolist()
    stops = np.searchsorted(words.off1, [off1 for _, off1, _ in spans], "right").tolist()
    phrases = [" ".join(forms[first:stop]) for first, stop in zip(firsts, stops, strict=True)]
    likeliest = defaultdict[tuple[str, str], list[float]](lambda: [0.0])
    for ((_, _, label), probability), phrase in zip(spans.items(), phrases, strict=True):
        likeliest[phrase, label] = heapq.nlargest(2, [*likeliest[phrase, label], probability])

    @cache
    def ends_here(word: str, label: str, stands: Role, edge: Role) -> float:
        """How often `word` stands so, against how often a mention goes on past its `edge`."""
        goes_on = count(Role.INSIDE, word, label) - count(edge, word, label)
        return _log_odds(count(stands, word, label), goes_on)

    rows = []
    for ((_, _, label), probability), phrase, first, stop in zip(
        spans.items(), phrases, firsts, stops, strict=True
    ):
        marked, (best, second) = count(Role.MENTION, phrase, label), likeliest[phrase, label]
        rows.append(
            (
                logit(min(probability, _SUREST)),
                1,
                _log_odds(marked, count(Role.OCCURS, phrase) - marked),
                marked > 0,
                second if probability == best else best,
                ends_here(forms[first], label, Role.FIRST, Role.FIRST),
                ends_here(forms[stop - 1], label, Role.LAST, Role.LAST),
                ends_here(forms[stop], label, Role.AFTER, Role.FIRST),
            )
        )
    return np.array(rows, float).reshape(-1, len(FEATURES))


def _log_odds(for_it: int, against: int) -> float:
    return math.log((for_it + 0.5) / (max(against, 0) + 0.5))


def _regress(rows: Rows, truths: Rows) -> Rows:
    """Not scikit-learn's, whose penalty can pull the weights only towards zero."""
    from scipy.optimize import minimize  # Slow to import, and prediction does without it.

    def loss(weights: Rows) -> tuple[float, Rows]:
        scores, moved = rows @ weights, weights - _UNCHANGED
        misfit = np.logaddexp(0, scores).sum() - truths @ scores
        value = misfit + _PRIOR_STRENGTH * moved @ moved / 2
        return value, rows.T @ (expit(scores) - truths) + _PRIOR_STRENGTH * moved

    return np.asarray(minimize(loss, _UNCHANGED, jac=True).x)
