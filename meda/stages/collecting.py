"""The stages that fill the database: crawl, import and clean."""

import dataclasses
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from corpus.settings.cleaning import AUTO_LANGUAGE, CleanSettings
from corpus.settings.importing import ImportSettings
from meda.stages.stage import Context, Stage
from meda.tethered import run_meda
from meda_core.errors import require


@dataclass(kw_only=True, eq=False)
class Crawl(Stage):
    """All sources are one stage, because they are crawled side by side."""

    kind = "crawl"
    settings_file: Path

    def reason(self, context: Context) -> str:
        names = ", ".join(self._due(context))
        return f"there is no finished crawl of {names} with these settings" if names else ""

    def check(self, context: Context) -> None:
        from crawler.config import choose_sources
        from crawler.runner import checked_start_points
        from crawler.urls.scope import Scope

        settings, sources = choose_sources(self._due(context), self.settings_file)
        for source in sources:
            checked_start_points(Scope(source), settings)

    def run(self, context: Context) -> str:
        """In a process of its own, because Scrapy takes over signals and logging for good."""
        arguments = ["crawl", *self._due(context), f"--settings={self.settings_file}"]
        # Not as an argument, where other users could read its password.
        address = {"MEDA_DB": context.database_url} if context.database_url else {}
        crawl = run_meda(arguments, address)
        require(not crawl.returncode, "The crawl did not finish, so the later stages were not run.")
        return crawl.stdout.rstrip()

    def skip(self, context: Context) -> str:
        return "Each source has been crawled. `meda crawl NAME` looks for changes."

    def _due(self, context: Context) -> list[str]:
        from crawler.config import load_crawl_settings
        from crawler.history import is_up_to_date

        settings, sources = load_crawl_settings(self.settings_file)
        return [
            name
            for name in settings.sources
            if not (context.has_corpus() and is_up_to_date(context.database(), sources[name]))
        ]


@dataclass(kw_only=True, eq=False)
class Import(Stage):
    kind = "import"
    settings: ImportSettings

    def reason(self, context: Context) -> str:
        from corpus.files.listing import find_files
        from corpus.files.plan import plan_import
        from corpus.files.problems import Problems

        files, problems = find_files(self.settings.paths), Problems()
        count = len(files)
        if context.has_corpus():
            plan = plan_import(context.database(), files, self.settings, problems)
            count = len(plan.tasks) + len(plan.moved) + len(problems.shown)
        return f"of new or changed files ({count:,})" if count else ""

    def run(self, context: Context) -> str:
        from corpus.importing import import_files

        summary = import_files(context.database(), self.settings)
        summary.require_complete()
        return f"{summary}\n{self.skip(context)}".rstrip()

    def skip(self, context: Context) -> str:
        """An import never deletes, so the user is told what is left of deleted files."""
        import sqlalchemy as sa

        from db.tables import imported_files

        query = sa.select(imported_files.c.path).filter_by(source=self.settings.source)
        with context.database().read() as connection:
            paths = sorted(connection.scalars(query))
        folders = tuple(f"{Path(path).resolve()}{os.sep}" for path in self.settings.paths)
        gone = [path for path in paths if path.startswith(folders) and not os.path.lexists(path)]
        if not gone:
            return ""
        return (
            f"The text of deleted files ({len(gone):,}) is still in the corpus. To take it out, "
            f"name them to `meda remove`, as in: meda remove {shlex.quote(gone[0])}"
        )


@dataclass(kw_only=True, eq=False)
class Clean(Stage):
    kind = "clean"
    settings: CleanSettings | None
    """None keeps those of the latest cleaning."""
    feeders: list[Stage]

    def needs(self) -> list[Stage]:
        return self.feeders

    def reason(self, context: Context) -> str:
        from corpus.cleaning import is_current, stored_settings

        if not context.has_corpus():
            return "the corpus is new"
        with context.database().read() as connection:
            if not is_current(connection):
                return "the corpus changed"
        is_same = self._wanted() in (None, stored_settings(context.database()))
        return "" if is_same else "its settings changed"

    def check(self, context: Context) -> None:
        self._wanted()
        require(
            context.due.intersection(self.feeders) or (context.has_corpus() and _table(context)),
            "No text yet. Name a source under [crawl] or [[import]], and run that stage.",
        )

    def run(self, context: Context) -> str:
        from corpus.cleaning import CleanSummary, clean, stored_settings

        summary = clean(context.database(), self.settings or stored_settings(context.database()))
        if summary != CleanSummary():
            context.corpus_checksum = None
        return f"{summary}\n\n{_table(context)}"

    def skip(self, context: Context) -> str:
        """Cleaning has the last word on what is new, such as the rules of a later meda."""
        return self.run(context)

    def _wanted(self) -> CleanSettings | None:
        if not self.settings or self.settings.language == AUTO_LANGUAGE:
            return self.settings
        from corpus.filters.language import known_code

        return dataclasses.replace(self.settings, language=known_code(self.settings.language))


def _table(context: Context) -> str:
    """Table 1. Empty for an empty corpus."""
    from corpus.statistics import as_text, source_sizes

    with context.database().read() as connection:
        sources = source_sizes(connection)
    return as_text(sources) if sources else ""
