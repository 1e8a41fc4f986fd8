"""`meda ner train`, from annotated texts to a scored tagger."""

import logging
import math
from pathlib import Path
from typing import Any

from meda_core import cards
from meda_core.errors import require
from meda_core.files import write_text
from training.loop import Loop
from training.ner.data import AnnotatedData, read_annotated
from training.ner.formats.jsonl import textless_line
from training.ner.scores import error_table, type_table
from training.ner.settings import RESCORING, Decoding, NerSettings
from training.ner.tagger import Tagger
from training.ner.task import SCORES, Annotated, NerTask
from training.report import publish, run_facts
from training.run_folder import PREDICTIONS, open_run
from training.runtime import open_runtime
from training.task import Plan

logger = logging.getLogger(__name__)


def train_tagger(
    data_path: Path, out: Path, settings: NerSettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """Start, resume or just look up the run in `out`. Returns its `results.json`."""
    data = read_annotated(data_path, validation_share=settings.validation_share)
    for note in data.notes:
        logger.info("%s", note)
    return fit(data, out, settings, overwrite=overwrite)


def fit(
    data: AnnotatedData, out: Path, settings: NerSettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """The epoch that is best on validation is kept, and only it meets the test set."""
    tagger, inputs = Tagger.new(settings, data.types), run_inputs(data)
    with (
        open_runtime(settings) as runtime,
        open_run(out, settings, inputs, runtime.team, overwrite=overwrite) as folder,
    ):
        if finished := runtime.team.lead(folder.results):
            return finished
        runtime.adopt(tagger.model.network)
        splits = {"train": data.train, "validation": data.validation, "test": data.test}
        parts = {name: Annotated(tagger, each, runtime) for name, each in splits.items() if each}
        for name, part in parts.items():
            require(len(part.tags), f"The {name} texts are all blank. Give that part real ones.")
        losses = [note for name, part in parts.items() if (note := _loss_note(name, part))]
        for note in losses:
            logger.warning("%s", note)
        task = NerTask(tagger, parts["train"], parts["validation"], settings, runtime)
        plan = default_plan(settings, len(task.token_counts))
        state = Loop(task, plan, settings, runtime, folder).run()
        validation = {name: state.best_record[f"validation_{name}"] for name in ("loss", *SCORES)}
        if settings.decoding == Decoding.RESCORED:
            validation |= _add_rescorer(tagger, parts["train"], parts["validation"], settings)
        results: dict[str, Any] = {}
        if "test" in parts:
            found, loss = parts["test"].predict()
            results["test"] = parts["test"].score(found) | {"loss": loss}
        results |= {
            "validation": validation,
            "documents": {name: len(part.documents) for name, part in parts.items()},
            "types": data.types,
            "notes": [*data.notes, *losses],
            "best_step": state.best_step,
            **run_facts(settings, plan, runtime, state),
        }

        def write() -> None:
            if tagger.rescorer:
                tagger.rescorer.save(folder.path)
            if data.test:
                lines = (textless_line(each.name, found[each.name]) for each in data.test)
                write_text(folder.path / PREDICTIONS, "".join(lines))
            publish(
                folder,
                tagger.model,
                state,
                results,
                pipeline="token-classification",
                sections=_card_sections(settings, results),
                facts={"data checksum": inputs["data"], "kept step": state.best_step},
            )

        runtime.team.lead(write)
        return results


def run_inputs(data: AnnotatedData) -> dict[str, Any]:
    return {"data": data.checksum()}


def summary(results: dict[str, Any]) -> str:
    return cards.table(
        ("Split", "Documents", "Precision", "Recall", "F1"),
        [
            (split, f"{count:,}", *(f"{results[split][name]:.4f}" for name in SCORES))
            for split, count in results["documents"].items()
            if split in results
        ],
    )


def default_plan(settings: NerSettings, windows: int) -> Plan:
    """Five epochs, or up to thirty where a small set needs them to reach 600 steps."""
    batch_size = settings.batch_size or (16 if windows >= 2000 else 8)
    epochs = min(max(math.ceil(600 * batch_size / windows), 5), 30)
    return Plan.of(settings, windows, batch_size=batch_size, epochs=epochs)


def _add_rescorer(
    tagger: Tagger, train: Annotated, validation: Annotated, settings: NerSettings
) -> dict[str, float]:
    """Returns the validation scores with it."""
    opinions = validation.inputs.log_probabilities()
    tagger.adopt(validation.fit_rescorer(train.habits(), opinions), settings.reading)
    scores = validation.score(validation.predict(opinions)[0])
    return {name: scores[name] for name in SCORES}


def _loss_note(split: str, part: Annotated) -> str:
    if not (unread := part.unread_mentions()):
        return ""
    total = sum(len(document.mentions) for document in part.documents)
    return (
        f"Cutting each text after its first window hides {unread:,} of the {total:,} {split} "
        f"mentions ({unread / total:.1%})." + " They count as missed." * (split != "train")
    )


def _card_sections(settings: NerSettings, results: dict[str, Any]) -> list[str]:
    sections = [
        "# Medical entity tagger",
        f"{cards.escape(settings.model)}, fine-tuned on {results['documents']['train']:,} "
        f"documents to find mentions of {cards.escape(', '.join(results['types']))}. "
        "The scores are for exact spans, as `meda ner predict` gives them.",
        summary(results),
        "\n".join(f"- {cards.escape(note)}" for note in results["notes"]),
    ]
    if settings.decoding == Decoding.RESCORED:
        sections.append(
            f"`{RESCORING}` holds hashes of words and phrases that occur in several training "
            "documents, with their counts. Whoever guesses one can confirm it. The scores by "
            "epoch, below, are from before that rescoring."
        )
    if test := results.get("test"):
        sections += [
            "## The test set",
            *(cards.table(*of(test)) for of in (type_table, error_table)),
        ]
    return sections
