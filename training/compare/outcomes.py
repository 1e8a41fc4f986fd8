"""From finished runs to the figures of a comparison."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from training.run_folder import RunFolder


class Answers(NamedTuple):
    """A run on the test set. They play no part in any choice."""

    scores: dict[str, dict[str, Any]]
    """For `test`, and perhaps `test_unseen`."""
    by_example: list[Any]
    """What the bootstrap draws from."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Outcome:
    settings: dict[str, Any]
    """What sets the run apart from the model's others."""
    validation: float | None = None
    """The score that runs are chosen by. A run that diverged has none, and no answers."""
    loss: float = 0
    answers: Answers | None = None
    folder: RunFolder | None = None

    @property
    def weights(self) -> RunFolder | None:
        """The folder, as long as the model is in it."""
        return self.folder if self.folder and self.folder.has_model() else None


def ranked(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Best on validation first."""
    return sorted(outcomes, key=lambda o: (o.validation is None, -(o.validation or 0), o.loss))


def chosen(outcomes: Iterable[Outcome], reported: int) -> list[Answers]:
    return [outcome.answers for outcome in ranked(outcomes)[:reported] if outcome.answers]


def spread(values: Iterable[float | None]) -> dict[str, float | None]:
    """The mean and the sample standard deviation of the values that are defined."""
    known = [value for value in values if value is not None]
    return {
        "mean": statistics.fmean(known) if known else None,
        "sd": statistics.stdev(known) if len(known) > 1 else None,
    }


def means(runs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Of each number in nested scores."""
    return {
        key: means([run[key] for run in runs])
        if isinstance(value, Mapping)
        else spread(run[key] for run in runs)["mean"]
        for key, value in runs[0].items()
    }
