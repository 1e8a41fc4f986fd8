"""A data set's part of `results.json`."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from training.compare.entries import DataSet
from training.compare.outcomes import Outcome, chosen, ranked, spread
from training.compare.problem import Problem


def data_set_figures(
    data_set: DataSet, outcomes: Mapping[str, Sequence[Outcome]], reported: int, out: Path
) -> dict[str, Any]:
    """Each model on its own, and against each one before it."""
    problem = data_set.problem
    answers = {
        name: [each.by_example for each in best]
        for name, runs in outcomes.items()
        if (best := chosen(runs, reported))
    }
    return {
        "name": data_set.name,
        "checksum": problem.inputs["data"],
        **problem.facts(),
        "notes": problem.notes,
        "models": {
            name: _test_figures(problem, runs, reported)
            | {"runs": _run_figures(problem, runs, reported, out)}
            for name, runs in outcomes.items()
        },
        "differences": [
            {"model": later, "against": earlier}
            | problem.difference(answers[later], answers[earlier])
            for earlier, later in itertools.combinations(answers, 2)
        ],
    }


def _test_figures(problem: Problem, runs: Sequence[Outcome], reported: int) -> dict[str, Any]:
    if not (best := [answers.scores for answers in chosen(runs, reported)]):
        return {}
    return {
        subset: {name: spread(run[subset][name] for run in best) for name in problem.MEASURES}
        for subset in best[0]
    } | problem.details([run["test"] for run in best])


def _run_figures(
    problem: Problem, runs: Sequence[Outcome], reported: int, out: Path
) -> list[dict[str, Any]]:
    """The validation scores of all, and the test scores of those that are reported."""
    measure = next(iter(problem.MEASURES))
    tests = [answers.scores["test"][measure] for answers in chosen(runs, reported)]
    return [
        run.settings
        | {
            f"validation_{measure}": run.validation,
            f"test_{measure}": test,
            "diverged": run.validation is None,
            "weights": run.weights and run.weights.path.relative_to(out).as_posix(),
        }
        for run, test in itertools.zip_longest(ranked(runs), tests)
    ]
