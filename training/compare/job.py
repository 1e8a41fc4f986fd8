"""`meda compare`, from data sets and models to Table 3 of the MeDa-BERT paper."""

import dataclasses
import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from meda_core import __version__
from meda_core.errors import require
from meda_core.files import LITTER, sole_writer, write_json
from training.compare import formats
from training.compare.baseline import baseline
from training.compare.entries import BASELINE, Contender, DataSet, contenders, data_sets
from training.compare.outcomes import Outcome, differences, model_figures, ranked
from training.compare.runs import Run, train_all
from training.compare.settings import CompareSettings, Task

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
MARKER = "comparison.json"

_Cells = defaultdict[tuple[str, str], list[Outcome]]
"""The finished runs, by the names of their data set and their model."""


def compare(
    data_paths: Sequence[Path], out: Path, settings: CompareSettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """Train the runs that `out` lacks, and write the reports. Returns its `results.json`."""
    require(
        int(os.environ.get("WORLD_SIZE", 1)) == 1,
        "Start `meda compare` without torchrun. It spreads its runs over the GPUs by itself.",
    )
    require(not out.is_file(), f"{out} is a file. Name a new folder.")
    require(
        (out / MARKER).exists() or all(file.name in LITTER for file in out.glob("[!.]*")),
        f"{out} holds files that are not from a comparison. Name a new folder.",
    )
    settings = settings.for_task(settings.task or Task.CLASSIFY)
    columns, rows = data_sets(data_paths, settings), contenders(settings.models)
    runs = [
        Run(data_set, contender, each, out)
        for data_set in columns
        for contender in rows
        for each in settings.grid(contender.model)
    ]
    with sole_writer(out, out):
        write_json(out / MARKER, {"format_version": FORMAT_VERSION})
        cells = _finish(runs, settings, overwrite)
        results = {
            "data_sets": [_figures(each, rows, cells, settings.seeds, out) for each in columns],
            "settings": dataclasses.asdict(settings) | {"models": [each.name for each in rows]},
            "versions": {"meda": __version__},
        }
        formats.write_reports(out, results)
        write_json(out / "results.json", results)
    return results


def _finish(runs: Sequence[Run], settings: CompareSettings, overwrite: bool) -> _Cells:
    cells: _Cells = defaultdict(list)

    def collect(run: Run) -> Outcome | None:
        if outcome := run.outcome(overwrite=overwrite):
            cell = cells[run.data_set.name, run.contender.name]
            cell.append(outcome)
            for folder in [each.weights for each in ranked(cell) if each.weights][1:]:
                folder.discard_model()
        return outcome

    waiting = [run for run in runs if not collect(run)]
    done = len(runs) - len(waiting)
    logger.info("%d runs in all, of which %d are done.", len(runs), done)
    trained = train_all(waiting, settings.workers, settings.common().device)
    for number, run in enumerate(trained, done + 1):
        if outcome := collect(run):
            accuracy = outcome.validation["accuracy"]
            logger.info("Run %d of %d, %s: validation %.3f", number, len(runs), run, accuracy)
    return cells


def _figures(
    data_set: DataSet, rows: Sequence[Contender], cells: _Cells, reported: int, out: Path
) -> dict[str, Any]:
    data = data_set.data
    outcomes = {BASELINE: [baseline(data)]}
    outcomes |= {row.name: cells[data_set.name, row.name] for row in rows}
    splits = {"train": data.train, "validation": data.validation, "test": data.test}
    return {
        "name": data_set.name,
        "checksum": data.checksum(),
        "classes": data.classes,
        "examples": {name: len(split.texts) for name, split in splits.items()},
        "test_groups": len(set(data.test.groups)) if data.test.groups else None,
        "notes": data.notes,
        "models": {name: model_figures(each, reported, out) for name, each in outcomes.items()},
        "differences": differences(data, outcomes, reported),
    }
