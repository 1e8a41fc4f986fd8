"""`meda run`: every stage that a project names. A stage with nothing to do changes nothing."""

import dataclasses
import itertools
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from corpus import cleaning
from corpus.export.folder import export
from corpus.importing import import_files
from corpus.settings.export import Format
from corpus.statistics import SourceStatistics, as_text, source_statistics
from crawler.history import is_up_to_date
from db.database import Database
from meda.extras import require_train_extra
from meda.project import Project
from meda_core.errors import UserError, require
from meda_core.settings import refuse_unknown
from training.classify.data import read_labelled
from training.embed.paths import is_vectors

logger = logging.getLogger(__name__)


KINDS = ("crawl", "import", "clean", "export", "pretrain", "embed", "classify", "ner", "compare")


def run_project(
    project: Project, database_url: str | None, only: Sequence[str] = (), until: str | None = None
) -> Iterator[str]:
    """Yields the result of each stage as it ends."""
    refuse_unknown([*only, *filter(None, [until])], KINDS, "Stages")
    kinds = set(only or KINDS) & set(KINDS[: KINDS.index(until or KINDS[-1]) + 1])
    needs_corpus = project.sources or project.imports or project.clean or project.exports
    require(needs_corpus or project.classify, f"{project.path} names no stage. Add a source to it.")
    project = dataclasses.replace(
        project,
        sources=project.sources * ("crawl" in kinds),
        imports=project.imports * ("import" in kinds),
        exports=project.exports * ("export" in kinds),
        pretrain=project.pretrain if "pretrain" in kinds else None,
        classify=project.classify if "classify" in kinds else None,
    )
    if needs_corpus and kinds & set(KINDS[:4]):
        database_url = database_url or os.environ.get("MEDA_DB") or _database_beside(project.path)
        with Database(database_url) as database:
            require(
                project.sources or project.imports or _statistics(database),
                f"No text yet. Name a source in {project.path}: see [crawl] and [[import]].",
            )
            _check_late_inputs(project)
            yield from _build_corpus(project, database, database_url)
    else:
        _check_late_inputs(project)
    if pretrain := project.pretrain:
        from training.pretrain import job as pretraining

        shards = project.export_folder(Format.SHARDS)
        results = _train(project.adapted, lambda out: pretraining.pretrain(shards, out, pretrain))
        yield f"\nAdapted model in {project.adapted}:\n{pretraining.summary(results)}"
    if classify := project.classify:
        from training.classify import job as fine_tuning

        data = project.classify_data
        results = _train(
            project.classifier, lambda out: fine_tuning.train_classifier(data, out, classify)
        )
        yield f"\nClassifier in {project.classifier}:\n{fine_tuning.summary(results)}"


def _check_late_inputs(project: Project) -> None:
    """What would otherwise fail only after hours of crawling and pretraining."""
    if project.pretrain or project.classify:
        require_train_extra()
    models = {each.tokenizer for each in project.exports if each.format is Format.SHARDS}
    if classify := project.classify:
        read_labelled(project.classify_data, classify.columns)
        if not is_vectors(classify.model):
            models |= {classify.model} - {str(project.adapted)}
    for model in models:
        from meda_core.tokenizer import TextEncoder

        TextEncoder(model)


def _statistics(database: Database) -> list[SourceStatistics]:
    with database.read() as connection:
        return source_statistics(connection)


def _database_beside(settings: Path) -> str | None:
    """A project that is run from another folder must not take that folder's corpus for its own."""
    file = settings.with_name("meda.db")
    return f"sqlite:///{file}" if file.exists() else None


def _build_corpus(project: Project, database: Database, database_url: str | None) -> Iterator[str]:
    due = [source.name for source in project.sources if not is_up_to_date(database, source)]
    for name in (source.name for source in project.sources if source.name not in due):
        yield f"{name} has been crawled. `meda crawl {name}` looks for changes."
    if due:
        yield _crawl(due, project.path, database_url)
    for settings in project.imports:
        summary = import_files(database, settings)
        yield str(summary)
        summary.require_complete()
    yield str(cleaning.clean(database, project.clean or cleaning.stored_settings(database)))
    yield f"\n{as_text(_statistics(database))}\n"
    for each in project.exports:
        yield str(export(database, project.export_folder(each.format), each, overwrite=True))


def _crawl(names: list[str], settings: Path, database_url: str | None) -> str:
    """In a process of its own, because Scrapy takes over signals and logging for good."""
    command = [sys.executable, "-m", "meda", "crawl", *names, f"--settings={settings}"]
    # Not as an argument, where other users could read its password.
    environment = os.environ | ({"MEDA_DB": database_url} if database_url else {})
    crawl = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if crawl.returncode:
        raise UserError("The crawl did not finish, so the later stages were not run.")
    return crawl.stdout.rstrip()


def _train(out: Path, job: Callable[[Path], dict[str, Any]]) -> dict[str, Any]:
    """A model from other data or settings may have taken days, so it is set aside and kept."""
    from training.run_folder import OtherRunError

    try:
        return job(out)
    except OtherRunError:
        names = (out.with_name(f"{out.name}.{number}") for number in itertools.count(1))
        aside = out.rename(next(name for name in names if not name.exists()))
        logger.info("The data or settings have changed. The earlier run is now in %s.", aside)
    return job(out)
