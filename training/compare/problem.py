"""All that a comparison needs to know of a task."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

from training.compare.bootstrap import Intervals
from training.compare.outcomes import Answers, Outcome
from training.compare.settings import CompareSettings
from training.compare.table import Table


class Problem(Protocol):
    """A data set, and the way that models are trained and scored on it."""

    BASELINE: ClassVar[str]
    """The name of the first row."""
    MEASURES: ClassVar[dict[str, str]]
    """Each with its title. Runs are chosen by the first."""
    UNITS: ClassVar[str]
    """What the examples are called."""

    notes: list[str]
    inputs: dict[str, Any]
    """What a run knows the data by: its checksum, as `data`."""

    def __init__(self, path: Path, settings: CompareSettings) -> None: ...

    def facts(self) -> dict[str, Any]:
        """For `results.json`: the `examples` of each split, and whatever `tables` needs."""

    def fit(self, out: Path, settings: Any) -> None:
        """Trains, or resumes, one run."""

    def answers(self, run: Path, results: Mapping[str, Any]) -> Answers:
        """Of a finished run."""

    def baseline(self) -> Outcome: ...

    def details(self, tests: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Means of the test scores of one model's runs, beyond `MEASURES`."""

    def difference(self, a: Sequence[Any], b: Sequence[Any]) -> Intervals:
        """From the `by_example` of each run of two models."""

    @staticmethod
    def tables(facts: Mapping[str, Any], details: Mapping[str, Any]) -> list[Table]:
        """`details` are by model."""
