"""From finished runs to the figures of a comparison."""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from training.classify.data import LabelledData
from training.classify.scores import paired_bootstrap
from training.run_folder import RunFolder

MEASURES = ("accuracy", "macro_f1", "auprc")


@dataclass(frozen=True, kw_only=True, slots=True)
class Outcome:
    settings: dict[str, float]
    """What sets the run apart from the model's others."""
    validation: dict[str, float]
    scores: dict[str, dict[str, Any]]
    """For `test`, and perhaps `test_unseen`. They play no part in any choice."""
    predicted: list[int]
    folder: RunFolder | None = None

    @property
    def weights(self) -> RunFolder | None:
        """The folder, as long as the model is in it."""
        return self.folder if self.folder and self.folder.has_model() else None


def ranked(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Best on validation first."""
    return sorted(outcomes, key=lambda o: (-o.validation["accuracy"], o.validation.get("loss", 0)))


def model_figures(outcomes: Sequence[Outcome], reported: int, out: Path) -> dict[str, Any]:
    """The test scores of the `reported` best runs, and the validation scores of all."""
    order = ranked(outcomes)
    chosen = order[:reported]
    figures: dict[str, Any] = {
        subset: {name: _spread([o.scores[subset][name] for o in chosen]) for name in MEASURES}
        for subset in chosen[0].scores
    }
    tests = [outcome.scores["test"] for outcome in chosen]
    figures["confusion"] = np.mean([test["confusion"] for test in tests], axis=0).tolist()
    figures["by_class"] = {
        name: {key: _spread([t["by_class"][name][key] for t in tests])["mean"] for key in measures}
        for name, measures in tests[0]["by_class"].items()
    }
    figures["runs"] = [
        outcome.settings
        | {
            "validation_accuracy": outcome.validation["accuracy"],
            "test_accuracy": outcome.scores["test"]["accuracy"] if place < reported else None,
            "weights": outcome.weights and outcome.weights.path.relative_to(out).as_posix(),
        }
        for place, outcome in enumerate(order)
    ]
    return figures


def differences(
    data: LabelledData, outcomes: Mapping[str, Sequence[Outcome]], reported: int
) -> list[dict[str, Any]]:
    """Each model against each one before it."""
    predicted = {
        name: [outcome.predicted for outcome in ranked(each)[:reported]]
        for name, each in outcomes.items()
    }
    return [
        {"model": later, "against": earlier}
        | paired_bootstrap(data.test.labels, predicted[later], predicted[earlier], data.test.groups)
        for earlier, later in itertools.combinations(outcomes, 2)
    ]


def _spread(values: Sequence[float | None]) -> dict[str, float | None]:
    """The mean and the sample standard deviation of the values that are defined."""
    known = [value for value in values if value is not None]
    return {
        "mean": statistics.fmean(known) if known else None,
        "sd": statistics.stdev(known) if len(known) > 1 else None,
    }
