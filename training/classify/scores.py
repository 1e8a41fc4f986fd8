"""A classifier's scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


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


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _average_precision(positive: NDArray[Any], scores: NDArray[Any]) -> float | None:
    """The mean, over the positives, of the precision among all that score at least as high."""
    everyone, positives = np.sort(scores), np.sort(scores[positive])
    hits = len(positives) - np.searchsorted(positives, positives)
    called = len(everyone) - np.searchsorted(everyone, positives)
    return _ratio(float((hits / called).sum()), len(positives))
