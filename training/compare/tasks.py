"""The tasks that models can be compared on, and which one a data set is for."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.records import TABLE_SUFFIXES, read_table, suffix_of
from training.classify.data_settings import column
from training.compare.classifying import Classifying
from training.compare.problem import Problem
from training.compare.settings import CompareSettings, Task
from training.compare.tagging import Tagging
from training.ner.formats import conll, distemist, jsonl
from training.ner.formats.parts import split_of
from training.ner.formats.plain import files_under

PROBLEMS: dict[Task, type[Problem]] = {Task.CLASSIFY: Classifying, Task.NER: Tagging}
_RECORDS_TRIED = 1000
_CONLL = (*conll.SUFFIXES, ".txt", ".tsv", ".train")


def task_of(paths: Sequence[Path], settings: CompareSettings) -> Task:
    """Data that shows no task goes to the classifier's reader, which says what it lacks."""
    if settings.task:
        return settings.task
    if settings.text_column or settings.label_column:
        return Task.CLASSIFY
    found = {task: path for path in paths if (task := _task_of_data(path))}
    require(
        len(found) < 2,
        f"{found.get(Task.CLASSIFY)} has labelled texts, and {found.get(Task.NER)} has mentions. "
        "Compare on each in a folder of its own.",
    )
    return next(iter(found), Task.CLASSIFY)


def _task_of_data(path: Path) -> Task | None:
    """The first file that tells decides. Texts come last, as they are many and seldom tell."""
    require(path.exists(), f"There is no {path}. Name a labelled or annotated file or folder.")
    files = sorted(
        files_under(path) if path.is_dir() else [path],
        key=lambda file: (file.suffix == ".txt", len(file.parts), split_of(file) != "train"),
    )
    return next(filter(None, map(_task_of_file, files)), None)


def _task_of_file(file: Path) -> Task | None:
    labelled, suffix = _has_labels(file), suffix_of(file)
    # A file that cannot be read is left for the task's own reader to explain.
    with suppress(UserError):
        if suffix == ".ann" or (not labelled and suffix in _CONLL and conll.is_conll(file)):
            return Task.NER
        # Some tables of mentions call the span `text`, but only they have texts beside them.
        if distemist.is_table(file) and (not labelled or any(files_under(file.parent, ".txt"))):
            return Task.NER
    if suffix in jsonl.SUFFIXES and _has_spans(file, if_faulty=not labelled):
        require(
            not labelled,
            f"{file} has both a label for each text and spans within them. "
            "Choose with --task classify or --task ner.",
        )
        return Task.NER
    return Task.CLASSIFY if labelled else None


def _has_labels(file: Path) -> bool:
    if suffix_of(file) in TABLE_SUFFIXES:
        with suppress(UserError):
            records = read_table(file, [column("text"), column("label")])
            return any(record.text("label") for record in islice(records, _RECORDS_TRIED))
    return False


def _has_spans(file: Path, *, if_faulty: bool) -> bool:
    try:
        return any(entry.claims for entry in islice(jsonl.read(file), _RECORDS_TRIED))
    except UserError:
        return if_faulty and suffix_of(file) in TABLE_SUFFIXES
