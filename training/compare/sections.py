"""What the report of a comparison says, in no format yet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from training.classify.tables import percent
from training.compare.problem import Problem
from training.compare.settings import Task
from training.compare.table import Table
from training.compare.tasks import PROBLEMS

DIVERGED = "diverged"


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    sentences: list[str]
    tables: list[Table]


def sections(results: Mapping[str, Any]) -> list[Section]:
    return [
        Section(
            "Test scores",
            [*_method(results), "A column's best is in bold."],
            list(headline_tables(results)),
        ),
        *(_data_set_section(each, _problem(results)) for each in results["data_sets"]),
    ]


def headline_tables(results: Mapping[str, Any]) -> Iterator[Table]:
    """The measure that runs are chosen by comes first."""
    data_sets, measures = results["data_sets"], _problem(results).MEASURES
    for measure, title in measures.items():
        yield _overview(data_sets, "test", measure, f"{title} on the test set (%)")
    if repeating := [
        each for each in data_sets if "test_unseen" in _first(each["models"].values())
    ]:
        measure, title = _first(measures.items())
        title += " on the test texts that do not occur in training (%)"
        yield _overview(repeating, "test_unseen", measure, title)


def difference_tables(results: Mapping[str, Any]) -> list[Table]:
    return [_differences(each, _problem(results)) for each in results["data_sets"]]


def _problem(results: Mapping[str, Any]) -> type[Problem]:
    return PROBLEMS[results["settings"].get("task", Task.CLASSIFY)]


def _differences(data_set: Mapping[str, Any], problem: type[Problem]) -> Table:
    pairs, groups = data_set["differences"], data_set.get("test_groups")
    measures = [name for name in problem.MEASURES if all(name in pair for pair in pairs)]
    units = f"{groups:,} groups" if groups else problem.UNITS
    return Table(
        f"Differences on {data_set['name']}, in points, with 95% intervals",
        ["Model", "Against", *(problem.MEASURES[measure] for measure in measures)],
        [[p["model"], p["against"], *(_interval(p[m]) for m in measures)] for p in pairs],
        f"A paired bootstrap over the test set's {units}. "
        "It covers the draw of the test set, and not that of the seeds. Intervals that leave "
        "out 0 are in bold, with no correction for their number.",
        name_columns=2,
        strong=frozenset(
            (row, column)
            for row, pair in enumerate(pairs)
            for column, measure in enumerate(measures, 2)
            if (pair[measure]["low"] or 0) > 0 or (pair[measure]["high"] or 0) < 0
        ),
    )


def _method(results: Mapping[str, Any]) -> Iterator[str]:
    if (reported := results["settings"]["seeds"]) == 1:
        yield "Each figure is from the model's one run that was best on validation."
    else:
        yield (
            f"Each figure is the mean ± standard deviation of the model's {reported} runs that "
            "were best on validation. The baseline has one run."
        )
    models = (model for each in results["data_sets"] for model in each["models"].values())
    if lost := sum(run.get(DIVERGED, False) for model in models for run in model["runs"]):
        yield f"Runs that diverged, and are in no figure: {lost}."


def _overview(
    data_sets: Sequence[Mapping[str, Any]], subset: str, measure: str, title: str
) -> Table:
    names = list(data_sets[0]["models"])
    columns = [
        [each["models"][name].get(subset, {}).get(measure) for name in names] for each in data_sets
    ]
    best = [percent(max(cell["mean"] for cell in column if cell)) for column in columns]
    return Table(
        title,
        ["Model", *(each["name"] for each in data_sets)],
        [[name, *(_mean(column[row]) for column in columns)] for row, name in enumerate(names)],
        strong=frozenset(
            (row, number + 1)
            for number, column in enumerate(columns)
            for row, cell in enumerate(column)
            if cell and percent(cell["mean"]) == best[number]
        ),
    )


def _data_set_section(data_set: Mapping[str, Any], problem: type[Problem]) -> Section:
    models = data_set["models"]
    sizes = ", ".join(f"{count:,} for {split}" for split, count in data_set["examples"].items())
    tables = [
        _differences(data_set, problem),
        *problem.tables(data_set, {name: each for name, each in models.items() if "test" in each}),
        _runs(models, *_first(problem.MEASURES.items())),
    ]
    sentences = [f"{problem.UNITS.capitalize()}: {sizes}.", *data_set["notes"]]
    return Section(data_set["name"], sentences, tables)


def _runs(models: Mapping[str, Any], measure: str, title: str) -> Table:
    runs = [(name, run) for name, each in models.items() for run in each["runs"] if "seed" in run]
    by_epochs = len({run.get("epochs") for _, run in runs}) > 1
    return Table(
        f"{title} of each run (%)",
        ["Model", "Weights kept in", "Rate", *["Epochs"] * by_epochs, "Seed", "Validation", "Test"],
        [
            [
                name,
                run["weights"] or "",
                f"{run['learning_rate']:g}",
                *[str(run.get("epochs"))] * by_epochs,
                str(run["seed"]),
                DIVERGED if run.get(DIVERGED) else percent(run[f"validation_{measure}"]),
                percent(run[f"test_{measure}"]),
            ]
            for name, run in runs
        ],
        "Only the runs that are reported show a test score.",
        name_columns=2,
    )


def _mean(spread: Mapping[str, float | None] | None) -> str:
    if spread is None:
        return DIVERGED
    return percent(spread["mean"]) + f" ± {percent(spread['sd'])}" * (spread["sd"] is not None)


def _interval(figures: Mapping[str, Any]) -> str:
    difference, low, high = (
        "" if figures[key] is None else f"{100 * figures[key]:+z.1f}".replace("-", "−")
        for key in ("difference", "low", "high")
    )
    return f"{difference} ({low} to {high})" if low else difference


def _first(values: Iterable[Any]) -> Any:
    return next(iter(values))
