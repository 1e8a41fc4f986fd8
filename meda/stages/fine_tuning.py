"""The stages that learn from labels: classify, ner and compare."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from meda.stages.product import Input
from meda.stages.stage import Context
from meda.stages.training import Training
from training.compare.settings import CompareSettings
from training.embed.paths import NOTES
from training.ner.settings import RESCORING, Decoding, NerSettings
from training.settings import ClassifySettings, TrainSettings

_EXECUTION = ("workers", "device", "precision")


@dataclass(kw_only=True, eq=False)
class FineTuning(Training):
    settings: TrainSettings
    model: Input
    data: Input

    def inputs(self) -> list[Input]:
        return [self.model, self.data]

    def sources(self, context: Context) -> dict[str, Any]:
        checksums = {
            "model": self.model_checksum(self.model),
            "data": self.data_checksum(self.data),
        }
        return self.settings.recipe() | checksums

    def check(self, context: Context) -> None:
        super().check(context)
        self.check_model(context, self.model)


@dataclass(kw_only=True, eq=False)
class Classify(FineTuning):
    kind = "classify"
    settings: ClassifySettings

    def parts(self) -> list[str]:
        is_lstm = (self.path / NOTES).exists()
        return ["model.safetensors", "config.json"] if is_lstm else super().parts()

    def check(self, context: Context) -> None:
        from training.classify.data import read_labelled

        read_labelled(self.data.path, self.settings.columns)
        super().check(context)

    def train(self) -> str:
        from training.classify import job

        settings = dataclasses.replace(self.settings, model=self.model.location)
        return job.summary(job.train_classifier(self.data.path, self.path, settings))


@dataclass(kw_only=True, eq=False)
class Ner(FineTuning):
    kind = "ner"
    settings: NerSettings

    def parts(self) -> list[str]:
        return super().parts() + [RESCORING] * (self.settings.decoding == Decoding.RESCORED)

    def check(self, context: Context) -> None:
        from training.ner.data import read_annotated

        read_annotated(self.data.path, validation_share=self.settings.validation_share)
        super().check(context)

    def train(self) -> str:
        from training.ner import job

        settings = dataclasses.replace(self.settings, model=self.model.location)
        return job.summary(job.train_tagger(self.data.path, self.path, settings))


@dataclass(kw_only=True, eq=False)
class Compare(Training):
    kind = "compare"
    marker = "comparison.json"
    settings: CompareSettings
    rows: list[tuple[str, Input]]
    """Each model, after `NAME=` if the user named its row."""
    data: list[Input]

    def inputs(self) -> list[Input]:
        return [*(model for _, model in self.rows), *self.data]

    def parts(self) -> list[str]:
        return []

    def output(self) -> str:
        return super().output() if (self.path / "report.html").exists() else ""

    def sources(self, context: Context) -> dict[str, Any]:
        settings = dataclasses.asdict(self.settings)
        return {name: value for name, value in settings.items() if name not in _EXECUTION} | {
            "models": [
                (name, model.typed, self.model_checksum(model)) for name, model in self.rows
            ],
            "data": [(each.typed, self.data_checksum(each)) for each in self.data],
        }

    def check(self, context: Context) -> None:
        super().check(context)
        for _, model in self.rows:
            self.check_model(context, model)
        from training.compare.tasks import PROBLEMS, task_of

        task = task_of([each.path for each in self.data], self.settings)
        for each in self.data:
            PROBLEMS[task](each.path, self.settings.for_task(task))

    def train(self) -> str:
        from training.compare import formats, job

        models = tuple(name + model.location for name, model in self.rows)
        settings = dataclasses.replace(self.settings, models=models)
        results = job.compare([each.path for each in self.data], self.path, settings)
        return f"{formats.summary(results)}\n\nThe whole report is {self.path / 'report.html'}."
