"""A classifier's scores, and how sure a difference between two classifiers is."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
_WEIGHTS_AT_ONCE = 2**20
"""Bounds the bootstrap's memory: a few arrays of this many eight-byte numbers."""


def score(labels: ArrayLike, probabilities: ArrayLike, classes: Sequence[str]) -> dict[str, Any]:
    """Scores as plain JSON values, with None for those that are undefined.

    `confusion[true][predicted]` counts examples. Each class is scored against all the others.
    Macro F1 is over the classes that occur or are predicted, and macro AUPRC over those that occur.
    """
    size = len(classes)
    true = np.asarray(labels, dtype=np.int64)
    given = np.asarray(probabilities).reshape(len(true), size)
    confusion = np.bincount(true * size + given.argmax(1), minlength=size**2).reshape(size, size)
    by_class = {}
    for number, name in enumerate(classes):
        tp = int(confusion[number, number])
        fn, fp = int(confusion[number].sum()) - tp, int(confusion[:, number].sum()) - tp
        tn = len(true) - tp - fn - fp
        by_class[name] = {
            "examples": tp + fn,
            "sensitivity": _ratio(tp, tp + fn),
            "specificity": _ratio(tn, tn + fp),
            "ppv": _ratio(tp, tp + fp),
            "npv": _ratio(tn, tn + fn),
            "f1": _ratio(2 * tp, 2 * tp + fp + fn),
            "auprc": _average_precision(true == number, given[:, number]),
        }

    def macro(measure: str) -> float | None:
        values = [value for each in by_class.values() if (value := each[measure]) is not None]
        return _ratio(sum(values), len(values))

    return {
        "accuracy": _ratio(int(confusion.trace()), len(true)),
        "macro_f1": macro("f1"),
        "auprc": macro("auprc"),
        "confusion": confusion.tolist(),
        "by_class": by_class,
    }


def paired_bootstrap(
    labels: ArrayLike,
    predictions_a: ArrayLike,
    predictions_b: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, dict[str, float | None]]:
    """For `accuracy` and `macro_f1`: the `difference` a - b, and its 95% interval `low` to `high`.

    Predictions are class numbers, [runs, examples], and a model's score is the mean of its runs.
    The percentile interval is over test sets drawn anew, a whole group at a time; the runs stay
    as they are. A single group gives no interval.
    """
    a, b = np.atleast_2d(predictions_a), np.atleast_2d(predictions_b)
    rows = np.vstack([np.asarray(labels), a, b]).astype(np.int64)
    if groups is None:
        # Examples with the same label and predictions are interchangeable, and most are such.
        rows, weights = np.unique(rows, axis=1, return_counts=True)
        unit_of, copies = np.arange(len(weights)), weights
    else:
        unit_of = np.unique(np.asarray(groups), return_inverse=True)[1]
        weights, copies = np.ones_like(unit_of), np.ones(unit_of.max() + 1, dtype=np.int64)
    true, size = rows[0], int(rows.max()) + 1

    def differences(weights: NDArray[Any]) -> NDArray[Any]:
        support = _counts(true, weights, size)
        runs = np.array([_weighted_scores(true, run, weights, support) for run in rows[1:]])
        return np.asarray(runs[: len(a)].mean(0) - runs[len(a) :].mean(0))

    drawn = _draws(copies, resamples, max(_WEIGHTS_AT_ONCE // max(len(true), size), 1), seed)
    resampled = np.hstack([differences(counts[:, unit_of]) for counts in drawn])
    observed = differences(weights[None])[:, 0]
    result = {}
    for name, difference, values in zip(("accuracy", "macro_f1"), observed, resampled, strict=True):
        low, high = np.quantile(values, [0.025, 0.975]).tolist() if copies.sum() > 1 else [None] * 2
        result[name] = {"difference": float(difference), "low": low, "high": high}
    return result


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _average_precision(positive: NDArray[Any], scores: NDArray[Any]) -> float | None:
    """The mean, over the positives, of the precision among all that score at least as high."""
    everyone, positives = np.sort(scores), np.sort(scores[positive])
    hits = len(positives) - np.searchsorted(positives, positives)
    called = len(everyone) - np.searchsorted(everyone, positives)
    return _ratio(float((hits / called).sum()), len(positives))


def _draws(copies: NDArray[Any], resamples: int, at_once: int, seed: int) -> Iterator[NDArray[Any]]:
    """How often each unit is drawn, [resamples, units], if the data have `copies` of each."""
    generator, total = np.random.default_rng(seed), copies.sum()
    for start in range(0, resamples, at_once):
        yield generator.multinomial(total, copies / total, min(at_once, resamples - start))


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
