"""A settings file as a whole, checked before any stage starts."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import EXPORT_PRESETS, ExportSettings, Format
from corpus.settings.importing import ImportSettings
from crawler.config import load_crawl_settings
from crawler.sources import Source
from meda_core.errors import require
from meda_core.presets import preset_values
from meda_core.settings import build, read_settings, refuse_unknown
from training.settings import (
    PRETRAIN_PRESETS,
    ClassifySettings,
    PretrainSettings,
    classify_defaults,
    is_bare_config,
)

_KEYS = ("out", "crawl", "sources", "import", "clean", "export", "pretrain", "classify")


@dataclass(frozen=True, kw_only=True, slots=True)
class Project:
    """A stage that the file does not name is empty or None. Paths are ready to use."""

    path: Path
    out: Path
    sources: list[Source]
    imports: list[ImportSettings]
    clean: CleanSettings | None
    exports: list[ExportSettings]
    pretrain: PretrainSettings | None
    classify: ClassifySettings | None
    classify_data: Path

    def export_folder(self, format: Format) -> Path:
        return self.out / ("shards" if format is Format.SHARDS else "text")

    @property
    def adapted(self) -> Path:
        return self.out / "adapted"

    @property
    def classifier(self) -> Path:
        return self.out / "classifier"


def load_project(path: Path) -> Project:
    """Paths in the file count from the file's own folder."""
    file = _File(path, read_settings(path))
    refuse_unknown(file.tables, _KEYS, str(path))
    crawl, sources = load_crawl_settings(path)
    out = file.tables.get("out", "output")
    require(isinstance(out, str), f"{path}: out must be a folder's name in quotation marks.")
    pretrain = file.pretrain()
    classify, data = file.classify()
    project = Project(
        path=path,
        out=file.locate(out),
        sources=[sources[name] for name in crawl.sources],
        imports=file.imports(),
        clean=file.clean(),
        exports=file.exports(pretrain),
        pretrain=pretrain,
        classify=classify,
        classify_data=data,
    )
    if classify and pretrain and "model" not in file.table("classify"):
        adapted = dataclasses.replace(classify, model=str(project.adapted))
        return dataclasses.replace(project, classify=adapted)
    return project


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    tables: dict[str, Any]

    def locate(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()

    def where(self, name: str) -> str:
        return f"{self.path} [{name}]"

    def table(self, name: str) -> dict[str, Any]:
        """A copy, in which a model that is a local path has been located."""
        table = self.tables.get(name, {})
        require(isinstance(table, dict), f"{self.path}: write {name} once, as [{name}].")
        models = {key: str(table[key]) for key in ("model", "tokenizer") if table.get(key)}
        local = {key: self.locate(model) for key, model in models.items()}
        return {**table, **{key: str(place) for key, place in local.items() if place.exists()}}

    def imports(self) -> list[ImportSettings]:
        tables = self.tables.get("import", [])
        listed = tables if isinstance(tables, list) else [tables]
        return [
            dataclasses.replace(one, paths=tuple(str(self.locate(name)) for name in one.paths))
            for one in (build(ImportSettings, table, self.where("[import]")) for table in listed)
        ]

    def clean(self) -> CleanSettings | None:
        if "clean" not in self.tables:
            return None
        return build(CleanSettings, self.table("clean"), self.where("clean"))

    def exports(self, pretrain: PretrainSettings | None) -> list[ExportSettings]:
        """Text if `[export]` is there, and shards for the model of `[pretrain]` if that is."""
        table = self.table("export")
        values = preset_values(EXPORT_PRESETS, table.pop("preset", None))
        if pretrain and not is_bare_config(pretrain.model):
            values = values | {"tokenizer": pretrain.model}
        settings = build(ExportSettings, values | table, self.where("export"), also=["preset"])
        sets = tuple(str(self.locate(name)) for name in settings.evaluation_sets)
        settings = dataclasses.replace(settings, evaluation_sets=sets)
        formats = [settings.format] * ("export" in self.tables) + [Format.SHARDS] * bool(pretrain)
        return [dataclasses.replace(settings, format=format) for format in dict.fromkeys(formats)]

    def pretrain(self) -> PretrainSettings | None:
        if "pretrain" not in self.tables:
            return None
        table = self.table("pretrain")
        values = preset_values(PRETRAIN_PRESETS, table.pop("preset", None))
        settings = build(PretrainSettings, values | table, self.where("pretrain"), also=["preset"])
        others = tuple(str(self.locate(name)) for name in settings.also_validate)
        return dataclasses.replace(settings, also_validate=others)

    def classify(self) -> tuple[ClassifySettings | None, Path]:
        if "classify" not in self.tables:
            return None, Path()
        table, where = self.table("classify"), self.where("classify")
        data = table.pop("data", None)
        settings = build(
            ClassifySettings, classify_defaults(table.get("model")) | table, where, also=["data"]
        )
        require(isinstance(data, str), f'{where}: name the labelled files, as data = "FOLDER".')
        return settings, self.locate(data)
