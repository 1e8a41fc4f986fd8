"""`meda classify train`, from labelled files to a scored classifier."""

import math
from pathlib import Path
from typing import Any

from transformers import AutoModelForSequenceClassification

from meda_core import cards
from meda_core.tokenizer import TextEncoder
from training.classify.data import read_labelled
from training.classify.data_settings import DataSettings
from training.classify.task import ClassifyTask
from training.loop import Loop
from training.models import load_model
from training.report import publish, run_facts
from training.run_folder import open_run
from training.runtime import open_runtime
from training.settings import ClassifySettings
from training.task import Plan


def train_classifier(
    data_folder: Path, out: Path, settings: ClassifySettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """Start, resume or just look up the run in `out`. Returns its `results.json`.

    The epoch that is best on validation is kept, and only it meets the test set.
    """
    columns = DataSettings(text_column=settings.text_column, label_column=settings.label_column)
    data = read_labelled(data_folder, columns)
    plan = default_plan(settings, len(data.train.texts))
    model = load_model(
        AutoModelForSequenceClassification,
        settings.model,
        TextEncoder(settings.model),
        seed=settings.seed,
        fresh=False,
        id2label=dict(enumerate(data.classes)),
        label2id={name: number for number, name in enumerate(data.classes)},
        problem_type="single_label_classification",
    )
    model.network.get_input_embeddings().requires_grad_(not settings.freeze_word_embeddings)
    inputs = {"data": data.checksum()}
    with (
        open_runtime(settings) as runtime,
        open_run(out, settings, inputs, runtime.team, overwrite=overwrite) as folder,
    ):
        if finished := runtime.team.lead(folder.results):
            return finished
        runtime.adopt(model.network)
        task = ClassifyTask(model, data, runtime)
        state = Loop(task, plan, settings, runtime, folder).run()
        best = next(record for record in state.history if record["step"] == state.best_step)
        test = task.score(data.test)
        results = {
            "test": test | {"examples": len(data.test.texts)},
            "validation": {name: best[f"validation_{name}"] for name in test}
            | {"examples": len(data.validation.texts)},
            "classes": data.classes,
            "best_step": state.best_step,
            **run_facts(settings, plan, runtime, state),
        }
        sections = [
            "# Medical text classifier",
            f"{cards.escape(settings.model)}, fine-tuned on {len(data.train.texts):,} examples of "
            f"the classes {cards.escape(', '.join(data.classes))}.",
            summary(results),
        ]
        facts = {"data checksum": inputs["data"], "kept step": state.best_step}
        runtime.team.lead(
            lambda: publish(
                folder,
                model,
                state,
                results,
                pipeline="text-classification",
                sections=sections,
                facts=facts,
            )
        )
        return results


def summary(results: dict[str, Any]) -> str:
    scores = {split: results[split] for split in ("validation", "test")}
    return cards.table(
        ("Split", "Examples", "Accuracy", "Macro F1"),
        [
            (split, f"{s['examples']:,}", f"{s['accuracy']:.3f}", f"{s['macro_f1']:.3f}")
            for split, s in scores.items()
        ],
    )


def default_plan(settings: ClassifySettings, examples: int) -> Plan:
    """Three epochs, or up to the paper's ten where a small set needs them to reach 200 steps."""
    batch_size = settings.batch_size or (32 if examples >= 1000 else 16)
    epochs = min(max(math.ceil(200 * batch_size / examples), 3), 10)
    return Plan.of(settings, examples, batch_size=batch_size, epochs=epochs)
