"""`meda run`: choosing the stages, finding those that are due, checking them and running them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path

from meda.project import Project
from meda.stages.fine_tuning import FineTuning
from meda.stages.pretraining import Pretrain
from meda.stages.product import Product
from meda.stages.stage import CORPUS_KINDS, KINDS, Context, Stage
from meda.stages.training import Training, is_team
from meda_core.errors import UserError, require
from meda_core.parallel import on_cluster
from meda_core.settings import refuse_unknown

SAMPLE_LICENCE = "MIT (model-written sample text)"
"""Tells the demo's documents from a user's."""


@dataclass(frozen=True, kw_only=True, slots=True)
class RunOptions:
    database_url: str | None = None
    only: Sequence[str] = ()
    """Kinds or names of stages."""
    until: str | None = None
    dry_run: bool = False
    retrain: bool = False


def run_project(project: Project, options: RunOptions) -> Iterator[str]:
    """Yields, for each stage, whether it runs and why, and then its result."""
    require(project.stages, f"{project.path} names no stage. Name a source in it.")
    stages = _chosen(project, options)
    if not stages:
        yield f"{project.path} has no such stage, so there is nothing to do."
    with ExitStack() as resources:
        url = options.database_url or os.environ.get("MEDA_DB") or _database_beside(project.path)
        context = Context(database_url=url, resources=resources, retrain=options.retrain)
        corpus_stages = [stage for stage in stages if stage.kind in CORPUS_KINDS]
        if corpus_stages:
            _refuse_sample(project, context)
        reasons = _plan(project, stages, context)
        if options.dry_run:
            yield from (_forecast(stage, reasons[stage], context) for stage in stages)
            return
        with on_cluster(project.ray) if context.due & {*corpus_stages} else nullcontext():
            yield from _run(corpus_stages, reasons, context)
        yield from _run(stages[len(corpus_stages) :], reasons, context)


def _chosen(project: Project, options: RunOptions) -> list[Stage]:
    stages, until = project.stages, options.until
    known = list(dict.fromkeys([*KINDS, *(stage.name for stage in stages)]))
    refuse_unknown([*options.only, *filter(None, [until])], known, "Stages")
    if until in KINDS:
        stages = [stage for stage in stages if KINDS.index(stage.kind) <= KINDS.index(until)]
    elif until:
        stages = stages[: max(n for n, stage in enumerate(stages, 1) if stage.name == until)]
    if options.only:
        named = {stage for stage in stages if {stage.kind, stage.name} & {*options.only}}
        # An export would leave out what has not been cleaned.
        named |= {need for stage in named if stage.kind == "export" for need in stage.needs()}
        stages = [stage for stage in stages if stage in named]
    if is_team():
        require(
            len(stages) < 2 and all(isinstance(each, Pretrain | FineTuning) for each in stages),
            "torchrun can start one pretraining, classifier or tagger. Name it with --only.",
        )
    return stages


def _plan(project: Project, stages: Sequence[Stage], context: Context) -> dict[Stage, str]:
    """Each stage's reason to run. Those that may run are checked, so that none fails days later."""
    reasons = {}
    for stage in stages:
        try:
            reasons[stage] = stage.reason(context)
            may_run = reasons[stage] or context.due.intersection(stage.needs())
            if may_run and not stage.hold(context):
                context.due.add(stage)
                stage.check(context)
        except UserError as error:
            raise UserError(f"{project.path}, {stage}: {error}") from error
    return reasons


def _forecast(stage: Stage, reason: str, context: Context) -> str:
    if stage not in context.due:
        return _idle(stage, reason, context)
    awaited = dict.fromkeys(need.name for need in stage.needs() if need in context.due)
    when = f"because {reason}" if reason else f"if {' or '.join(awaited)} brings a change"
    is_guarded = isinstance(stage, Training) and stage.is_guarded(context)
    return f"{stage}: would run {when}." + " Starting it over needs --retrain." * is_guarded


def _run(stages: Sequence[Stage], reasons: dict[Stage, str], context: Context) -> Iterator[str]:
    for stage in stages:
        reason = stage.reason(context) if stage.needs() else reasons[stage]
        if reason and not stage.hold(context):
            yield f"{stage}: runs because {reason}."
            result = stage.run(context)
            if not isinstance(stage, Product):
                context.corpus_checksum = None
        else:
            yield _idle(stage, reason, context)
            result = "" if reason else stage.skip(context)
        if result:
            yield f"{result}\n"


def _idle(stage: Stage, reason: str, context: Context) -> str:
    if reason:
        return f"{stage}: left as it is, although {reason}: {stage.hold(context)}."
    return f"{stage}: up to date."


def _database_beside(settings: Path) -> str | None:
    """A project has the same corpus from whichever folder it is run, and shares it with no other.

    Only if it has none yet does one that lies in the current folder serve.
    """
    file = settings.with_name("meda.db")
    return f"sqlite:///{file}" if file.exists() or not Path(file.name).exists() else None


def _refuse_sample(project: Project, context: Context) -> None:
    import sqlalchemy as sa

    from db.tables import documents

    if context.has_corpus() and SAMPLE_LICENCE.encode() not in project.path.read_bytes():
        with context.database().read() as connection:
            source = connection.scalar(
                sa.select(documents.c.source).filter_by(licence=SAMPLE_LICENCE).limit(1)
            )
        require(
            source is None,
            f"{context.database().name} holds the demo's made-up text. Name another database, or "
            f"type `meda remove --source {source}` and then the same with --allow.",
        )
