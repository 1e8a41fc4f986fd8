"""Comparing classifiers."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from training.classify import job
from training.classify.data import read_labelled
from training.classify.examples import SPLITS
from training.classify.tables import class_table, confusion_table
from training.compare.bootstrap import Intervals, class_differences
from training.compare.outcomes import Answers, Outcome, means
from training.compare.settings import CompareSettings
from training.compare.table import Table
from training.run_folder import PREDICTIONS
from training.settings import ClassifySettings


class Classifying:
    BASELINE: ClassVar = "TF-IDF + SVM"
    MEASURES: ClassVar = {"accuracy": "Accuracy", "macro_f1": "Macro F1", "auprc": "Macro AUPRC"}
    UNITS: ClassVar = "rows"

    def __init__(self, path: Path, settings: CompareSettings) -> None:
        self.data = read_labelled(path, settings.common().columns, settings.train_rows)
        self.notes, self.inputs = self.data.notes, job.run_inputs(self.data)

    def facts(self) -> dict[str, Any]:
        data = self.data
        return {
            "classes": data.classes,
            "examples": {split: len(getattr(data, split).texts) for split in SPLITS},
            "test_groups": len(set(data.test.groups)) if data.test.groups else None,
        }

    def fit(self, out: Path, settings: ClassifySettings) -> None:
        job.fit(self.data, out, settings)

    def answers(self, run: Path, results: Mapping[str, Any]) -> Answers:
        lines = (run / PREDICTIONS).read_bytes().splitlines()
        return Answers(
            {name: results[name] for name in job.scored_subsets(self.data)},
            [self.data.classes.index(json.loads(line)["predicted"]) for line in lines],
        )

    def baseline(self) -> Outcome:
        from training.compare.tfidf import tfidf_outcome  # scikit-learn is slow to load.

        return tfidf_outcome(self.data)

    def details(self, tests: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        return {
            "confusion": np.mean([test["confusion"] for test in tests], axis=0).tolist(),
            "by_class": means([test["by_class"] for test in tests]),
        }

    def difference(self, a: Sequence[Any], b: Sequence[Any]) -> Intervals:
        return class_differences(self.data.test.labels, a, b, self.data.test.groups)

    @staticmethod
    def tables(facts: Mapping[str, Any], details: Mapping[str, Any]) -> list[Table]:
        classes = facts["classes"]
        by_class = {name: class_table(model["by_class"]) for name, model in details.items()}
        header, _ = by_class[Classifying.BASELINE]
        return [
            Table(
                "Each class against the others (%)",
                ["Class", "Model", *header[1:]],
                [
                    [rows[number][0], name, *rows[number][1:]]
                    for number in range(len(classes))
                    for name, (_, rows) in by_class.items()
                ],
                "PPV and NPV are the predictive values, at the test set's own class proportions. "
                "A dash is undefined: the class does not occur, or is never or always predicted.",
                name_columns=2,
            ),
            *(_confusion(name, model["confusion"], classes) for name, model in details.items()),
        ]


def _confusion(name: str, counts: list[list[float]], classes: list[str]) -> Table:
    shades = {
        (row, column): count / (sum(line) or 1)
        for row, line in enumerate(counts)
        for column, count in enumerate(line, 1)
    }
    return Table(f"Confusion of {name}", *confusion_table(counts, classes), shades=shades)
