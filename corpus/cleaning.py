"""Giving each new paragraph a verdict, and each old one the verdict that it is due now."""

import dataclasses
import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from corpus.review import exclusions_checksum
from corpus.settings.cleaning import AUTO_LANGUAGE, CleanSettings
from db.database import Database
from db.tables import Verdict, documents, paragraphs, profiles, recipes

VERSION = 4
"""Raise this when a change to dedup or a filter alters profiles or verdicts, to redo them."""

STORED_RECIPE = sa.select(recipes.c.recipe).where(recipes.c.stage == "clean")
_OUTCOME = "cleaned"
"""The row of `recipes` that says how the latest cleaning ended. It is absent until it has."""

IS_WAITING = paragraphs.c.verdict.is_(None) & paragraphs.c.ruling.is_distinct_from(Verdict.EXCLUDED)

_UNREAD = sa.select(documents.c.id).where(
    documents.c.retired_at.is_(None),
    ~sa.exists().where(profiles.c.document_id == documents.c.id),
)
_NOUNS = {
    Verdict.KEPT: "kept",
    Verdict.DUPLICATE: "duplicates",
    Verdict.NEAR_DUPLICATE: "near-duplicates",
    Verdict.WRONG_LANGUAGE: "in another language",
    Verdict.DEBRIS: "debris",
    Verdict.BOILERPLATE: "boilerplate",
}


@dataclass(slots=True)
class CleanSummary:
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    """Of the paragraphs that had none."""
    revised: int = 0
    """Older paragraphs that have another verdict now."""

    def __str__(self) -> str:
        counts = [f"{self.verdicts[v]:,} {noun}" for v, noun in _NOUNS.items() if self.verdicts[v]]
        new = f"Cleaned {self.verdicts.total():,} paragraphs: {', '.join(counts)}."
        revised = f" Older paragraphs with another verdict: {self.revised:,}." * bool(self.revised)
        return (new if counts else "Nothing new to clean.") + revised


def clean(database: Database, settings: CleanSettings, workers: int | None = None) -> CleanSummary:
    """A run that was interrupted is finished by the next one."""
    if settings.language != AUTO_LANGUAGE:
        from corpus.filters.language import known_code

        settings = dataclasses.replace(settings, language=known_code(settings.language))
    with database.lock("clean"):
        with database.write() as connection:
            _adopt(connection, settings)
            outcome = stored_outcome(connection)
            if is_current(connection):
                return CleanSummary()
            _record(connection, _OUTCOME, None)
        return _clean(database, settings, workers, outcome)


def stored_settings(database: Database) -> CleanSettings:
    """Those of the latest cleaning, or else the defaults."""
    with database.read() as connection:
        stored = connection.scalar(STORED_RECIPE)
    return CleanSettings(**json.loads(stored)["settings"]) if stored else CleanSettings()


def stored_outcome(connection: sa.Connection) -> dict[str, Any]:
    """Empty unless the latest cleaning was finished. `languages` holds each source's."""
    query = sa.select(recipes.c.recipe).filter_by(stage=_OUTCOME)
    outcome: dict[str, Any] = json.loads(connection.scalar(query) or "{}")
    return outcome


def is_current(connection: sa.Connection) -> bool:
    """Whether cleaning with the stored settings would change nothing."""
    outcome = stored_outcome(connection)
    # With EXISTS, PostgreSQL would scan the table until it has noticed that most is cleaned.
    waiting = sa.select(paragraphs.c.id).where(IS_WAITING).order_by(paragraphs.c.id).limit(1)
    return (
        connection.scalar(waiting) is None
        and outcome.get("excluded") == exclusions_checksum(connection)
        # Only cleaning adds profiles, so if there are as many as it left, no document has gone.
        and outcome.get("documents") == _profile_count(connection)
    )


def _clean(
    database: Database, settings: CleanSettings, workers: int | None, earlier: dict[str, Any]
) -> CleanSummary:
    # Imported here, so that a command that finds nothing to clean does not wait for SciPy.
    from corpus import judging
    from corpus.late_masking import mask_stored
    from corpus.profiles import profile_new

    mask_stored(database)
    profile_new(database, _UNREAD, workers)
    with database.read() as connection:
        count, excluded = _profile_count(connection), exclusions_checksum(connection)
        contestants = earlier.get("contestants") if excluded == earlier.get("excluded") else None
        judgement = judging.judge(connection, settings, contestants)
    judging.write_verdicts(database, judgement)
    outcome = {
        "documents": count,
        "excluded": excluded,
        "contestants": judgement.contestants,
        "languages": judgement.languages,
    }
    with database.write() as connection:
        _record(connection, _OUTCOME, json.dumps(outcome))
    return CleanSummary(*judgement.tally())


def _adopt(connection: sa.Connection, settings: CleanSettings) -> None:
    """Record the rules, and withdraw what was made under others."""
    stored = connection.scalar(STORED_RECIPE)
    recipe = json.dumps({"version": VERSION, "settings": dataclasses.asdict(settings)})
    if stored != recipe:
        _record(connection, "clean", recipe)
        _record(connection, _OUTCOME, None)
        if stored and json.loads(stored).get("version") != VERSION:
            connection.execute(profiles.delete())


def _profile_count(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(profiles)).scalar_one()


def _record(connection: sa.Connection, stage: str, recipe: str | None) -> None:
    connection.execute(recipes.delete().filter_by(stage=stage))
    if recipe:
        connection.execute(recipes.insert().values(stage=stage, recipe=recipe))
