"""What `meda run` needs of a stage, and what the stages of one run share."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from db.database import Database

CORPUS_KINDS = ("crawl", "import", "clean", "export")
KINDS = (*CORPUS_KINDS, "pretrain", "embed", "classify", "ner", "compare")
"""The tables of a settings file, in the order in which they run."""


@dataclass(kw_only=True)
class Context:
    database_url: str | None
    resources: ExitStack
    retrain: bool
    """Whether training that took long may be done again."""
    due: "set[Stage]" = field(default_factory=set)
    """The stages that will or may run."""
    corpus_checksum: str | None = None
    """Kept for all exports, until a stage changes the corpus."""
    _database: "Database | None" = None

    def database(self, *, create: bool = True) -> "Database":
        from db.database import Database

        if self._database is None:
            opened = Database(self.database_url, create=create)
            self._database = self.resources.enter_context(opened)
        return self._database

    def has_corpus(self) -> bool:
        """Creates no database."""
        from db.database import NoCorpusError

        try:
            self.database(create=False)
        except NoCorpusError:
            return False
        return True


@dataclass(kw_only=True, eq=False)
class Stage:
    kind: ClassVar[str]
    name: str

    def __str__(self) -> str:
        return self.kind if self.name == self.kind else f"{self.kind} {self.name}"

    def needs(self) -> "list[Stage]":
        """The earlier stages whose work it uses."""
        return []

    def reason(self, context: Context) -> str:
        """Why it must run, as things stand. Empty if it is up to date. This loads no model."""
        raise NotImplementedError

    def hold(self, context: Context) -> str:
        """Why it is left as it is, although it has a reason to run."""
        return ""

    def check(self, context: Context) -> None:
        """Finds what would make it fail, before the first stage starts."""

    def run(self, context: Context) -> str:
        """Returns the result to show."""
        raise NotImplementedError

    def skip(self, context: Context) -> str:
        """In place of `run`. Returns the result of earlier work."""
        return ""
