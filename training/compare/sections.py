"""What the report of a comparison says, in no format yet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from training.classify.tables import class_table, confusion_table, percent

_TITLES = {"accuracy": "Accuracy", "macro_f1": "Macro F1", "auprc": "Macro AUPRC"}


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    name_columns: int = 1
    """The columns after these hold numbers."""
    strong: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that stands out."""
    shades: Mapping[tuple[int, int], float] = field(default_factory=dict)
    """From 0 to 1, for the formats that have colour."""


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    sentences: list[str]
    tables: list[Table]


def sections(results: Mapping[str, Any]) -> list[Section]:
    return [
        Section(
            "Test scores",
            [_method(results), "A column's best is in bold."],
            list(headline_tables(results)),
        ),
        *map(_data_set_section, results["data_sets"]),
    ]


def headline_tables(results: Mapping[str, Any]) -> Iterator[Table]:
    """The paper's Table 3 first."""
    data_sets = results["data_sets"]
    for measure, title in _TITLES.items():
        yield _overview(data_sets, "test", measure, f"{title} on the test set (%)")
    if repeating := [each for each in data_sets if "test_unseen" in _first(each["models"])]:
        title = "Accuracy on the test texts that do not occur in training (%)"
        yield _overview(repeating, "test_unseen", "accuracy", title)


def difference_table(data_set: Mapping[str, Any]) -> Table:
    pairs, measures = data_set["differences"], ("accuracy", "macro_f1")
    groups = data_set["test_groups"]
    return Table(
        f"Differences on {data_set['name']}, in points, with 95% intervals",
        ["Model", "Against", *(_TITLES[measure] for measure in measures)],
        [[p["model"], p["against"], *(_interval(p[m]) for m in measures)] for p in pairs],
        f"A paired bootstrap over the test set's {f'{groups:,} groups' if groups else 'rows'}. "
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


def _method(results: Mapping[str, Any]) -> str:
    reported = results["settings"]["seeds"]
    if reported == 1:
        return "Each figure is from the model's one run that was best on validation."
    return (
        f"Each figure is the mean ± standard deviation of the model's {reported} runs that were "
        "best on validation. The baseline has one run."
    )


def _overview(
    data_sets: Sequence[Mapping[str, Any]], subset: str, measure: str, title: str
) -> Table:
    names = list(data_sets[0]["models"])
    columns = [[each["models"][name][subset][measure] for name in names] for each in data_sets]
    return Table(
        title,
        ["Model", *(each["name"] for each in data_sets)],
        [[name, *(_mean(column[row]) for column in columns)] for row, name in enumerate(names)],
        strong=frozenset(
            (row, number)
            for number, column in enumerate(columns, 1)
            for row, cell in enumerate(column)
            if percent(cell["mean"]) == percent(max(other["mean"] for other in column))
        ),
    )


def _data_set_section(data_set: Mapping[str, Any]) -> Section:
    models, classes = data_set["models"], data_set["classes"]
    sizes = ", ".join(f"{count:,} for {split}" for split, count in data_set["examples"].items())
    by_class = {name: class_table(model["by_class"]) for name, model in models.items()}
    tables = [
        difference_table(data_set),
        Table(
            "Each class against the others (%)",
            ["Class", "Model", *_first(by_class)[0][1:]],
            [
                [rows[number][0], name, *rows[number][1:]]
                for number in range(len(classes))
                for name, (_, rows) in by_class.items()
            ],
            "PPV and NPV are the predictive values, at the test set's own class proportions. "
            "A dash is undefined: the class does not occur, or is never or always predicted.",
            name_columns=2,
        ),
        *(_confusion(name, model["confusion"], classes) for name, model in models.items()),
        _runs(models),
    ]
    return Section(data_set["name"], [f"Rows: {sizes}.", *data_set["notes"]], tables)


def _confusion(name: str, counts: list[list[float]], classes: list[str]) -> Table:
    shades = {
        (row, column): count / (sum(line) or 1)
        for row, line in enumerate(counts)
        for column, count in enumerate(line, 1)
    }
    return Table(f"Confusion of {name}", *confusion_table(counts, classes), shades=shades)


def _runs(models: Mapping[str, Any]) -> Table:
    return Table(
        "Accuracy of each run (%)",
        ["Model", "Weights kept in", "Rate", "Seed", "Validation", "Test"],
        [
            [
                name,
                run["weights"] or "",
                f"{run['learning_rate']:g}",
                str(run["seed"]),
                percent(run["validation_accuracy"]),
                percent(run["test_accuracy"]),
            ]
            for name, model in models.items()
            for run in model["runs"]
            if "seed" in run
        ],
        "Only the runs that are reported show a test score.",
        name_columns=2,
    )


def _mean(spread: Mapping[str, float | None]) -> str:
    return percent(spread["mean"]) + f" ± {percent(spread['sd'])}" * (spread["sd"] is not None)


def _interval(figures: Mapping[str, Any]) -> str:
    difference, low, high = (
        "" if figures[key] is None else f"{100 * figures[key]:+z.1f}".replace("-", "−")
        for key in ("difference", "low", "high")
    )
    return f"{difference} ({low} to {high})" if low else difference


def _first(mapping: Mapping[str, Any]) -> Any:
    return next(iter(mapping.values()))
