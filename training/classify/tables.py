"""A classifier's scores as the cells of tables, for its card and for a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

Cells = tuple[list[str], list[list[str]]]
"""A header, and the rows under it."""

CLASS_MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "auprc": "AUPRC",
}


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def class_table(by_class: Mapping[str, Mapping[str, Any]]) -> Cells:
    return ["Class", "Examples", *CLASS_MEASURES.values()], [
        [name, f"{scores['examples']:,.0f}", *(percent(scores[key]) for key in CLASS_MEASURES)]
        for name, scores in by_class.items()
    ]


def confusion_table(confusion: Sequence[Sequence[float]], classes: Sequence[str]) -> Cells:
    """Counts may be means over runs."""
    return ["True class ↓, predicted →", *classes], [
        [name, *(f"{count:,.1f}".removesuffix(".0") for count in row)]
        for name, row in zip(classes, confusion, strict=True)
    ]
