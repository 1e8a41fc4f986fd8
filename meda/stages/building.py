"""From the tables of a settings file to stages, with the stages that they imply."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from corpus.settings.importing import ImportSettings
from meda.stages.applying import Mentions, MentionScores, VectorScores
from meda.stages.collecting import Clean, Crawl, Import
from meda.stages.exporting import Export
from meda.stages.fine_tuning import Classify, Compare, Ner
from meda.stages.pretraining import Embed, Pretrain
from meda.stages.product import Input, Product
from meda.stages.references import References
from meda.stages.stage import CORPUS_KINDS, KINDS, Stage
from meda.stages.tables import Table
from meda_core.errors import UserError, require
from training.compare.settings import CompareSettings
from training.embed.settings import EmbedSettings
from training.ner.settings import NerSettings
from training.settings import ClassifySettings, PretrainSettings, is_bare_config

S = TypeVar("S")

_TRANSFORMERS, _MODELS = ("pretrain",), ("pretrain", "embed")


class Builder:
    def __init__(self, path: Path, out: Path, tables: Sequence[Table]) -> None:
        self._path, self._out, self._tables = path, out, tables
        names = {table.name: table.kind for table in tables if table.name}
        self._find = References(path.parent, out, names)
        self._stages: list[Stage] = []
        self._cleaning = Clean(name="clean", settings=None, feeders=[])

    def stages(self) -> list[Stage]:
        # A host that only trains may lack the crawler's libraries.
        with suppress(ModuleNotFoundError):
            from crawler.config import load_crawl_settings

            load_crawl_settings(self._path)
        for table in self._tables:
            getattr(self, f"_{table.kind}")(table)
        stages = self._stages + self._cleaning.feeders
        if self._cleaning.settings or any(stage.kind in CORPUS_KINDS for stage in stages):
            stages.append(self._cleaning)
        return sorted(stages, key=lambda stage: KINDS.index(stage.kind))

    def _crawl(self, table: Table) -> None:
        if table.values.get("sources"):
            self._cleaning.feeders.append(Crawl(name="crawl", settings_file=self._path))

    def _import(self, table: Table) -> None:
        settings = table.settings(ImportSettings)
        paths = tuple(self._find.file(path).location for path in settings.paths)
        for path in paths:
            require(
                not self._out.resolve().is_relative_to(Path(path).resolve()),
                f"{table.where}: {path} holds the folder {self._out}, so each run would import "
                "the last one's exports. Keep the documents in a folder of their own.",
            )
        stage = Import(name=settings.source, settings=replace(settings, paths=paths))
        self._cleaning.feeders.append(stage)

    def _clean(self, table: Table) -> None:
        self._cleaning.settings = table.settings(CleanSettings)

    def _export(self, table: Table) -> None:
        if not table.is_named:  # Its tokenizer is for the shards that are made beside the text.
            table.values.setdefault("format", Format.JSONL)
        settings = table.settings(ExportSettings)
        has_tokenizer = "tokenizer" in table.values
        export = Export(
            **self._place(table.name),
            settings=settings,
            tokenizer=self._find.model(table, settings.tokenizer) if has_tokenizer else None,
            evaluation_sets=list(map(self._find.file, settings.evaluation_sets)),
            cleaning=self._cleaning,
        )
        self._add(export)

    def _pretrain(self, table: Table) -> None:
        data, frozen = table.text("data"), table.flag("frozen")
        settings = table.settings(PretrainSettings)
        base = model = self._find.model(table, settings.model, _TRANSFORMERS)
        while isinstance(base.stage, Pretrain):
            base = base.stage.model
        tokenizer = None if is_bare_config(base.location) else base
        shards = [self._corpus(table, each, tokenizer) for each in (data, *settings.also_validate)]
        stage = Pretrain(
            **self._place(table.name),
            frozen=frozen,
            settings=settings,
            model=model,
            data=shards[0],
            also_validate=shards[1:],
        )
        for each in shards:
            if isinstance(each.stage, Export):
                each.stage.readers.append(stage)
        self._add(stage)

    def _embed(self, table: Table) -> None:
        data, frozen, benchmarks = (
            table.text("data"),
            table.flag("frozen"),
            table.texts("benchmarks"),
        )
        settings, text = table.settings(EmbedSettings), self._corpus(table, data)
        stage = Embed(**self._place(table.name), frozen=frozen, settings=settings, data=text)
        vectors = self._add(stage)
        if benchmarks:
            place = self._place(f"{table.name}-scores", ".json")
            files = list(map(self._find.file, benchmarks))
            self._add(VectorScores(**place, subject=vectors, data=files))

    def _classify(self, table: Table) -> None:
        self._add(Classify(**self._fine_tuning(table, ClassifySettings, _MODELS)))

    def _ner(self, table: Table) -> None:
        texts, gold = table.text("predict"), table.text("score")
        stage = Ner(**self._fine_tuning(table, NerSettings, _TRANSFORMERS))
        require(texts or not gold, f'{table.where}: score needs the texts, as predict = "FOLDER".')
        tagger = self._add(stage)
        if texts:
            place, data = self._place(f"{table.name}-mentions", ".tsv"), [self._find.file(texts)]
            found = self._add(Mentions(**place, subject=tagger, data=data, settings=stage.settings))
            if gold:
                place = self._place(f"{table.name}-scores", ".json")
                self._add(MentionScores(**place, subject=found, data=[self._find.file(gold)]))

    def _compare(self, table: Table) -> None:
        data, frozen = table.texts("data"), table.flag("frozen")
        preset = table.preset(CompareSettings).get("models")
        named = table.texts("models") or preset or [each.name for each in self._of(Pretrain)]
        rows = []
        for text in named:
            name, sign, model = text.partition("=")
            if not model or self._find.file(text).path.exists():
                name, sign, model = "", "", text
            rows.append((name + sign, self._find.model(table, model.strip(), _MODELS)))
        # Without a model, building the settings still finds a misspelt key first.
        settings = table.settings(CompareSettings, models=[each.probe for _, each in rows] or ["?"])
        require(rows, f'{table.where}: name the models, as models = ["MODEL", "MODEL"].')
        require(data, f'{table.where}: name the labelled files, as data = ["FOLDER"].')
        files = list(map(self._find.file, data))
        place = self._place(table.name)
        self._add(Compare(**place, frozen=frozen, settings=settings, rows=rows, data=files))

    def _fine_tuning(self, table: Table, kind: type[Any], kinds: Sequence[str]) -> dict[str, Any]:
        """The model is the one named, else the preset's, else the file's adapted one."""
        data, frozen = table.text("data"), table.flag("frozen")
        typed = table.text("model") or table.preset(kind).get("model")
        adapted = [each.name for each in self._of(Pretrain)]
        model = self._find.model(table, typed or next(iter(adapted), kind().model), kinds)
        settings = table.settings(kind, model=model.probe)
        require(
            typed or len(adapted) < 2,
            f"{table.where}: name the model to start from, such as one of: {', '.join(adapted)}.",
        )
        if data is None:
            raise UserError(f'{table.where}: name the labelled files, as data = "FOLDER".')
        inputs = {"model": model, "data": self._find.file(data)}
        return self._place(table.name) | inputs | {"frozen": frozen, "settings": settings}

    def _corpus(self, table: Table, typed: str | None, tokenizer: Input | None = None) -> Input:
        """The export that a job reads: shards for a pretraining, and text for vectors.

        An export of the other form lends its settings to a further export of the right one.
        """
        as_shards = table.kind == "pretrain"
        if typed:
            data = self._find.data(table, typed)
            if not isinstance(export := data.stage, Export):
                return data
        else:
            export = self._only_export(table, as_shards)
        if export.is_shards == as_shards and export in self._stages:
            export.tokenizer = export.tokenizer or tokenizer
            return Input(export.name, str(export.path), export)
        form, name = (Format.SHARDS, "shards") if as_shards else (Format.JSONL, "text")
        settings, tokenizer = replace(export.settings, format=form), export.tokenizer or tokenizer
        for other in self._of(Export):
            if (other.settings, other.tokenizer) == (settings, tokenizer):
                return Input(other.name, str(other.path), other)
        names = (name, f"{table.name}-{name}", f"{table.name}-{export.name}-{name}")
        name = next((each for each in names if each not in self._find.kinds), name)
        place = self._place(name)
        return self._add(
            replace(export, **place, settings=settings, tokenizer=tokenizer, readers=[])
        )

    def _only_export(self, table: Table, as_shards: bool) -> Export:
        written = self._of(Export)[: sum(each.kind == "export" for each in self._tables)]
        fitting = [each for each in written if each.is_shards == as_shards] or written
        require(
            len(fitting) < 2,
            f"{table.where}: say which export it reads, as data = one of: "
            f"{', '.join(each.name for each in fitting)}.",
        )
        return fitting[0] if fitting else Export(**self._place(""), cleaning=self._cleaning)

    def _place(self, name: str, suffix: str = "") -> dict[str, Any]:
        return {"name": name, "path": self._out / f"{name}{suffix}"}

    def _add(self, stage: Product) -> Input:
        require(
            stage.name.casefold() not in map(str.casefold, self._find.earlier),
            f"{self._path}: two stages are named '{stage.name}'. Give each its own name = \"…\".",
        )
        self._find.earlier[stage.name], self._find.kinds[stage.name] = stage, stage.kind
        self._stages.append(stage)
        return Input(stage.name, str(stage.path), stage)

    def _of(self, kind: type[S]) -> list[S]:
        return [stage for stage in self._stages if isinstance(stage, kind)]
