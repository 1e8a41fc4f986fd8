"""Comparing entity taggers."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from meda_core.errors import require
from training.classify.examples import SPLITS
from training.classify.tables import percent
from training.compare.bootstrap import Intervals, mention_differences
from training.compare.dictionary import Dictionary
from training.compare.outcomes import Answers, Outcome, means
from training.compare.settings import CompareSettings
from training.compare.table import Table
from training.ner import job
from training.ner.data import AnnotatedData, read_annotated, read_mentions
from training.ner.formats.layout import find_parts, format_of, sources
from training.ner.formats.splitting import split_off, without_sentences_of
from training.ner.mentions import Document
from training.ner.score_pairs import ERRORS
from training.ner.scores import Mentions, align, counts, summarise
from training.ner.settings import NerSettings
from training.run_folder import PREDICTIONS

TEST_SHARE = 0.15
"""Of the training documents, where the data has no test part."""


class Tagging:
    BASELINE: ClassVar = "Dictionary"
    MEASURES: ClassVar = {"f1": "F1", "precision": "Precision", "recall": "Recall"}
    UNITS: ClassVar = "documents"

    def __init__(self, path: Path, settings: CompareSettings) -> None:
        data = read_annotated(path, validation_share=settings.common().validation_share)
        self.data = _sampled(_with_test(data, path), settings.train_rows)
        for split in SPLITS:
            require(
                any(document.mentions for document in getattr(self.data, split)),
                f"The {split} part of {path} has no mentions. Give it annotated documents.",
            )
        self.notes, self.inputs = self.data.notes, job.run_inputs(self.data)

    def facts(self) -> dict[str, Any]:
        sizes = {split: len(getattr(self.data, split)) for split in SPLITS}
        return {"types": self.data.types, "examples": sizes}

    def fit(self, out: Path, settings: NerSettings) -> None:
        job.fit(self.data, out, settings)

    def answers(self, run: Path, results: Mapping[str, Any]) -> Answers:
        # By their order, as the documents may have been renamed since.
        found = read_mentions(run / PREDICTIONS).values()
        names = (document.name for document in self.data.test)
        return self._answers(self.data.test, dict(zip(names, found, strict=True)))

    def baseline(self) -> Outcome:
        dictionary = Dictionary(self.data.train)
        validation, test = (
            self._answers(part, {each.name: list(dictionary.find(each.text)) for each in part})
            for part in (self.data.validation, self.data.test)
        )
        return Outcome(settings={}, validation=validation.scores["test"]["f1"], answers=test)

    def details(self, tests: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        return means([{key: t[key] for key in ("overlap", "by_type", "errors")} for t in tests])

    def difference(self, a: Sequence[Any], b: Sequence[Any]) -> Intervals:
        return mention_differences(a, b)

    @staticmethod
    def tables(facts: Mapping[str, Any], details: Mapping[str, Any]) -> list[Table]:
        by_type = [
            [label, name, f"{each['gold']:,.0f}"]
            + [
                percent(score)
                for score in (*map(each.get, Tagging.MEASURES), each["overlap"]["f1"])
            ]
            for label in details[Tagging.BASELINE]["by_type"]
            for name, model in details.items()
            for each in [model["by_type"][label]]
        ]
        errors = [
            [name, *(f"{model['errors'][kind]:,.1f}".removesuffix(".0") for kind in ERRORS)]
            for name, model in details.items()
        ]
        titles = [kind.replace("_", " ").capitalize() for kind in ERRORS]
        return [
            Table(
                "Each type (%)",
                ["Type", "Model", "Mentions", *Tagging.MEASURES.values(), "Overlap F1"],
                by_type,
                "Overlap F1 also accepts a prediction that is truncated, extended or shifted.",
                name_columns=2,
            ),
            Table(
                "Errors on the test set",
                ["Model", *titles],
                errors,
                " ".join(map("{}: {}.".format, titles, ERRORS.values())),
            ),
        ]

    def _answers(self, documents: Sequence[Document], predicted: Mentions) -> Answers:
        gold = {each.name: each.mentions for each in documents}
        alignment = align(gold, predicted, self.data.types)
        return Answers({"test": summarise(alignment)}, list(map(counts, alignment.pairs.values())))


def _with_test(data: AnnotatedData, path: Path) -> AnnotatedData:
    """Scores on validation would flatter the runs that were chosen by them."""
    if data.test:
        return data
    require(len(data.train) > 1, f"{path} has too few documents to split a test set off. Add more.")
    train, test = split_off(data.train, TEST_SHARE)
    if format_of(sources(find_parts(path)["train"])[0]) == "conll":
        train, _ = without_sentences_of(test, train)
    note = (
        f"There is no test part, so {len(test):,} of the training documents were split off as one. "
        f"{len(train):,} are left for training."
    )
    return replace(data, train=train, test=test, notes=[*data.notes, note])


def _sampled(data: AnnotatedData, size: int | None) -> AnnotatedData:
    if size is None or size >= len(data.train):
        return data
    note = f"Training used a sample of {size:,} of the {len(data.train):,} training documents."
    train = random.Random(0).sample(data.train, size)
    return replace(data, train=train, notes=[*data.notes, note])
