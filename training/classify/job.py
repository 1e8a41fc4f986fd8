"""`meda classify train`, from labelled files to a scored classifier."""

import json
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from meda_core import cards
from meda_core.files import write_text
from training.classify.classifier import Classifier, all_logits
from training.classify.data import LabelledData, read_labelled
from training.classify.lstm import LstmClassifier
from training.classify.scores import score
from training.classify.tables import class_table, confusion_table, percent
from training.classify.task import ClassifyTask
from training.classify.transformer import TransformerClassifier
from training.embed.paths import is_vectors
from training.loop import Loop
from training.report import publish, run_facts
from training.run_folder import PREDICTIONS, open_run
from training.runtime import open_runtime
from training.settings import ClassifySettings
from training.task import Plan

logger = logging.getLogger(__name__)

_SPLIT_TITLES = {"validation": "validation", "test": "test", "test_unseen": "test, new texts only"}


def train_classifier(
    data_path: Path, out: Path, settings: ClassifySettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """Start, resume or just look up the run in `out`. Returns its `results.json`."""
    data = read_labelled(data_path, settings.columns)
    for note in data.notes:
        logger.info("%s", note)
    return fit(data, out, settings, overwrite=overwrite)


def fit(
    data: LabelledData, out: Path, settings: ClassifySettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """The epoch that is best on validation is kept, and only it meets the test set."""
    plan = default_plan(settings, len(data.train.texts))
    classifier = _untrained(settings, data)
    inputs = run_inputs(data)
    with (
        open_runtime(settings) as runtime,
        open_run(out, settings, inputs, runtime.team, overwrite=overwrite) as folder,
    ):
        if finished := runtime.team.lead(folder.results):
            return finished
        runtime.adopt(classifier.model.network)
        state = Loop(ClassifyTask(classifier, data, runtime), plan, settings, runtime, folder).run()
        best = state.best_record
        logits = all_logits(classifier.encode(data.test.texts, runtime), len(data.classes), runtime)
        results = {
            **_test_scores(data, logits),
            "validation": {
                name: best[f"validation_{name}"] for name in ("loss", "accuracy", "macro_f1")
            }
            | {"examples": len(data.validation.texts)},
            "classes": data.classes,
            "notes": data.notes,
            "best_step": state.best_step,
            **run_facts(settings, plan, runtime, state),
        }

        def write() -> None:
            write_text(folder.path / PREDICTIONS, _prediction_lines(data, logits))
            publish(
                folder,
                classifier.model,
                state,
                results,
                pipeline="text-classification",
                sections=_card_sections(settings, data, results),
                facts={"data checksum": inputs["data"], "kept step": state.best_step},
            )

        runtime.team.lead(write)
        return results


def run_inputs(data: LabelledData) -> dict[str, Any]:
    return {"data": data.checksum()}


def summary(results: dict[str, Any]) -> str:
    scores = {title: results[split] for split, title in _SPLIT_TITLES.items() if split in results}
    return cards.table(
        ("Split", "Examples", "Accuracy", "Macro F1"),
        [
            (title, f"{s['examples']:,}", percent(s["accuracy"]), percent(s["macro_f1"]))
            for title, s in scores.items()
        ],
    )


def default_plan(settings: ClassifySettings, examples: int) -> Plan:
    """Three epochs, or up to the paper's ten where a small set needs them to reach 200 steps.

    An LSTM starts from nothing, so it gets all ten.
    """
    batch_size = settings.batch_size or (32 if examples >= 1000 else 16)
    least = 10 if is_vectors(settings.model) else 3
    epochs = min(max(math.ceil(200 * batch_size / examples), least), 10)
    return Plan.of(settings, examples, batch_size=batch_size, epochs=epochs)


def _untrained(settings: ClassifySettings, data: LabelledData) -> Classifier:
    if is_vectors(settings.model):
        return LstmClassifier.new(settings, data.classes, data.train.texts)
    return TransformerClassifier.new(settings, data.classes)


def _test_scores(data: LabelledData, logits: torch.Tensor) -> dict[str, dict[str, Any]]:
    labels = torch.tensor(data.test.labels)
    return {
        name: score(labels[rows].numpy(), logits[rows].softmax(dim=1).numpy(), data.classes)
        | {"loss": cross_entropy(logits[rows], labels[rows]).item(), "examples": len(rows)}
        for name, rows in scored_subsets(data).items()
    }


def scored_subsets(data: LabelledData) -> dict[str, list[int]]:
    """The test rows and, if training has met some of their texts, the other rows on their own."""
    unseen = np.flatnonzero(~np.array(data.test_seen)).tolist()
    everything = list(range(len(data.test_seen)))
    return {"test": everything} | (
        {"test_unseen": unseen} if 0 < len(unseen) < len(everything) else {}
    )


def _prediction_lines(data: LabelledData, logits: torch.Tensor) -> str:
    """The test rows by number, so that the user can look the errors up in their own file."""
    rows = zip(data.test.rows, data.test.labels, logits.softmax(dim=1).tolist(), strict=True)
    records = (
        {
            "row": str(origin),
            "label": data.classes[label],
            "predicted": data.classes[row.index(max(row))],
            "probabilities": dict(zip(data.classes, row, strict=True)),
        }
        for origin, label, row in rows
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _card_sections(
    settings: ClassifySettings, data: LabelledData, results: dict[str, Any]
) -> list[str]:
    start = "A BiLSTM on {}, trained" if is_vectors(settings.model) else "{}, fine-tuned"
    return [
        "# Medical text classifier",
        f"{start.format(cards.escape(settings.model))} on {len(data.train.texts):,} examples of "
        f"the classes {cards.escape(', '.join(data.classes))}.",
        summary(results),
        "\n".join(f"- {cards.escape(note)}" for note in data.notes),
        "## The test set by class",
        cards.table(*class_table(results["test"]["by_class"])),
        cards.table(*confusion_table(results["test"]["confusion"], data.classes)),
    ]
