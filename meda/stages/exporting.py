"""The export stage."""

import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from corpus.settings.export import ExportSettings, Format
from meda.stages.product import Input, Product
from meda.stages.stage import Context, Stage
from meda_core.errors import require
from meda_core.manifest import MANIFEST

if TYPE_CHECKING:
    from meda.stages.training import Training


@dataclass(kw_only=True, eq=False)
class Export(Product):
    kind = "export"
    marker = MANIFEST
    settings: ExportSettings = field(default_factory=ExportSettings)
    tokenizer: Input | None = None
    """None until the file or a pretraining names one. Only shards use it."""
    evaluation_sets: list[Input] = field(default_factory=list)
    cleaning: Stage
    readers: "list[Training]" = field(default_factory=list)
    """The pretrainings that could not resume without these very shards."""

    @property
    def is_shards(self) -> bool:
        return self.settings.format is Format.SHARDS

    @property
    def model(self) -> Input:
        return self.tokenizer or Input(self.settings.tokenizer, self.settings.tokenizer)

    def inputs(self) -> list[Input]:
        return self.evaluation_sets

    def needs(self) -> list[Stage]:
        return [self.cleaning]

    def sources(self, context: Context) -> dict[str, Any]:
        from corpus.export.selection import corpus_checksum

        if context.corpus_checksum is None and context.has_corpus():
            with context.database().read() as connection:
                context.corpus_checksum = corpus_checksum(connection)
        return dataclasses.asdict(self.settings) | {
            "row_length": self.is_shards and self.settings.row_length,
            "tokenizer": self.is_shards and self.model_checksum(self.model),
            "evaluation_sets": list(map(self.data_checksum, self.evaluation_sets)),
            "the corpus": context.corpus_checksum,
            # A database lists its exports by their place, for `meda remove`.
            "its place": [
                str(self.path.resolve()),
                context.has_corpus() and context.database().name,
            ],
        }

    def hold(self, context: Context) -> str:
        for reader in self.readers:
            if reader.is_unfinished() and reader.is_guarded(context) and self.output():
                changes = self.changes(context) if self.receipt.sources else []
                require(
                    set(changes) <= {"the corpus", "its place"},
                    f"{reader.path} is unfinished, and could not resume if {self.path} changed. "
                    f"Put back {', '.join(changes)}, or start over with --retrain.",
                )
                return f"{reader.name} needs it to resume (--retrain starts over)"
        return ""

    def check(self, context: Context) -> None:
        from corpus.export.evaluation import read_evaluation_sets

        super().check(context)
        if self.evaluation_sets:
            read_evaluation_sets(each.location for each in self.evaluation_sets)
        if self.is_shards:
            self.model.encoder()

    def make(self, context: Context) -> str:
        from corpus.export.folder import export

        sets = tuple(each.location for each in self.evaluation_sets)
        settings = dataclasses.replace(
            self.settings, tokenizer=self.model.location, evaluation_sets=sets
        )
        return str(export(context.database(), self.path, settings, overwrite=True))

    def skip(self, context: Context) -> str:
        super().skip(context)
        return ""
