"""`meda compare`, from data sets and models to one table of their scores."""

import dataclasses
import json
import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from meda_core import __version__
from meda_core.errors import require
from meda_core.files import LITTER, sole_writer, write_json
from training.compare import formats
from training.compare.entries import DataSet, contenders, data_sets
from training.compare.figures import data_set_figures
from training.compare.outcomes import Answers, Outcome, ranked
from training.compare.runs import Run, train_all
from training.compare.settings import CompareSettings
from training.compare.tasks import task_of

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
    settings = settings.for_task(task_of(data_paths, settings))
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
        figures = []
        for each in columns:
            outcomes = {each.problem.BASELINE: [_baseline(each, out)]}
            outcomes |= {row.name: cells[each.name, row.name] for row in rows}
            figures.append(data_set_figures(each, outcomes, settings.seeds, out))
        results = {
            "data_sets": figures,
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
            score = outcome.validation
            verdict = "diverged" if score is None else f"validation {score:.3f}"
            logger.info("Run %d of %d, %s: %s", number, len(runs), run, verdict)
    return cells


def _baseline(data_set: DataSet, out: Path) -> Outcome:
    """It is fitted once, and kept beside the data set's runs."""
    path = out / "runs" / data_set.folder_name / "baseline.json"
    with suppress(FileNotFoundError, ValueError):
        settings, validation, answers = json.loads(path.read_bytes())
        return Outcome(settings=settings, validation=validation, answers=Answers(*answers))
    outcome = data_set.problem.baseline()
    write_json(path, [outcome.settings, outcome.validation, outcome.answers])
    return outcome
