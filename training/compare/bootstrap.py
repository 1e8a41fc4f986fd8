"""How sure a difference between two models is: a paired bootstrap of the test set.

A model's score is the mean of its runs. Test sets are drawn anew, and the runs stay as they are.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
_WEIGHTS_AT_ONCE = 2**20
"""Bounds the memory: a few arrays of this many eight-byte numbers."""

Intervals = dict[str, dict[str, float | None]]
"""For each measure, the `difference` a - b and its 95% percentile interval, `low` to `high`."""


def class_differences(
    labels: ArrayLike,
    predictions_a: ArrayLike,
    predictions_b: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Intervals:
    """Predictions are class numbers, [runs, examples]. A whole group is drawn at a time."""
    a, b = np.atleast_2d(predictions_a), np.atleast_2d(predictions_b)
    rows = np.vstack([np.asarray(labels), a, b]).astype(np.int64)
    if groups is None:
        # Examples with the same label and predictions are interchangeable, and most are such.
        rows, copies = np.unique(rows, axis=1, return_counts=True)
        unit_of = np.arange(len(copies))
    else:
        unit_of = np.unique(np.asarray(groups), return_inverse=True)[1]
        copies = np.ones(unit_of.max() + 1, dtype=np.int64)
    true, size = rows[0], int(rows.max()) + 1

    def scores(drawn: NDArray[Any]) -> NDArray[Any]:
        weights = drawn[:, unit_of]
        support = _counts(true, weights, size)
        return np.array([_weighted_scores(true, run, weights, support) for run in rows[1:]])

    measures, width = ("accuracy", "macro_f1"), max(len(true), size)
    return _intervals(measures, scores, len(a), copies, width, resamples, seed)


def mention_differences(a: Sequence[Any], b: Sequence[Any]) -> Intervals:
    """Each run has, for each document, its numbers of correct, predicted and gold mentions."""
    counts = np.array([*a, *b], np.float64)

    def scores(drawn: NDArray[Any]) -> NDArray[Any]:
        correct, predicted, gold = np.moveaxis(drawn @ counts, 2, 0)
        wholes = np.stack([(predicted + gold) / 2, predicted, gold], axis=1)
        return np.asarray(correct[:, None] / np.maximum(wholes, 1))

    copies = np.ones(counts.shape[1], np.int64)
    return _intervals(("f1", "precision", "recall"), scores, len(a), copies, len(copies))


def _intervals(
    measures: Sequence[str],
    scores: Callable[[NDArray[Any]], NDArray[Any]],
    runs_of_a: int,
    copies: NDArray[Any],
    width: int,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Intervals:
    """The test set has `copies` of each unit. A single unit gives no interval.

    `scores` turns how often each unit is drawn, [resamples, units], into [runs, measures,
    resamples], with arrays of `width` numbers a resample.
    """

    def differences(drawn: NDArray[Any]) -> NDArray[Any]:
        runs = scores(drawn)
        return np.asarray(runs[:runs_of_a].mean(0) - runs[runs_of_a:].mean(0))

    generator, total = np.random.default_rng(seed), copies.sum()
    at_once = max(_WEIGHTS_AT_ONCE // width, 1)
    sizes = (min(at_once, resamples - start) for start in range(0, resamples, at_once))
    resampled = np.hstack(
        [differences(generator.multinomial(total, copies / total, size)) for size in sizes]
    )
    observed = differences(copies[None])[:, 0]
    result = {}
    for name, difference, values in zip(measures, observed, resampled, strict=True):
        low, high = np.quantile(values, [0.025, 0.975]).tolist() if total > 1 else [None] * 2
        result[name] = {"difference": float(difference), "low": low, "high": high}
    return result


def _weighted_scores(
    true: NDArray[Any], predicted: NDArray[Any], weights: NDArray[Any], support: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Accuracy and macro F1 under each row of `weights`. Only the errors need counting."""
    wrong, size = true != predicted, support.shape[1]
    errors = weights[:, wrong]
    fn, fp = _counts(true[wrong], errors, size), _counts(predicted[wrong], errors, size)
    tp = support - fn
    involved = 2 * tp + fp + fn
    f1 = 2 * tp / np.maximum(involved, 1)
    return tp.sum(1) / support.sum(1), f1.sum(1) / (involved > 0).sum(1)


def _counts(classes: NDArray[Any], weights: NDArray[Any], size: int) -> NDArray[Any]:
    """The weight of each class, [resamples, size]."""
    bins = classes + size * np.arange(len(weights))[:, None]
    return np.bincount(bins.ravel(), weights.ravel(), size * len(weights)).reshape(-1, size)
