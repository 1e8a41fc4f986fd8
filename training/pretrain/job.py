"""`meda pretrain`, from shards to a finished model."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForMaskedLM

from meda_core import cards
from meda_core.errors import require
from meda_core.manifest import TOKENIZER_FOLDER
from meda_core.tokenizer import TextEncoder
from training.loop import Loop
from training.models import Model, load_model
from training.pretrain.shards import Rows, Shards
from training.pretrain.task import PretrainTask
from training.report import loss_table, publish, run_facts
from training.run_folder import RunFolder, open_run
from training.runtime import Indices, Runtime, open_runtime
from training.settings import PretrainSettings, is_bare_config
from training.task import Plan

EPOCHS = 10
COMPILE_FROM_TOKENS = 30_000_000
"""For each process. A shorter run ends before compiling has paid for itself."""


def pretrain(
    shards_folder: Path, out: Path, settings: PretrainSettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """Start, resume or just look up the run in `out`. Returns its `results.json`."""
    shards = Shards(shards_folder)
    others = [Shards(Path(folder)) for folder in settings.also_validate]
    train, held_out = _splits(shards)
    plan = Plan.of(settings, len(train), batch_size=default_batch_size(len(train)), epochs=EPOCHS)
    validation = _validation_sets(held_out, others, plan)
    inputs: dict[str, Any] = {
        "data": shards.checksum(),
        "also_validate": [other.checksum() for other in others],
    }
    if is_bare_config(settings.model):
        settings = replace(settings, fresh_weights=True)
        if not overwrite:  # A run from 0.2.0 or before has False here, and is still this run.
            inputs["fresh_weights"] = RunFolder(out).identity().get("fresh_weights", True)
    model = _load(settings, shards, others)
    with (
        open_runtime(settings) as runtime,
        open_run(out, settings, inputs, runtime.team, overwrite=overwrite) as folder,
    ):
        if finished := runtime.team.lead(folder.results):
            return finished
        runtime.adopt(model.network)
        task = PretrainTask(model, train, validation, settings, runtime)
        if _should_compile(settings, plan, runtime, shards.row_length) and runtime.can_compile():
            task.compile(plan.batch_size)
        state = Loop(task, plan, settings, runtime, folder).run()
        results = {
            "validation": {
                "loss_before": state.history[0]["validation_loss"],
                "loss": state.history[-1]["validation_loss"],
                "rows": len(validation["validation_loss"][1]),
            },
            "corpus_checksum": shards.manifest.corpus_checksum,
            **run_facts(settings, plan, runtime, state),
        }
        sources = cards.escape(", ".join(shards.manifest.licences))
        sections = [
            "# Medical language model",
            f"{cards.escape(settings.model)}, trained by masked language modelling on "
            f"{len(train):,} rows of {shards.row_length} tokens from {sources}.",
        ]
        facts = {"corpus checksum": results["corpus_checksum"]}
        runtime.team.lead(
            lambda: publish(
                folder, model, state, results, pipeline="fill-mask", sections=sections, facts=facts
            )
        )
        return results


def summary(results: dict[str, Any]) -> str:
    """The losses before training, at the kept epochs (at all, if none is kept) and at the end."""
    points, kept = results["validations"], results["settings"]["keep_epochs"]
    between = [point for point in points[1:-1] if not kept or point["epoch"] in kept]
    return loss_table([points[0], *between, points[-1]])


def default_batch_size(rows: int) -> int:
    """The largest power of two, from 8 to 1,024, that gives 200 steps an epoch or more."""
    return 1 << min(max((rows // 200).bit_length() - 1, 3), 10)


def _splits(shards: Shards) -> tuple[Rows, Rows]:
    """In a corpus of a few documents, all may fall in one split. Its last 5% then validate."""
    train, validation = shards.rows("train"), shards.rows("validation")
    if len(train) and len(validation):
        return train, validation
    rows = train or validation
    require(len(rows) > 1, f"{shards.folder} has too little text to train on. Add more.")
    return rows.without_last(math.ceil(len(rows) * 0.05))


def _validation_sets(
    held_out: Rows, others: list[Shards], plan: Plan
) -> dict[str, tuple[Rows, Indices]]:
    """A trial of a few steps validates on no more rows than it trains on, evenly spread."""
    limit = max(plan.steps * plan.batch_size, 32)
    sets = {"validation_loss": held_out}
    for other in others:
        name = f"validation_loss_{other.folder.resolve().name}"
        require(name not in sets, f"Two folders to validate on are named {other.folder.name}.")
        sets[name] = other.rows("validation") or other.rows("train")
    return {
        name: (rows, np.arange(0, len(rows), math.ceil(len(rows) / limit)))
        for name, rows in sets.items()
    }


def _load(settings: PretrainSettings, shards: Shards, others: list[Shards]) -> Model:
    """A bare config has no tokenizer, so it takes the one that made the shards."""
    only_config = is_bare_config(settings.model)
    encoder = TextEncoder(str(shards.folder / TOKENIZER_FOLDER) if only_config else settings.model)
    for export in (shards, *others):
        export.require_tokenizer(encoder, settings.model)
    fresh = settings.fresh_weights
    ids = {"pad_token_id": encoder.pad_id} if only_config else {}
    model = load_model(
        AutoModelForMaskedLM, settings.model, encoder, seed=settings.seed, fresh=fresh, **ids
    )
    for export in (shards, *others):
        require(
            export.row_length <= model.max_length,
            f"{export.folder} has rows of {export.row_length} tokens, but '{settings.model}' takes "
            f"{model.max_length}. Export again with --row-length {model.max_length}.",
        )
    model.note_corpus(
        spacing=shards.manifest.settings["spacing"],
        restricted_sources=shards.manifest.restricted_sources,
    )
    return model


def _should_compile(
    settings: PretrainSettings, plan: Plan, runtime: Runtime, row_length: int
) -> bool:
    if plan.batch_size < runtime.team.size:
        return False
    if settings.compile is not None:
        return settings.compile
    recent_gpu = runtime.device.type == "cuda" and torch.cuda.get_device_capability() >= (8, 0)
    tokens = plan.steps * plan.batch_size * row_length / runtime.team.size
    return recent_gpu and tokens >= COMPILE_FROM_TOKENS
